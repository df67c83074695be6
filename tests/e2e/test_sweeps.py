"""`orrery run --csv`, and the example `epidemic`."""

import csv
from pathlib import Path
from statistics import mean

import pytest

from harness.programs import complaint, orrery

EPIDEMIC = Path(__file__).resolve().parents[2] / "examples/epidemic"
GAME = """
local game = require "orrery"
local last, label = game.param("last", 3), game.param("label", "plain")
game.measurements { { "n", "i16" }, { "share", "f32" }, { "note", "string" }, { "odd", "bool" } }
game.system("measure", function(world)
  assert(last ~= 13 or world.seed ~= 2, "unlucky")
  world:measure { n = -world.tick, share = 0.1, note = label, odd = world:random(2) == 1 }
  if world.tick == last then world:finish() end
end)
"""


@pytest.fixture(autouse=True)
def game(own_folder):
    Path("game.lua").write_text(GAME)


def sweep(*flags, game="game.lua", ticks=5):
    orrery("run", game, "--ticks", ticks, "--csv", "table.csv", *flags)
    with open("table.csv", newline="") as table:
        return list(csv.DictReader(table))


def test_every_combination_is_run_in_order_and_ends_when_its_world_does():
    rows = sweep("--sweep", "last=2,9", "--sweep", "label=a,b", "--seeds", "4..5,7")
    assert list(rows[0]) == ["last", "label", "seed", "tick", "n", "share", "note", "odd"]
    assert [(row["last"], row["label"], row["seed"], row["tick"]) for row in rows] == [
        (str(last), label, seed, str(tick))
        for last in (2, 9)
        for label in "ab"
        for seed in "457"
        for tick in range(1, min(last, 5) + 1)
    ]
    assert (rows[1]["n"], rows[1]["share"], rows[1]["note"]) == ("-2", "0.1", "a")
    assert {row["odd"] for row in rows} == {"true", "false"}


def test_the_table_is_the_same_for_any_number_of_threads():
    tables = set()
    for threads in 1, 2, 7:
        sweep("--sweep", "last=40,1,7", "--seeds", "1..12", "--threads", threads, ticks=40)
        tables.add(Path("table.csv").read_bytes())
    assert len(tables) == 1


@pytest.mark.parametrize("label", ["=1+1", "@SUM(A1)", "-2+3", " =1", '+"a",b'])
def test_text_is_never_a_formula(label):
    row = sweep("--set", f"label={label}")[0]
    assert row["label"] == row["note"] == "'" + label


@pytest.mark.parametrize(
    "exit_code, flags, cause",
    [
        (2, ["--sweep", "lsat=1,2"], "last"),
        (2, ["--sweep", "last=1,x"], '"x"'),
        (2, ["--sweep", "last=1,,2"], "empty"),
        (2, ["--sweep", "last=1", "--set", "last=2"], "both"),
        (2, ["--seeds", "9..1"], "rising"),
        (2, ["--seeds", "0..18446744073709551615"], "at most"),
        (2, ["--save", "world.orr"], "--save"),
        (1, ["--sweep", "last=1,13", "--seeds", "1..40"], "--set last=13 --seed 2: game.lua:6"),
    ],
)
def test_a_failed_sweep_names_its_cause_and_leaves_the_old_table(exit_code, flags, cause):
    Path("table.csv").write_text("old")
    said = complaint(exit_code, "run", "game.lua", "--ticks", 5, "--csv", "table.csv", *flags)
    assert cause in said
    assert Path("table.csv").read_text() == "old" and not list(Path().glob("*.tmp"))


def test_a_game_with_no_measurements_has_no_table():
    assert "no measurements" in complaint(1, "run", "swarm", "--ticks", 1, "--csv", "table.csv")


def test_a_well_mixed_epidemic_reaches_the_final_size_of_the_equation():
    rows = sweep("--set", "people=1000", "--seeds", "1..24", game=EPIDEMIC, ticks=5000)
    ends = [int(row["recovered"]) / 10 for row in rows if row["infected"] == "0"]
    took_off = [percent for percent in ends if percent > 20]
    assert len(ends) == 24 and len(took_off) > 18
    assert mean(took_off) == pytest.approx(79.7, abs=2)
