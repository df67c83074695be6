"""Finding out what is slow and what changed a value, and the bound on a recovery's time."""

import json
import re
from pathlib import Path

import pytest

from harness.programs import complaint, orrery, run, simulate, wait_for

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"

# Each dear line takes many milliseconds on any machine, and the others next to none.
GAME = """local game = require "orrery"
local Count = game.component("Count", { n = "u32", m = "u32" })
local function spin(count) for _ = 1, count do end end
game.on_start(function(world) world:spawn { Count = {} } end)
game.system("cheap", "Count", function(_, _, count) count.n = count.n + 1 end)
game.system("dear", function() spin(game_dear) end)
local text = string.rep("a", 2000000)
game.admin_command("search", function()
  for _ = 1, 8 do
    string.upper(text)
    local _ = text
  end
end)
game.admin_command("hang", function() while true do end end)
game.admin_command("mark", { m = "u32" }, function(world, args)
  world:edit(world:select("Count")[1], Count).m = args.m
end)
"""


def write_game(dear: int = 3_000_000) -> str:
    Path("game.lua").write_text(GAME.replace("game_dear", str(dear)))
    return "game.lua"


def names(profile: dict, kind: str) -> list[str]:
    return [row["name"] for row in profile["rows"] if row["kind"] == kind]


@pytest.mark.parametrize("budget", [[], ["--budget"]])
def test_a_run_names_the_dear_system_and_line_and_keeps_its_hash(budget):
    # A call spans many samples. On a busy machine, short calls can fall in step with the sampling.
    game = write_game(20_000_000)
    output = orrery("run", game, "--ticks", 10, "--profile", *budget)
    _, stages, lines, functions, ending = output.split("\n\n")
    assert re.search(r" 10  system dear$", stages.splitlines()[1])
    assert " 10  system cheap" in stages
    assert lines.splitlines()[1].endswith("line game.lua:3")
    assert 'game.lua:5: system "cheap"; translated' in functions
    assert 'game.lua:6: system "dear"; interpreted: it has no query' in functions
    assert ending == "tick %d hash %s\n" % simulate(game, "--ticks", 10)


def test_a_run_says_what_is_translated_and_has_the_same_hash_without_that():
    run_model = ("run", EXAMPLES / "wolf-sheep", "--ticks", 3, "--profile")
    translated, interpreted = orrery(*run_model), orrery(*run_model, "--interpret")
    assert re.search(r'100.0% +\d+  game.lua:\d+: system "graze"; translated\n', translated)
    assert "translated" not in interpreted
    assert translated.splitlines()[-1] == interpreted.splitlines()[-1]


def test_a_run_says_of_each_system_whether_it_is_translated_even_if_it_never_ran():
    Path("game.lua").write_text("""local game = require "orrery"
game.component("A", { n = "u32" })
game.system("plain", "A", function(_, _, a) a.n = a.n + 1 end)
game.system("talks", "A", function(_, entity)
  print("at " .. entity)
end)
game.column_system("wide", "A", function(_, a) a.n = a.n + 1 end)
game.system("gone", "A", function() end)
game.remove_system("gone")
""")
    functions = orrery("run", "game.lua", "--ticks", 1, "--profile").split("\n\n")[-2]
    assert [line.split(None, 2) for line in functions.splitlines()[1:]] == [
        ["-", "0", 'game.lua:3: system "plain"; translated'],
        ["-", "0", 'game.lua:4: system "talks"; would be interpreted: game.lua:5: '
                   '"print" is unknown, or is not translated'],
        ["-", "0", 'game.lua:7: system "wide"; needs no translation: it works on columns'],
    ]


def test_a_game_in_c_has_systems_and_no_lines():
    output = orrery("run", "swarm", "--ticks", 3, "--profile")
    assert " system " in output and " line " not in output
    assert orrery("run", "swarm", "--ticks", 0, "--profile").startswith("0 ticks took")


@pytest.mark.parametrize("flags", [["--seeds", "1..2"], ["--check-determinism"]])
def test_only_a_plain_run_is_profiled(flags):
    said = complaint(2, "run", "swarm", "--ticks", 1, "--profile", *flags)
    assert f"leave out {flags[0]}" in said


