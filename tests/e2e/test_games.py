"""Loading games from files, and `--check-determinism`."""

import json
import math
from pathlib import Path

import pytest
from harness.games import Tally, compile_module
from harness.programs import PROGRAMS, complaint, dump, orrery, run, simulate, wait_for

CHECK = "--check-determinism"


def test_a_game_runs_saves_and_carries_on(tally):
    whole = simulate(tally.path, "--ticks", 50, "--record", "run.orr", CHECK)
    simulate(tally.path, "--ticks", 20, "--save", "half.orr")
    assert simulate(tally.path, "--from", "half.orr", "--ticks", 30) == whole
    assert whole[1] in orrery("verify", "run.orr", "--game", tally.path, CHECK)
    assert "step" in json.loads(orrery("schema", tally.path))["commands"]
    assert "entities" in complaint(2, "run", tally.path, "--ticks", 1, "--set", "entitys=1")
    assert "entities" in complaint(2, "run", tally.path, "--ticks", 1, "--set", "entities=few")


def test_a_copy_of_a_script_verifies_under_another_name():
    script = Tally("lua").path
    simulate(script, "--ticks", 5, "--record", "run.orr")
    assert "match" in orrery("verify", "run.orr", "--game", script.rename("old.lua"))
    assert "not blank" in complaint(1, "verify", "run.orr", "--game", "blank")


def test_a_file_never_leads_to_code(tally):
    simulate(tally.path, "--ticks", 5, "--record", "run.orr", "--save", "end.orr")
    Path("tally").mkdir()
    Path("tally/game.lua").write_text("error('this ran')")
    assert "--game" in complaint(1, "verify", "run.orr")
    said = run("orrery", "dump", "run.orr").stderr
    assert "what a spectator saw" in said and "--game" in said
    assert "path" in complaint(2, "run", "--from", "end.orr", "--ticks", 1)
    assert dump("end.orr").exact()[1]["Count"] == {"n": 5}


def test_a_changed_game_converts_a_file_but_loses_nothing_unasked(tally):
    simulate(tally.path, "--ticks", 40, "--save", "old.orr", "--record", "run.orr")
    arguments = "--from", "old.orr", "--ticks", 1, "--save", "new.orr"
    simulate(tally.write(step=2, wide=1), *arguments)
    assert dump("new.orr").exact()[1]["Count"] == {"n": 42, "bonus": 7}
    for flags, fate, note_count in ([], "set aside", 1), (["--lossy"], "1 value lost", 0):
        assert fate in run("orrery", "run", tally.write(notes=0), *arguments, *flags).stderr
        simulate(tally.write(), "--from", "new.orr", "--ticks", 1, "--save", "back.orr")
        assert sum("Note" in held for held in dump("back.orr").exact().values()) == note_count
    assert "has changed" in complaint(1, "verify", "run.orr", "--game", tally.write(step=2))


def test_a_module_that_cannot_be_used_is_refused_with_the_cause():
    def refusal(path, exit_code=1):
        said = complaint(exit_code, "run", path, "--ticks", 1)
        assert str(path) in said and "/proc" not in said
        return said

    module = Tally("so")
    assert "orr_from_the_future" in refusal(module.write(broken=2))
    version = orrery("--version").split()[1]
    assert f"Orrery 9.9.9, and this is Orrery {version}" in refusal(module.write(broken=3))
    assert '"Count"' in complaint(1, "run", module.write(broken=1), "--ticks", 1)
    whole = module.write().read_bytes()
    for size in 100, 5000, len(whole) - 1:
        module.path.write_bytes(whole[:size])
        assert "cut short" in refusal(module.path)
    Path("other.c").write_text("int other;")
    for content, cause in (
        (b"", "1 byte"),
        (b"int main() {}" * 9, "not a shared object"),
        (compile_module("other.c"), "ORR_MODULE"),
    ):
        module.path.write_bytes(content)
        assert cause in refusal(module.path)
    assert "No such file" in refusal("gone.so")
    assert ".lua" in refusal("other.c", 2)
    Path("unbuilt").mkdir()
    assert ".so" in refusal("unbuilt")


