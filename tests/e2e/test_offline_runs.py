"""`orrery run` has no clock, and the tools say what they make of the path `-`."""

import os
from pathlib import Path

import pytest

from harness.programs import complaint, dump, orrery, run, simulate

SLOW = """
local game = require "orrery"
game.budget { seconds = 0.01 }
game.measurements { sum = "f64" }
local Sum = game.component("Sum", { sum = "f64" })
local turns = game.param("turns", 3e7)
game.system("slow", function(world)
  local sum = 0
  for i = 1, turns do sum = sum + i end
  world:spawn { Sum = { sum = sum } }
  world:measure { sum = sum }
end)
"""
FAULTY = """
local game = require "orrery"
game.system("faulty", function(world) assert(world.tick > 3, "too early") end)
"""


@pytest.fixture(autouse=True)
def games(own_folder):
    Path("slow.lua").write_text(SLOW)
    Path("faulty.lua").write_text(FAULTY)


def test_a_slow_system_runs_to_its_end():
    simulate("slow.lua", "--ticks", 1, "--save", "a.orr")
    simulate("slow.lua", "--ticks", 1, "--from", "a.orr", "--save", "b.orr")
    assert len(dump("b.orr").lines) == 3
    assert orrery("run", "slow.lua", "--ticks", 1, "--csv", "a.csv") == "runs 1 finished 0 rows 1\n"


@pytest.mark.parametrize("flags", [(), ("--csv", "a.csv"), ("--from", "endless.orr")])
def test_a_budget_can_be_asked_for(flags):
    endless = "slow.lua", "--set", "turns=1e18"
    simulate(*endless, "--ticks", 0, "--save", "endless.orr")
    assert "ran out of time" in complaint(1, "run", *endless, "--ticks", 1, "--budget", *flags)


def test_a_games_error_fails_the_run_once_its_files_are_written():
    done = run("orrery", "run", "faulty.lua", "--ticks", 5, "--record", "a.orr", exits=(1,))
    assert "too early" in done.stderr and "orrery: the game raised 3 errors" in done.stderr
    assert done.stdout.startswith("tick 5 hash ")
    assert simulate("faulty.lua", "--from", "a.orr", "--tick", 4, "--ticks", 2)[0] == 6


def test_a_table_can_go_to_standard_output():
    sweep = "run", "slow.lua", "--set", "turns=4", "--ticks", 2, "--seeds", "1..3", "--csv"
    streamed = run("orrery", *sweep, "-")
    assert not Path("-").exists() and streamed.stderr == "runs 3 finished 0 rows 6\n"
    orrery(*sweep, "./-")
    assert streamed.stdout == Path("-").read_text()


@pytest.mark.parametrize(
    "command",
    [
        "run --ticks 1 --save -", "run --ticks 1 --record -", "run --ticks 1 --from -",
        "run --ticks 1 --config -", "serve --data -", "serve --record-dir -", "new -", "dump -",
        "diff a.orr -", "repair a.orr --save -", "import - --save -", "export data --save -",
        "token ada --jwt-secret-file -", "test slow.lua -", "verify a.orr --game -",
    ],
)  # fmt: skip
def test_a_dash_is_refused_for_any_path_that_cannot_be_a_stream(command):
    before = set(os.listdir())
    assert "cannot be standard input or output" in complaint(2, *command.split())
    assert set(os.listdir()) == before
