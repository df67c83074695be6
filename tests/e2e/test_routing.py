"""Posts find their worlds: in memory, in a folder and in a cluster, whatever state those are in."""

import itertools
import shutil
from pathlib import Path

import pytest

from harness.games import ROOT
from harness.programs import orrery, wait_for

COURIER = ROOT / "tests/games/courier.lua"


@pytest.fixture(params=["memory", "folder", "cluster"])
def anywhere(request, serve, start_cluster):
    if request.param == "cluster":
        return start_cluster(COURIER)
    return serve(COURIER, *(["--data", "data"] if request.param == "folder" else []))


@pytest.fixture(params=["folder", "cluster"])
def stored(request, serve, start_cluster):
    """Its worlds unload as soon as they can."""
    flags = COURIER, "--unload-after", 0.05, "--grace", 0
    if request.param == "cluster":
        return start_cluster(*flags)
    return serve(*flags, "--data", "data")


def send(player, to, **args):
    player.result("cmd", name="send", args={"to": to, **args})


def log_of(client):
    (held,) = client.query("Log").values()
    return held["Log"]


def await_log(client, kind, count):
    wait_for(lambda: len(log_of(client)[kind]) >= count)
    return log_of(client)[kind]


def notes(sender, count):
    return [f"{sender} {n}" for n in range(1, count + 1)]


def loaded(admin):
    return {status["world"] for status in admin.control("worlds")}


def await_empty_outbox(admin):
    wait_for(lambda: admin.control("status")["outbox"] == 0)


def test_posts_make_their_worlds_and_arrive_in_order(anywhere):
    player, admin = anywhere.join(), anywhere.admin()
    boards = "red", "green", "blue"  # A cluster spreads them over its nodes.
    for size, board in enumerate(boards, 2):
        send(player, board, create={"size": size})
        send(player, board, first=2, count=1200)
        send(player, board, first=1202, count=5, bytes=250_000)
    send(player, "main")
    await_empty_outbox(admin)
    for size, board in enumerate(boards, 2):
        log = log_of(anywhere.admin(world=board))
        assert log == {"size": size, "got": notes("main", 1206), "back": []}
    assert log_of(admin) == {"size": 1, "got": ["main 1"], "back": []}


def test_a_post_that_no_world_takes_comes_back_with_the_reason(anywhere):
    player = anywhere.join()
    send(player, "nowhere", count=2)
    send(player, "nowhere", first=3, create={"size": 99})
    send(player, "nowhere", first=4, create={"colour": "red"})
    send(player, "nowhere", first=5, create={})
    send(player, "nowhere", first=6)
    one, two, three, four = await_log(player, "back", 4)
    assert [one, two] == [f'nowhere {n}: there is no world "nowhere"' for n in (1, 2)]
    assert three.startswith("nowhere 3") and "99" in three
    assert four.startswith("nowhere 4") and "colour" in four
    await_empty_outbox(anywhere.admin())
    assert log_of(anywhere.admin(world="nowhere"))["got"] == ["main 5", "main 6"]


def test_a_publication_reaches_each_loaded_world_once(anywhere):
    admin = anywhere.admin()
    for world in "a", "b", "c":
        admin.control("create", world=world)
    listeners = [admin, *(anywhere.admin(world=world) for world in "abc")]
    player = anywhere.join(world="b")
    for n in 1, 2:
        player.result("cmd", name="shout", args={"n": n})
    assert [await_log(one, "got", 2) for one in listeners] == [notes("b", 2)] * 4


def test_a_post_wakes_its_world_which_then_unloads_again(stored):
    player, admin = stored.join(), stored.admin()
    for n in 1, 2, 3:
        send(player, "board", first=n, create={})
        await_empty_outbox(admin)
        wait_for(lambda: "board" not in loaded(admin))
    assert log_of(stored.admin(world="board"))["got"] == notes("main", 3)


def test_a_world_that_posts_in_every_tick_still_unloads_and_loses_nothing(stored):
    admin = stored.admin()
    admin.control("create", world="noisy", params={"chatter": "main"})
    noisy = stored.admin(world="noisy")
    await_log(admin, "got", 5)
    noisy.link.close()
    wait_for(lambda: "noisy" not in loaded(admin))
    last_tick = stored.admin(world="noisy").welcome["tick"]
    ticks = [int(line.split()[1]) for line in await_log(admin, "got", last_tick + 2)]
    assert ticks == list(range(ticks[0], ticks[0] + len(ticks))) and ticks[0] <= 1


def test_a_paused_world_takes_its_posts_in_its_next_tick(serve):
    server = serve(COURIER)
    server.admin().control("create", world="board")
    board = server.admin(world="board")
    board.control("pause")
    send(server.join(), "board", count=3)
    wait_for(lambda: server.metrics()["orrery_outbox_lag_seconds"] > 0)
    metrics = server.metrics()
    assert metrics["orrery_outbox_entries"] == 3 and metrics["orrery_outbox_bytes"] > 0
    assert metrics["orrery_outbox_retries_total"] > 0 and log_of(board)["got"] == []
    assert server.admin().refusal("control", "3 entries", do="reset") == "rejected"
    while not log_of(board)["got"]:
        board.step()
    assert log_of(board)["got"] == notes("main", 3)
    wait_for(lambda: server.metrics()["orrery_outbox_entries"] == 0)
    assert server.metrics()['orrery_outbox_sent_total{outcome="delivered"}'] == 3
    assert server.metrics()["orrery_outbox_lag_seconds"] == 0


