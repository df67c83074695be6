"""A client's replica is the server's state."""

import random

import pytest

from harness.client import REPLICAS
from harness.programs import dump, simulate, with_patience
from harness.random_edits import RandomEdits

encodings = pytest.mark.parametrize("encoding", REPLICAS)


@encodings
@pytest.mark.parametrize("motion", ["straight", "steering", "idle"])
def test_a_player_who_joins_in_mid_run_holds_the_servers_state(swarm, transport, encoding, motion):
    server = swarm("--rate", 120, "--set", f"motion={motion}", "--save", "exact.orr", entities=300)
    first = server.join(transport)
    first.await_tick(first.steer(60, -30)["tick"] + 5)
    late = server.join(transport, encoding=encoding)
    late.await_tick(late.steer(-20, 0.5)["tick"] + 10)
    admin = server.admin(transport, encoding=encoding)
    admin.control("pause")
    exact = server.exact_state(admin)
    assert len(exact.lines) == 1 + 300 + 2
    assert first.catch_up().tick == late.catch_up().tick == admin.tick == exact.tick
    assert late.entities == exact.for_spectator()
    assert admin.entities == exact.for_admin()
    assert late.states == {tick: first.states[tick] for tick in late.states}


@encodings
@pytest.mark.parametrize("seed", [1, 2])
def test_random_edits_of_every_type_reach_admins_and_players(blank, encoding, seed):
    admin = blank.admin(encoding=encoding)
    player = blank.join_paused(admin, encoding=encoding)
    edits = RandomEdits(seed)
    admin.edit(*edits.definitions())
    for round_number in range(60):
        edits.alive += admin.edit(*edits.batch()).values()
        if round_number % 3:
            admin.step()
        if round_number % 6 == 5:
            exact = blank.exact_state(admin)
            assert admin.entities == exact.for_admin()
            assert player.catch_up().entities == exact.for_spectator()
    assert blank.admin(encoding=encoding).entities == admin.entities


@encodings
def test_edits_of_a_running_swarm_keep_the_replica_true(swarm, encoding):
    server = swarm("--rate", 120, "--save", "exact.orr", entities=100)
    player, admin = server.join(encoding=encoding), server.admin()
    admin.edit(["define", "Mark", {}])
    chance = random.Random(3)
    for entity in chance.sample(sorted(admin.query("Position, !Owner")), 30):
        change = [
            ["set", entity, "Position", {"x": chance.uniform(0, 4096)}],
            ["set", entity, "Mark"],
            ["remove", entity, "Velocity"],
            ["remove", entity, "Position"],
            ["disable", entity],
            ["destroy", entity],
        ]
        admin.edit(chance.choice(change), ["spawn", "$a", {"Position": {}, "Velocity": {"x": 50}}])
    admin.step(3)
    assert player.catch_up().entities == server.exact_state(admin).for_spectator()


def test_each_of_many_brief_connections_starts_with_a_snapshot(swarm):
    server = swarm("--rate", 240, "--grace", 0, entities=5)
    chance = random.Random(1)
    for _ in range(100):
        client = server.greet(chance.choice(["tcp", "ws"]))
        if chance.random() < 0.8:
            assert client.receive()["t"] == "snapshot"
            client.await_tick(client.tick + chance.randrange(3))
        client.link.close()
    admin = server.admin()
    admin.until(lambda: len(admin.entities) == 1 + 5)


@encodings
def test_an_entity_born_in_a_dead_ones_slot_is_a_new_entity(serve, encoding):
    server = serve("blank")
    admin, player = server.admin(), server.join(encoding=encoding)
    admin.edit(["define", "Old", {"n": "u8"}], ["define", "New", {"n": "u8"}])
    old = admin.spawn(Old={"n": 1})
    admin.post("edit", ops=[["destroy", old]])
    new = admin.spawn(New={"n": 2})
    assert new != old
    assert player.catch_up().entities == {1: {}, new: {"New": {"n": 2}}}


def test_an_entity_that_dies_between_two_sends_is_never_heard_of(serve):
    def attempt(seconds):
        server = serve("blank", "--send-rate", 1 / seconds)
        admin = server.admin()
        parent = admin.spawn()  # its ack marks a send, so the next is that far away
        brief = ["spawn", "$brief", {"Name": {"name": "mayfly"}}]
        birth = admin.post("edit", ops=[brief, ["relate", "$brief", "ChildOf", parent]])
        admin.edit(["destroy", parent])
        assert admin.acks[birth]["result"]["$brief"] and admin.entities == {1: {}}
        assert "mayfly" not in repr(admin.received)

    with_patience(attempt, 0.5)


@encodings
def test_a_runaway_entity_corrupts_no_other(swarm, encoding):
    simulate("swarm", "--set", "entities=50", "--ticks", 10, "--save", "undisturbed.orr")
    server = swarm("--paused", entities=50)
    admin = server.admin(encoding=encoding)
    runaway = sorted(admin.entities)[20]
    admin.step(2)
    huge = {"x": 3.4e38, "y": -3.4e38}
    admin.edit(["set", runaway, "Position", huge], ["set", runaway, "Velocity", huge])
    admin.step(8)
    expected = dump("undisturbed.orr").for_admin()
    del expected[runaway]
    assert {key: held for key, held in admin.entities.items() if key != runaway} == expected
    assert repr(admin.entities[runaway]["Position"]) == repr(
        server.admin().entities[runaway]["Position"]
    )


def test_a_delta_carries_only_the_fields_that_changed(admin):
    admin.edit(["define", "Pair", {"a": "u8", "b": "u8"}], ["define", "Other", {"c": "u8"}])
    entity = admin.spawn(Pair={"a": 1}, Other={})
    admin.spawn(Pair={})
    admin.edit(["set", entity, "Pair", {"b": 2}])
    assert admin.all_of("delta")[-1]["set"] == [[entity, {"Pair": {"b": 2}}]]


def test_ids_are_never_reused(admin):
    spawns = [["spawn", f"${number}"] for number in range(4)]
    seen = []
    for _ in range(50):
        ids = list(admin.edit(*spawns).values())
        admin.edit(*(["destroy", entity] for entity in ids))
        seen += ids
    assert len(set(seen)) == 200
    admin.edit(*spawns)
    assert admin.bad_edit(["set", seen[0], "Name"]) == "no_entity"


def test_the_world_entity_holds_singletons_and_cannot_go(admin):
    assert admin.entities == {1: {}}
    admin.edit(["define", "Score", {"n": "u32"}], ["set", 1, "Score", {"n": 7}])
    assert admin.bad_edit(["destroy", 1]) and admin.bad_edit(["disable", 1])
    assert admin.entities == admin.query("Score") == {1: {"Score": {"n": 7}}}
