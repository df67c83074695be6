"""`dump --tick`, `diff`, `why` and `replay`, on recordings and on data folders."""

import json
import shutil
from pathlib import Path

import pytest

from harness.programs import PROGRAMS, complaint, dump, orrery, run, simulate, wait_for

SWARM = "swarm", "--set", "entities=20"
FLOCK = PROGRAMS / "flock.so"


def lines_of(*arguments, exits=(0,)):
    output = run("orrery", *arguments, "--json", exits=exits).stdout
    return [json.loads(line) for line in output.splitlines()]


def segments(world="main"):
    return sorted(Path("data", world).glob("*.journal"))


@pytest.fixture
def journaled(swarm):
    """Paused, with a segment for every 15 ticks, and a recording to hold them against."""
    server = swarm("--paused", "--data", "data", "--snapshot-every", 0.5, "--record", "run.orr")
    server.boss = server.admin()
    server.player = server.join_paused(server.boss)
    server.boss.step(9)
    server.player.post_steer(3, 4)
    server.player.ping()
    server.boss.step(10)
    server.boss.edit(["set", server.player.avatar, "Velocity", {"x": 9}])
    server.boss.step(30)
    server.player.catch_up()
    return server


def test_without_its_game_a_dump_is_the_spectators_view_and_says_so():
    simulate(FLOCK, "--set", "boids=9", "--ticks", 20, "--record", "run.orr")
    exact = dump("run.orr", "--tick", 7, "--game", FLOCK)
    assert "spectator" in run("orrery", "dump", "run.orr", "--tick", 7).stderr
    seen = dump("run.orr", "--tick", 7)
    assert (exact.header["view"], seen.header["view"], seen.tick) == ("exact", "spectator", 7)
    assert exact.for_spectator() == seen.exact()
    assert dump("run.orr", "--tick", 0).header["view"] == "exact"
    assert dump("run.orr", "--tick", 7, "--game", FLOCK, "--spectator").lines == seen.lines


def test_a_data_folder_in_use_has_every_tick_of_the_recording(journaled):
    assert len(segments()) >= 4
    wait_for(lambda: lines_of("info", "run.orr")[0]["last_tick"] == 50)
    for path, tick in ("data", 0), ("data", 15), ("data/main", 20), (segments()[-1], 50):
        assert orrery("diff", path, "run.orr", "--tick", tick) == ""
    assert f"tick 50 hash {journaled.boss.control('hash')}" in orrery("verify", "data")
    facts = lines_of("info", "data")[0]
    assert (facts["kind"], facts["first_tick"], facts["last_tick"]) == ("journal", 0, 50)
    resumed = "swarm", "--tick", 33, "--ticks", 5, "--from"
    assert simulate(*resumed, "data") == simulate(*resumed, "run.orr")
    assert "0 to 50" in complaint(1, "dump", "data", "--tick", 51)


def test_world_chooses_among_those_of_a_folder(journaled):
    journaled.boss.control("create", world="other")
    journaled.admin(world="other").step(3)
    assert dump("data", "--world", "other").tick == 3
    assert "main, other" in complaint(1, "dump", "data", "--world", "third")


def test_segments_with_no_commit_are_passed_over_and_a_gap_is_named(journaled):
    journaled.kill()
    last = segments()[-1]
    for number, size in (1, 0), (2, 30), (3, 1500):
        last.with_stem(f"{int(last.stem) + number:010}").write_bytes(last.read_bytes()[:size])
    assert dump("data").tick == 50 and orrery("verify", "data")
    segments()[-6].unlink()
    assert "missing" in complaint(1, "dump", "data", "--tick", 20)
    assert "16 to 30 are not checked" in orrery("verify", "data")


def test_a_replay_of_a_folder_plays_seeks_and_follows_the_server(journaled, replay):
    server = replay("data", "--paused", "--speed", 20)
    viewer, admin = server.join(), server.admin()
    admin.control("resume")
    viewer.await_tick(50)
    journaled.boss.step(25)
    live = journaled.player.catch_up().states
    viewer.await_tick(75)
    assert {tick: viewer.states[tick] for tick in live} == live
    admin.control("pause")
    for tick in 20, 3, 61:
        admin.control("seek", tick=tick)
        assert (viewer.catch_up().tick, viewer.entities) == (tick, live[tick])


def test_a_folders_history_begins_where_its_world_was_last_reset(swarm, replay):
    admin = swarm("--paused", "--data", "data", "--snapshot-every", 0.5).admin()
    admin.step(40)
    viewer = replay("data", "--speed", 20).join().await_tick(40)
    admin.control("reset", seed=5)
    admin.step(20)
    assert orrery("verify", "data").startswith("ticks 0 to 20 match")
    _, expected = simulate(*SWARM, "--seed", 5, "--ticks", 7)
    assert dump("data", "--tick", 7).header["hash"] == expected
    viewer.until(lambda: viewer.tick == 20)
    assert viewer.entities == dump("data").for_spectator()


def test_a_replay_follows_a_recording_that_is_being_written(journaled, replay):
    wait_for(lambda: dump("run.orr", "--spectator").tick == 50)
    viewer = replay("run.orr", "--speed", 20).join().await_tick(50)
    journaled.boss.step(10)
    assert viewer.await_tick(60).entities == journaled.player.catch_up().entities