def test_a_live_world_is_profiled_only_while_it_is_asked(serve):
    admin = serve(write_game(0)).admin()
    empty = {"ticks": 0, "cpu_ns": 0, "rows": [], "functions": []}
    assert admin.control("profile", seconds=3600) == empty

    def has_samples() -> bool:
        admin.ack("control", do="command", name="search")
        return any(
            row["kind"] == "line" and row["count"] >= 10
            for row in admin.control("profile", seconds=3600)["rows"]
        )

    wait_for(has_samples)
    profile = admin.control("profile", seconds=0)
    assert names(profile, "command") == ["search"]
    assert sorted(names(profile, "system")) == ["cheap", "dear"]
    assert names(profile, "line")[0] == "game.lua:10", "time in C belongs to the calling line"
    parts = [row["cpu_ns"] for row in profile["rows"] if row["kind"] != "line"]
    assert sum(parts) == profile["cpu_ns"] > 0

    admin.step(3)
    assert admin.control("profile", seconds=0) == profile
    assert admin.control("profile", seconds=3600)["ticks"] == 0
    admin.step(2)
    assert admin.control("profile", seconds=3600)["ticks"] == 2
    admin.control("reload")
    assert admin.control("profile")["rows"] == []
    assert admin.refusal("control", "from 0 to 3600", do="profile", seconds=-1) == "bad_args"


def test_an_endless_loop_is_stopped_while_it_is_profiled(serve):
    admin = serve(write_game(0)).admin()
    admin.control("profile", seconds=3600)
    admin.refusal("control", do="command", name="hang")
    assert names(admin.control("profile"), "line")[0] == "game.lua:14"


def test_orreryctl_prints_a_profile(serve):
    server = serve(write_game(0), "--paused")
    url = f"tcp://127.0.0.1:{server.port}"
    assert run("orreryctl", "profile", 1, "--url", url).stdout.startswith("0 ticks took")
    assert json.loads(run("orreryctl", "profile", 1, "--url", url, "--json").stdout)["rows"] == []


@pytest.mark.parametrize("source", ["run.orr", "data"])
def test_a_replay_says_why(serve, replay, source):
    game = write_game(0)
    server = serve(game, "--paused", "--record", "run.orr", "--data", "data")
    admin = server.admin()
    admin.step(70)
    admin.control("command", name="mark", args={"m": 7})
    admin.step(10)
    [[entity, _]] = admin.result("query", q="Count")
    question = {"entity": entity, "component": "Count"}
    assert admin.refusal("control", "only a replay", do="why", **question) == "forbidden"
    server.stop()

    admin = replay(source, "--game", game, "--paused", "--tick", 75).admin()
    answer = admin.control("why", **question, field="m")
    assert (answer["first_tick"], answer["last_tick"]) == (0, 75)
    assert answer["changes"][-1] == 'tick 70: 0 -> 7 by admin command "mark" with {m: 7}'
    answer = admin.control("why", **question, field="n")
    assert (answer["count"], len(answer["changes"])) == (76, 50)
    assert answer["changes"][-1] == 'tick 75: 74 -> 75 by system "cheap"'
    assert admin.control("why", **question, field="m", tick=60, back=10)["changes"] == []
    for wrong, naming in [
        ({"component": "Cout"}, 'did you mean "Count"'),
        ({"field": "q"}, '"q"'),
        ({"entity": 999}, "no entity 999"),
        ({"entity": None}, '"entity" must be'),
        ({"tick": 81}, "from 0 to 80"),
        ({"back": 3601}, "from 0 to 3600"),
    ]:
        admin.refusal("control", naming, do="why", **{**question, **wrong})
    admin.step(2)
    assert admin.control("status")["tick"] == 77


@pytest.mark.parametrize("seconds, is_cut", [(0.01, True), (1000, False)])
def test_dear_ticks_bring_snapshots_sooner(serve, seconds, is_cut):
    arguments = write_game(), "--paused", "--data", "data", "--recovery-time", seconds
    server = serve(*arguments)
    admin = server.admin()
    admin.step(20)
    digest = admin.control("hash")
    server.kill()
    assert (len(list(Path("data/main").glob("*.journal"))) > 1) == is_cut
    assert serve(*arguments).admin().control("hash") == digest
