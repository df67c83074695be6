"""Seats, resuming, and each request carried out once."""

import time
from pathlib import Path

from harness import ADMIN_TOKEN
from harness.programs import orrery, wait_for

GUEST = "a secret that the client made up"


def resume(server, client, transport="tcp", **credentials):
    return server.join(transport, resume=client.welcome["session"], **credentials)


def test_a_dropped_player_keeps_its_seat_and_resumes_at_once(swarm, transport):
    server = swarm("--paused")
    admin = server.admin()
    player = server.join_paused(admin, transport)
    player.catch_up()
    player.link.close()
    admin.step(5)
    back = resume(server, player, transport)
    assert back.welcome["client"] == player.welcome["client"]
    assert (back.tick, back.avatar) == (6, player.avatar)


def test_a_seat_is_given_up_after_the_grace_period(swarm):
    server = swarm("--grace", 1)
    player, admin = server.join(), server.admin()
    dropped_at = time.monotonic()
    player.link.reset()
    admin.until(lambda: player.avatar not in admin.entities)
    assert time.monotonic() - dropped_at > 0.9
    assert server.turn_away(resume=player.welcome["session"]) == "unknown_session"


def test_bye_gives_up_the_seat_without_grace(swarm, transport):
    server = swarm("--grace", 600)
    player, admin = server.join(transport), server.admin()
    player.send({"t": "bye"})
    admin.until(lambda: player.avatar not in admin.entities)
    assert server.turn_away(resume=player.welcome["session"]) == "unknown_session"


def test_bye_closes_once_earlier_requests_have_their_acks(swarm, transport):
    player = swarm().join(transport)
    seq = player.post_steer(1, 1)
    player.send({"t": "bye"})
    assert "error" not in player.await_ack(seq)
    wait_for(lambda: player.link.read() is None)


def test_resuming_replaces_the_older_connection(swarm):
    server = swarm()
    player = server.join()
    back = resume(server, player, "ws")
    assert player.fatal_error()["code"] == "replaced"
    assert back.steer(1, 1) and back.avatar == player.avatar


def test_resuming_needs_the_same_credentials(swarm):
    server = swarm()
    player, admin = server.join(guest=GUEST), server.admin()
    refusals = {
        server.turn_away(resume=player.welcome["session"]),
        server.turn_away(resume=player.welcome["session"], guest=GUEST + "?"),
        server.turn_away(resume=admin.welcome["session"]),
    }
    assert refusals <= {"unauthorized", "unknown_session"}
    assert player.steer(1, 1) and admin.control("hash")
    assert resume(server, player, guest=GUEST).avatar == player.avatar


def test_a_resent_command_gets_its_original_ack_and_does_not_run_again(swarm):
    server = swarm()
    player = server.join()
    first = player.steer(50, 0)
    refused = player.ack("cmd", name="unheard of", args={})
    player.steer(0, 0)
    back = resume(server, player)
    assert back.welcome["seq"] == 3
    back.seq = 0
    assert back.steer(50, 0) == first
    assert back.ack("cmd", name="unheard of", args={}) == refused
    assert server.admin().entities[back.avatar]["Velocity"] == {"x": 0, "y": 0}


def test_a_resent_edit_gets_its_original_result_and_a_read_runs_again(blank, admin):
    entity = admin.spawn(Name={"name": "once"})
    assert list(admin.query("Name")) == [entity]
    admin.link.reset()
    other = blank.admin().spawn(Name={"name": "meanwhile"})
    back = resume(blank, admin, token=ADMIN_TOKEN)
    back.seq = 0
    assert back.spawn(Name={"name": "once"}) == entity
    assert set(back.query("Name")) == {entity, other}


def test_a_command_that_was_waiting_at_the_break_is_acked_once(swarm):
    server = swarm("--paused")
    admin = server.admin()
    player = server.join_paused(admin)
    player.post_steer(3, 4)
    player.ping()
    player.link.reset()
    back = resume(server, player)
    assert back.welcome["seq"] == 0
    seq = back.post_steer(3, 4)
    back.ping()
    admin.step(2)
    assert back.catch_up().acks[seq] == {"t": "ack", "seq": 1, "tick": 2}


def test_only_the_last_256_acks_are_kept(blank, admin):
    for _ in range(300):
        admin.post("edit", ops=[["spawn", "$a"]])
    admin.await_ack(300)
    back = resume(blank, admin, token=ADMIN_TOKEN)
    back.seq = 43
    assert back.bad_edit(["spawn", "$a"]) == "expired"
    assert back.ack("edit", ops=[["spawn", "$a"]]) == admin.acks[45]
    assert len(back.entities) == 1 + 300


def test_past_256_unacked_requests_the_server_stops_reading(swarm):
    server = swarm("--paused")
    admin = server.admin()
    player = server.join_paused(admin)
    for count in range(1, 301):
        player.post_steer(1, 1)
        if count == 255:
            player.ping()
    player.send({"t": "ping", "id": 0})
    for _ in range(10):
        admin.catch_up()
    admin.control("resume")
    player.next("pong")
    assert 1 in player.acks
    player.await_ack(300)
    assert list(player.acks) == list(range(1, 301))
    assert not any("error" in ack for ack in player.acks.values())


def test_a_client_id_never_passes_to_someone_else(swarm):
    server = swarm("--rate", 120)
    admin = server.admin()
    welcomes = []
    for number in range(5):
        player = server.join(guest=f"{GUEST} {number}")
        admin.until(lambda: player.avatar in admin.entities)
        player.send({"t": "bye"})
        admin.until(lambda: player.avatar not in admin.entities)
        welcomes.append(player.welcome)
    assert len({welcome["client"] for welcome in welcomes}) == 5
    assert len({welcome["session"] for welcome in welcomes}) == 5


def test_no_file_or_log_holds_a_secret(swarm):
    server = swarm("--save", "saved.orr", "--record", "run.orr")
    player, admin = server.join(guest=GUEST), server.admin()
    player.steer(1, 1)
    admin.spawn()
    server.stop()
    written = Path("saved.orr").read_bytes() + Path("run.orr").read_bytes()
    written += (server.log() + orrery("dump", "saved.orr")).encode()
    for secret in GUEST, ADMIN_TOKEN, player.welcome["session"], admin.welcome["session"]:
        assert secret.encode() not in written


def test_saved_players_leave_at_the_first_tick_after_loading(swarm, serve):
    first = swarm("--save", "saved.orr")
    player = first.join()
    first.stop()
    second = serve("swarm", "--from", "saved.orr", "--paused")
    admin = second.admin()
    assert player.avatar in admin.entities
    assert second.turn_away(resume=player.welcome["session"]) == "unknown_session"
    admin.step()
    assert player.avatar not in admin.entities
    assert second.join_paused(admin).welcome["client"] != player.welcome["client"]
