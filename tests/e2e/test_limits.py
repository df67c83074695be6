"""Each limit's flag, and its refusal."""

import pytest

from harness.programs import with_patience


def test_a_message_that_is_too_large_closes_its_connection(swarm, transport):
    player = swarm("--max-message", 1000).join(transport)
    assert player.result("cmd", name="steer", padding="x" * 900) is None
    player.post("cmd", name="steer", padding="x" * 1000)
    assert player.fatal_error()["code"] == "too_large"


def test_a_message_that_is_too_deep_closes_its_connection(swarm):
    player = swarm("--max-depth", 3).join()
    assert player.result("cmd", name="steer", more=[{"a": 1}]) is None
    player.post("cmd", name="steer", more=[{"a": []}])
    error = player.fatal_error()
    assert error["code"] == "bad_message" and "3 deep" in error["message"]


def test_an_edit_with_too_many_operations_changes_nothing(serve):
    admin = serve("blank", "--max-edit-ops", 2).admin()
    spawns = [["spawn", f"${n}"] for n in range(3)]
    assert admin.bad_edit(*spawns, naming="--max-edit-ops") == "too_large"
    assert len(admin.edit(*spawns[:2])) == 2 and len(admin.entities) == 1 + 2


@pytest.mark.parametrize(
    "flags, cause",
    [(("--max-command-rate", 2), "2 commands"), (("--max-byte-rate", 40), "40 bytes")],
)
def test_a_client_past_its_rate_is_refused_and_the_others_are_not(swarm, flags, cause):
    server = swarm(*flags)
    hasty, other = server.join(), server.join()
    first, *_, last = [hasty.post_steer(1, 1) for _ in range(100)]
    error = hasty.await_ack(last)["error"]
    assert error["code"] == "rate_limited" and cause in error["message"]
    assert "error" not in hasty.acks[first] and other.steer(1, 1)


def test_a_flood_of_bytes_closes_its_connection(swarm):
    player = swarm("--max-byte-rate", 1000).join()
    for _ in range(2):
        player.post("cmd", name="steer", padding=bytes(2 << 20))
    assert player.fatal_error()["code"] == "rate_limited"


def test_lockstep_is_not_held_to_the_clocks_rates(swarm):
    player = swarm("--lockstep", 1, "--max-command-rate", 2).greet()
    for tick in range(100):
        seq = player.post_steer(1, 1)
        player.send({"t": "ready", "tick": tick})
        assert "error" not in player.await_ack(seq)


def test_a_query_over_too_many_entities_is_refused(swarm):
    server = swarm("--max-query-entities", 10)
    assert server.join().refusal("query", "10 entities", q="Health") == "too_large"
    assert len(server.admin().query("Health")) == 21


def test_a_query_past_the_budget_waits_while_the_ticks_go_on(swarm):
    server = swarm("--query-budget", 1)
    greedy, other = server.join(), server.join()
    assert greedy.query("Health")
    seq = greedy.post("query", q="Health")
    greedy.ping()
    assert seq not in greedy.await_tick(other.steer(1, 1)["tick"] + 2).acks


@pytest.mark.parametrize("flag", ["--max-connections", "--max-connections-per-address"])
def test_one_connection_too_many_is_told_so(swarm, flag):
    server = swarm(flag, 2)
    players = server.join(), server.join()
    assert server.turn_away() == "full" and players[0].steer(1, 1)


def test_a_client_that_never_says_hello_is_closed(swarm):
    def attempt(seconds):
        client = swarm("--hello-timeout", seconds).connect()
        client.link.socket.sendall(b"\0")
        client.link.socket.settimeout(5)  # half the default
        assert client.fatal_error()["code"] == "too_slow"

    with_patience(attempt, 0.1)


def test_a_cap_on_entities_counts_only_the_living(serve):
    admin = serve("blank", "--paused", "--max-entities", 4).admin()
    first = admin.spawn()
    admin.edit(["destroy", first])
    for _ in range(100):
        spawned = admin.edit(*(["spawn", f"${n}"] for n in range(3)))
        admin.edit(*(["destroy", entity] for entity in spawned.values()))
    assert admin.bad_edit(["destroy", first]) == "no_entity"
    assert admin.bad_edit(*(["spawn", f"${n}"] for n in range(5))) == "full"
