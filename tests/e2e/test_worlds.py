"""Many worlds in one process, and their limits."""

from harness.programs import simulate, wait_for


def test_a_created_world_is_isolated(swarm):
    server = swarm(entities=3)
    main = server.admin()
    assert server.turn_away(world="arena") == "unknown_world"
    main.control("create", world="arena")
    arena, player = server.admin(world="arena"), server.join(world="arena")
    assert player.welcome["world"] == "arena"
    arena.edit(["define", "Flag", {}])
    arena.control("pause")
    assert len(arena.query("Position")) == 4 and len(main.query("Position")) == 3
    assert main.refusal("query", q="Flag") == "bad_args"
    paused_at = arena.tick
    main.await_tick(main.tick + 3)
    assert arena.catch_up().tick == paused_at


def test_a_world_has_its_own_seed_and_parameters(swarm):
    server = swarm("--paused")
    server.admin().control("create", world="arena", seed=5, params={"entities": 7})
    arena = server.admin(world="arena")
    tick = arena.ack("control", do="step")["tick"]
    alone = simulate("swarm", "--seed", 5, "--set", "entities=7", "--ticks", tick)
    assert (tick, arena.control("hash")) == alone


def test_a_world_cannot_be_created_twice(admin):
    admin.control("create", world="arena")
    assert admin.refusal("control", "arena", do="create", world="arena") == "bad_args"


def test_closing_a_world_tells_its_clients_and_frees_its_name(swarm):
    server = swarm()
    admin = server.admin()
    admin.control("create", world="arena")
    player = server.join(world="arena")
    admin.control("close", world="arena")
    assert player.fatal_error()["code"] in ("shutting_down", "unknown_world")
    assert server.turn_away(world="arena") == "unknown_world"
    assert admin.refusal("control", "arena", do="close", world="arena") == "unknown_world"
    admin.control("create", world="arena")
    assert len(server.join(world="arena").query("Owner")) == 1


def test_a_session_belongs_to_its_world(swarm):
    server = swarm("--create-on-join")
    player = server.join(world="arena")
    assert server.turn_away(resume=player.welcome["session"]) == "unknown_session"
    assert server.join(world="arena", resume=player.welcome["session"]).avatar == player.avatar


def test_players_who_join_an_absent_world_together_share_it(swarm):
    server = swarm("--create-on-join")
    players = [server.connect() for _ in range(4)]
    for player in players:
        player.send({"t": "hello", "v": 1, "world": "arena"})
    for player in players:
        player.take_welcome().await_snapshot()
    assert len(players[0].query("Owner")) == 4


def test_a_name_that_is_no_safe_file_name_is_refused(swarm):
    server = swarm("--create-on-join")
    admin = server.admin()
    for name in "", ".", "..", "../up", "a/b", "a\0b", "a\nb", "x" * 300:
        assert admin.refusal("control", do="create", world=name) == "bad_args", name
        assert server.turn_away(world=name) in ("bad_args", "bad_message", "unknown_world"), name


def test_max_worlds_counts_the_open_ones(swarm):
    server = swarm("--create-on-join", "--max-worlds", 2)
    admin = server.admin()
    server.join(world="second")
    assert server.turn_away(world="third") == "full"
    assert admin.refusal("control", do="create", world="third") == "full"
    admin.control("close", world="second")
    assert server.join(world="third").avatar


def test_max_players_counts_the_seats_of_one_world(swarm):
    server = swarm("--max-players", 2, "--create-on-join")
    leaving, dropped = server.join(), server.join()
    dropped.link.reset()
    assert server.turn_away() == "full"
    assert server.join(resume=dropped.welcome["session"]).avatar == dropped.avatar
    assert server.join(world="other").avatar
    admin = server.admin()
    leaving.send({"t": "bye"})
    admin.until(lambda: leaving.avatar not in admin.entities)
    assert server.join().avatar


def names(admin):
    return [world["world"] for world in admin.control("worlds")]


def visit(server, world):
    player = server.join(world=world)
    player.leave()
    player.link.close()


def test_with_no_data_a_world_that_a_join_made_goes_once_nobody_has_a_seat(swarm):
    server = swarm("--create-on-join", "--unload-after", 0)
    admin = server.admin()
    admin.control("create", world="ordered")
    dropped = server.join(world="dropped")
    dropped.link.reset()
    for world in "ordered", "left":
        visit(server, world)
    wait_for(lambda: names(admin) == ["main", "ordered", "dropped"])
    assert server.join(world="dropped", resume=dropped.welcome["session"]).avatar == dropped.avatar


def test_with_no_data_an_empty_world_waits_for_its_players_until_its_place_is_needed(swarm):
    server = swarm("--create-on-join", "--max-worlds", 2)
    admin = server.admin()
    for world in "first", "second", "third":
        visit(server, world)
        wait_for(lambda: not admin.control("worlds")[1]["players"])
        wait_for(lambda: server.metrics()["orrery_connections"] == 1)
        assert names(admin) == ["main", world]
    assert server.join(world="third").welcome["client"] == 2
