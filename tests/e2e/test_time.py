"""Ticks, pausing and stepping, and when an ack comes."""

import pytest


def test_every_tick_sends_a_delta_even_an_empty_one(serve):
    player = serve("blank", "--rate", 100).join()
    start = player.tick
    deltas = player.await_tick(start + 10).all_of("delta")
    assert [delta["tick"] for delta in deltas] == list(range(start + 1, start + 11))
    assert not any(delta.get("set") for delta in deltas)


def test_send_rate_thins_the_deltas_and_keeps_them_true(swarm):
    server = swarm("--rate", 90, "--send-rate", 30, "--save", "exact.orr")
    player = server.join()
    ticks = [delta["tick"] for delta in player.await_tick(player.tick + 15).all_of("delta")]
    assert {later - earlier for earlier, later in zip(ticks, ticks[1:])} == {3}
    ack = player.steer(1, 1)
    assert player.tick >= ack["tick"]
    admin = server.admin()
    admin.control("pause")
    assert player.catch_up().entities == server.exact_state(admin).for_spectator()


def test_a_paused_world_still_sends_empty_deltas_to_a_silent_client(blank, admin):
    beat = admin.next("delta")
    assert beat["tick"] == 0 and not beat.get("set")


def test_step_is_acked_after_its_last_tick(admin):
    assert admin.ack("control", do="step")["tick"] == 1
    assert admin.ack("control", do="step", n=5)["tick"] == 6
    assert admin.tick == 6 and list(admin.states) == [0, 1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("action", ["pause", "step"])
def test_a_running_world_stops_and_resumes(swarm, action):
    server = swarm("--rate", 100)
    admin = server.admin()
    clock = swarm("--rate", 100).admin()
    stopped_at = admin.ack("control", do=action)["tick"]
    clock.await_tick(clock.catch_up().tick + 10)
    assert admin.catch_up().tick == stopped_at
    admin.control("resume")
    assert stopped_at + 3 in admin.await_tick(stopped_at + 3).states


def test_a_paused_edit_is_sent_at_the_same_tick_before_its_ack(blank, admin):
    player = blank.join_paused(admin)
    ack = admin.ack("edit", ops=[["spawn", "$a", {"Name": {"name": "a"}}]])
    entity = ack["result"]["$a"]
    assert (ack["tick"], admin.tick) == (1, 1) and entity in admin.entities
    assert player.until(lambda: entity in player.entities).tick == 1


def test_a_join_waits_for_the_next_tick_and_an_admin_does_not(swarm):
    server = swarm("--paused")
    player = server.greet()
    player.ping()
    admin = server.admin()
    assert admin.tick == 0 and admin.query("Owner") == {}
    player.ping()
    assert player.tick is None
    admin.step()
    assert player.await_snapshot().tick == 1 and player.avatar


def test_a_request_behind_a_waiting_command_waits_too(swarm):
    server = swarm("--paused")
    admin = server.admin()
    player = server.join_paused(admin)
    player.post_steer(1, 0)
    player.post("cmd", name="unheard of", args={})
    last = player.post("query", q="Owner")
    player.ping()
    admin.catch_up()
    player.ping()
    assert player.acks == {}
    admin.step()
    player.await_ack(last)
    assert [(ack["seq"], ack["tick"]) for ack in player.all_of("ack")] == [(1, 2), (2, 2), (3, 2)]


def test_inputs_apply_in_order_and_then_the_systems_run(swarm):
    server = swarm("--paused")
    admin = server.admin()
    player = server.join_paused(admin)
    admin.edit(["set", player.avatar, "Position", {"x": 100, "y": 100}])
    player.post_steer(-90, 0)
    last = player.post_steer(30, 60)
    player.ping()
    admin.step()
    assert player.await_ack(last)["tick"] == player.tick == 2
    assert player.entities[player.avatar]["Position"] == {"x": 101, "y": 102}


def test_a_leave_waits_for_the_next_tick(swarm):
    server = swarm("--paused")
    admin = server.admin()
    player = server.join_paused(admin)
    player.send({"t": "bye"})
    assert player.avatar in admin.query("Owner")
    admin.control("resume")
    admin.until(lambda: player.avatar not in admin.entities)
