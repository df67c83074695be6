"""`--record`, `verify` and `replay`."""

import time
from types import SimpleNamespace

import pytest

from harness.client import REPLICAS
from harness.programs import complaint, dump, orrery, simulate

SWARM = "swarm", "--set", "entities=50"


@pytest.fixture
def live(swarm):
    """A recorded run with joins, commands good and bad, a leave, and edits running and paused."""
    server = swarm("--paused", "--rate", 120, "--record", "live.orr", "--save", "end.orr")
    admin = server.admin()
    spectator = server.join_paused(admin)  # swarm has no owner-only component
    admin.control("resume")
    visitor = server.join("ws")
    visitor.steer(40, -70)
    visitor.refusal("cmd", name="steer", args={"x": "left"})
    spectator.steer(-5, 5)
    admin.edit(["define", "Note", {"text": "string"}], ["spawn", "$a", {"Note": {"text": "hi"}}])
    visitor.send({"t": "bye"})
    admin.until(lambda: visitor.avatar not in admin.entities)
    admin.control("pause")
    edited_at = admin.tick
    admin.spawn(Note={"text": "while paused"})
    admin.edit(["set", spectator.avatar, "Position", {"x": 7.25}])
    admin.step(10)
    run = SimpleNamespace(
        states=spectator.catch_up().states,
        edited_at=edited_at,
        end=admin.tick,
        hash=admin.control("hash"),
    )
    server.stop()
    return run


@pytest.fixture
def recording():
    simulate(*SWARM, "--ticks", 60, "--record", "run.orr")
    return "run.orr"


def test_a_live_run_verifies_and_ends_in_the_saved_state(live):
    assert str(live.end) in orrery("verify", "live.orr")
    assert dump("live.orr", "--tick", live.end).lines == dump("end.orr").lines


def test_a_tick_of_a_recording_includes_its_paused_edits(live, serve):
    at_tick = "--tick", live.edited_at
    assert live.states[live.edited_at] == dump("live.orr", *at_tick).for_spectator()
    admin = serve("swarm", "--from", "live.orr", *at_tick, "--paused").admin()
    assert admin.tick == live.edited_at and len(admin.query("Note")) == 2


@pytest.mark.parametrize("encoding", REPLICAS)
def test_a_replay_shows_what_a_spectator_saw(live, replay, transport, encoding):
    server = replay("live.orr", "--paused")
    viewer = server.join(transport, encoding=encoding)
    assert viewer.tick == 0
    server.admin().control("resume")
    viewer.await_tick(live.end)
    assert {tick: viewer.states[tick] for tick in live.states} == live.states


@pytest.mark.parametrize("encoding", REPLICAS)
def test_seek_goes_both_ways_and_play_goes_on_from_there(live, replay, encoding):
    server = replay("live.orr", "--paused")
    viewer, admin = server.join(encoding=encoding), server.admin()
    for tick in live.edited_at, 1, live.end - 2, 2:
        admin.control("seek", tick=tick)
        assert (viewer.catch_up().tick, viewer.entities) == (tick, live.states[tick])
        admin.step(2)
        assert viewer.catch_up().entities == live.states[tick + 2]
    assert admin.refusal("control", str(live.end), do="seek", tick=live.end + 1) == "bad_args"


def test_a_run_goes_on_from_any_tick_of_its_recording(recording):
    resumed = simulate("swarm", "--from", recording, "--tick", 17, "--ticks", 3)
    assert resumed == simulate(*SWARM, "--ticks", 20)


def test_a_recording_of_a_loaded_world_verifies():
    simulate(*SWARM, "--ticks", 20, "--save", "saved.orr")
    simulate("swarm", "--from", "saved.orr", "--ticks", 700, "--record", "run.orr")
    assert "720" in orrery("verify", "run.orr")
    assert all(tick in orrery("info", "run.orr") for tick in ("20", "720"))


def test_a_tick_past_the_end_is_refused_with_the_last_one(recording):
    for command in ["dump"], ["replay", "--listen", "127.0.0.1:0"]:
        assert "60" in complaint(1, *command, recording, "--tick", 99)


def test_a_replay_is_read_only_and_takes_queries(recording, replay):
    server = replay(recording, "--paused", "--tick", 25)
    viewer, admin = server.join(), server.admin()
    assert viewer.refusal("cmd", name="steer", args={}) == "forbidden"
    assert admin.bad_edit(["spawn", "$a"]) == "forbidden"
    expected = dump(recording, "--tick", 25).for_spectator()
    assert (viewer.tick, viewer.entities) == (25, expected)
    assert {1: {}, **viewer.query("Position")} == expected


def test_a_snapshot_can_be_replayed(replay):
    simulate(*SWARM, "--ticks", 9, "--save", "saved.orr")
    viewer = replay("saved.orr").join()
    assert (viewer.tick, viewer.entities) == (9, dump("saved.orr").for_spectator())


def test_a_replay_stays_at_its_end(recording, replay):
    viewer = replay(recording, "--speed", 50).join().await_tick(60)
    assert [viewer.catch_up().tick for _ in range(20)] == [60] * 20


def test_loop_starts_again_with_a_snapshot(recording, replay):
    viewer = replay(recording, "--speed", 10, "--loop").join().await_tick(60)
    assert viewer.next("snapshot")["tick"] == 0
    assert viewer.await_tick(5).entities == dump(recording, "--tick", 5).for_spectator()


def test_a_low_speed_holds_a_replay_back(recording, replay):
    slow = replay(recording, "--speed", 0.25, "--paused").admin()
    began = time.monotonic()
    slow.control("resume")
    assert slow.await_tick(4).tick <= (time.monotonic() - began) * 30 * 0.25 + 1


def test_a_high_speed_plays_an_hour_in_moments(replay):
    simulate(*SWARM, "--rate", 0.01, "--ticks", 36, "--record", "hour.orr")
    replay("hour.orr", "--speed", 10000).join().await_tick(36)