def test_the_check_names_the_system_that_keeps_state_outside_the_world(tally):
    simulate(tally.write(guilty=1), "--ticks", 9, "--record", "run.orr")
    assert orrery("verify", "run.orr", "--game", tally.path), "by itself, this cannot see it"
    for arguments in ("run", tally.path, "--ticks", 9), ("verify", "run.orr", "--game", tally.path):
        assert 'system "count" is not deterministic: in tick 2' in complaint(1, *arguments, CHECK)


@pytest.mark.parametrize("guilty, name", [(2, 'command "step"'), (3, "on_join")])
def test_a_server_logs_the_handler_that_differs_and_goes_on(serve, tally, guilty, name):
    server = serve(tally.write(guilty=guilty), CHECK)
    for _ in range(2):
        assert server.join().result("cmd", name="step", args={}) >= 1
    wait_for(lambda: f"{name} is not deterministic" in server.log())
    assert 'system "' not in server.log()
    server.exit_code = 1


STUMBLING = """
local game = require "orrery"
game.budget { seconds = 0.05 }
local Count = game.component("Count", { n = "u64" })
game.on_start(function(world) world:spawn { Count = {} } end)
game.system("noisy", "Count", function() error("again") end)
game.system("count", "Count", function(world, _, count)
  repeat count.n = count.n + 1 until world.tick ~= 20
end)
"""


def test_a_flood_of_errors_hides_no_other_and_an_endless_loop_still_verifies():
    Path("stumbling.lua").write_text(STUMBLING)
    log = complaint(1, "run", "stumbling.lua", "--ticks", 63, "--record", "run.orr", "--budget")
    assert log.count('"noisy"') == 6 and log.count('"count"') == 1
    said = orrery("verify", "run.orr", "--game", "stumbling.lua")
    assert "0 to 63 match" in said and "apart from 1 " in said


def alignment(path):
    """The mean cosine between a boid's heading and that of its nearest neighbour."""
    boids = [held for held in dump(path).exact().values() if "Force" in held]
    places = [(boid["Position"]["x"], boid["Position"]["y"]) for boid in boids]
    angles = [math.atan2(boid["Velocity"]["y"], boid["Velocity"]["x"]) for boid in boids]
    total = 0
    for i, place in enumerate(places):
        others = (j for j in range(len(places)) if j != i)
        nearest = min(others, key=lambda j: math.dist(place, places[j]))
        total += math.cos(angles[i] - angles[nearest])
    return total / len(boids)


def test_boids_come_to_fly_together():
    flock = PROGRAMS / "flock.so", "--set", "boids=100", "--set", "size=400"
    simulate(*flock, "--ticks", 0, "--save", "first.orr")
    simulate(*flock, "--ticks", 400, "--save", "last.orr")
    assert abs(alignment("first.orr")) < 0.3 and alignment("last.orr") > 0.8


def test_a_match_of_twenty_bots_in_a_module_verifies_and_is_deterministic(serve):
    flock = PROGRAMS / "flock.so"
    server = serve(flock, "--set", "boids=50", "--set", "size=300", "--record", "match.orr")
    url = f"tcp://127.0.0.1:{server.port}"
    run("orreryctl", "--url", url, "load", "--clients", 20, "--commands", 10, "--seconds", 1)
    server.stop()
    assert "match every recorded hash" in orrery("verify", "match.orr", "--game", flock, CHECK)


def test_a_parallel_system_takes_its_threads_and_gives_the_same_hash(serve):
    def step(thread_count):
        server = serve(PROGRAMS / "flock.so", "--paused", "--system-threads", thread_count)
        admin = server.admin(encoding="packed")
        admin.step(2)
        return len(list(Path(f"/proc/{server.process.pid}/task").iterdir())), admin.control("hash")

    (fewer, alone), (more, helped) = step(1), step(3)
    assert more == fewer + 2 and alone == helped