def test_a_replay_of_a_cut_recording_loops_and_needs_no_game(replay):
    simulate(FLOCK, "--set", "boids=9", "--ticks", 60, "--record", "run.orr")
    Path("cut.orr").write_bytes(Path("run.orr").read_bytes()[:-1000])
    server = replay("cut.orr", "--loop", "--speed", 0.001)
    viewer, admin = server.join(), server.admin()
    assert admin.refusal("control", "speed", do="speed", speed=0) == "bad_args"
    admin.control("speed", speed=20)
    assert viewer.await_tick(40).next("snapshot")["tick"] == 0


def test_a_seek_into_damage_is_refused_and_shows_nothing_of_it(replay):
    simulate(*SWARM, "--ticks", 250, "--record", "run.orr")
    content = bytearray(Path("run.orr").read_bytes())
    content[len(content) * 6 // 10 : len(content) * 6 // 10 + 300] = bytes(300)
    Path("bad.orr").write_bytes(content)
    server = replay("bad.orr", "--paused", "--tick", 30)
    viewer, admin = server.join(), server.admin()
    assert admin.refusal("control", "orrery repair", do="seek", tick=199) == "damaged"
    assert viewer.catch_up().entities == dump("run.orr", "--tick", 30).for_spectator()
    admin.control("seek", tick=240)
    assert viewer.catch_up().entities == dump("run.orr", "--tick", 240).for_spectator()


def test_a_folder_is_read_across_a_change_of_game(tally, serve, replay):
    server = serve(tally.path, "--paused", "--data", "data")
    admin = server.admin()
    admin.step(4)
    old = shutil.copy(tally.path, Path("old").mkdir() or "old")
    tally.write(step=10)
    admin.control("reload")
    admin.step(2)
    server.stop()
    assert "--game" in complaint(2, "replay", "data", "--listen", "127.0.0.1:0")
    assert "0 to 4 are not checked" in orrery("verify", "data", "--game", tally.path)
    assert "0 to 4 match" in orrery("verify", "data", "--game", f"./{old}")
    question = "why", "data", "--entity", 1, "--component", "Count", "--field", "n", "--game"
    assert [line["to"] for line in lines_of(*question, tally.path)] == [4, 14, 24]
    assert "another version" in complaint(1, *question, tally.path, "--tick", 2)
    viewer = replay("data", "--game", tally.path, "--speed", 20).join().await_tick(6)
    assert viewer.entities[1]["Count"] == {"n": 24}


def test_diff_names_each_entity_component_and_field_with_both_values(blank, admin):
    admin.edit(["define", "Box", {"size": "f32", "big": "u64"}])
    changed, gone, same = (admin.spawn(Box={"size": 0.1}) for _ in range(3))
    admin.control("save")
    shutil.copy("exact.orr", "before.orr")
    new = admin.spawn()
    admin.edit(["set", changed, "Box", {"size": 0.25, "big": 2**64 - 1}], ["destroy", gone])
    admin.edit(["relate", changed, "ChildOf", same], ["disable", changed])
    admin.control("save")
    done = run("orrery", "diff", "before.orr", "exact.orr", exits=(1,))
    assert done.stdout.splitlines() == [
        f"{changed} disabled: false -> true",
        f"{changed} Box.size: 0.1 -> 0.25",
        f"{changed} Box.big: 0 -> 18446744073709551615",
        f"{changed} ChildOf: (none) -> [[{same}, {{}}]]",
        f"{gone}: {{Box: {{size: 0.1, big: 0}}}} -> (none)",
        f"{new}: (none) -> {{}}",
    ]
    assert "6 differences in 3 entities" in done.stderr
    narrowed = "diff", "before.orr", "exact.orr", "--component", "Box", "--entity"
    assert lines_of(*narrowed, changed, exits=(1,))[1:] == [
        {"entity": changed, "component": "Box", "field": "big", "a": 0, "b": str(2**64 - 1)}
    ]
    assert orrery(*narrowed, same) == ""
    assert "999" in complaint(2, *narrowed, 999)


def test_diff_compares_two_ticks_of_one_file():
    simulate(*SWARM, "--ticks", 9, "--record", "run.orr")
    first = lines_of("diff", "run.orr", "--tick", 2, "--tick-b", 5, "--limit", 1, exits=(1,))
    values = [dump("run.orr", "--tick", tick).exact()[2]["Position"]["x"] for tick in (2, 5)]
    assert [(line["entity"], line["field"], [line["a"], line["b"]]) for line in first] == [
        (2, "x", values)
    ]


@pytest.mark.parametrize("path", ["data", "run.orr"])
def test_why_names_the_join_the_command_the_edit_and_the_system(journaled, path):
    avatar, client = journaled.player.avatar, journaled.player.welcome["client"]
    journaled.stop()
    question = "why", path, "--entity", avatar, "--component"
    first, *_, command, edit = orrery(*question, "Velocity", "--tick", 21).splitlines()
    assert first.startswith("tick 1: (none) -> {x: ")
    assert first.endswith(f'spawned by input "join" of client {client}')
    assert command.startswith("tick 11: ")
    assert command.endswith(f'y: 4}} by command "steer" of client {client} with {{x: 3, y: 4}}')
    assert edit == "tick 20: {x: 3, y: 4} -> {x: 9, y: 4} by an admin's edit"
    last = lines_of(*question, "Position", "--field", "x", "--tick", 31, "--limit", 2)
    assert [(line["tick"], line["cause"], line["name"]) for line in last] == [
        (30, "system", "move"),
        (31, "system", "move"),
    ]
    assert last[1]["to"] == dump(path, "--tick", 31).exact()[avatar]["Position"]["x"]
    assert '"Position"?' in complaint(1, *question, "Positon")
    assert "no entity 999" in complaint(1, "why", path, "--entity", 999, "--component", "Position")