def test_a_finished_match_stays_until_its_last_post_has_arrived(anywhere):
    admin = anywhere.admin()
    admin.control("pause")
    player = anywhere.join(match={})
    match = player.welcome["world"]
    send(player, "main", finish=True)
    player.send({"t": "bye"})
    waiting = {"world": match, "players": 0, "connections": 0, "outbox": 1}
    player.link.close()
    wait_for(lambda: any(waiting.items() <= one.items() for one in admin.control("worlds")))
    admin.control("resume")
    wait_for(lambda: match not in loaded(admin))
    assert log_of(admin)["got"] == [f"{match} 1"]


def test_a_world_made_again_under_its_name_is_another_sender(anywhere):
    admin = anywhere.admin()
    for count in 1, 2:
        admin.control("create", world="guest")
        send(anywhere.join(world="guest"), "main")
        await_log(admin, "got", count)
        close(admin, "guest")
    assert log_of(admin)["got"] == ["guest 1"] * 2


def close(admin, world):
    """On a slow machine it may take longer than an admin is kept waiting."""
    error = admin.ack("control", do="close", world=world).get("error")
    assert not error or "will close" in error["message"]
    wait_for(lambda: world not in loaded(admin))


def test_closing_waits_for_the_outbox_unless_it_is_asked_twice(serve):
    server = serve(COURIER, "--data", "data")
    admin = server.admin()
    for world in "patient", "hasty", "other":
        admin.control("create", world=world)
    admin.control("pause")
    players = [server.join(world=world) for world in ("patient", "hasty")]
    closers = [server.admin() for _ in players]
    for player, closer in zip(players, closers):
        send(player, "main")
        closer.post("control", do="close", world=player.welcome["world"])
        assert player.fatal_error()["message"] == "an admin has closed this world"
    assert server.turn_away(world="patient") == "shutting_down"
    other = server.join(world="other")
    send(other, "patient")
    assert await_log(other, "back", 1) == ["patient 1: an admin has closed this world"]
    assert "close it again" in closers[0].await_ack(1)["error"]["message"]
    admin.control("close", world="hasty")
    assert loaded(admin) == {"main", "other", "patient"}
    admin.control("resume")
    wait_for(lambda: "patient" not in loaded(admin))
    assert "patient 1" in log_of(admin)["got"]


def test_a_post_bounces_if_the_server_has_no_room_for_its_world(serve):
    player = serve(COURIER, "--max-worlds", 1).join()
    send(player, "board", create={})
    assert "--max-worlds" in await_log(player, "back", 1)[0]


def test_posts_outlast_a_crash_and_a_world_that_is_down_and_each_history_verifies(serve):
    game = Path(shutil.copy(COURIER, "."))
    server = serve(game, "--data", "data")
    server.admin().control("create", world="board", params={"size": 7})
    server.admin(world="board").control("pause")
    send(server.join(), "board", count=3)
    server.kill()

    game.write_text(COURIER.read_text() + "assert(size ~= 7)\n")
    server = serve(game, "--data", "data")
    wait_for(lambda: server.metrics()["orrery_outbox_retries_total"] > 0)
    assert server.metrics()['orrery_down_worlds{reason="recovery"}'] == 1
    shutil.copy(COURIER, game)
    server.admin().control("reload")
    board, main = server.admin(world="board"), server.admin()
    board.control("resume")
    await_empty_outbox(main)
    assert log_of(board)["got"] == notes("main", 3) and log_of(main)["back"] == []
    server.stop()
    for world in "main", "board":
        orrery("export", "data", "--world", world, "--game", COURIER, "--save", "one.orr")
        orrery("verify", "one.orr", "--game", COURIER)


def test_posts_fit_a_small_max_payload_and_the_log_names_one_that_cannot(start_cluster, start_nats):
    cluster = start_cluster(COURIER, nats=start_nats(config="max_payload: 16384"))
    admin, player = cluster.admin(), cluster.join()
    names = (f"board-{number}" for number in itertools.count())
    board = admin
    while board.node is player.node:
        name = next(names)
        admin.control("create", world=name)
        board = cluster.admin(world=name)
    send(player, name, count=300, bytes=1000)
    send(player, name, first=301, bytes=20_000)
    assert await_log(board, "got", 300) == notes("main", 300)
    wait_for(lambda: "world main cannot send 20" in player.node.log())


def test_one_sender_s_bad_parameters_do_not_bounce_another_s_post(anywhere):
    anywhere.admin().control("create", world="other")
    wrong, right = anywhere.join(), anywhere.join(world="other")
    for number in range(5):
        for player, size in (wrong, 99), (right, 2):
            player.post("cmd", name="send", args={"to": f"new-{number}", "create": {"size": size}})
    right.await_ack(right.seq)
    await_empty_outbox(anywhere.admin(world="other"))
    assert log_of(right)["back"] == []
