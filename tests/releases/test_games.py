"""A release's games and programs in C and Lua run on today's build."""

import re
from pathlib import Path

import pytest
from archives import build, call
from harness.games import ROOT
from harness.programs import PROGRAMS, orrery, run, simulate

ORRERY = PROGRAMS / "orrery"
TODAY = f"-Dorrery_DIR={PROGRAMS.parent}", "-DCMAKE_BUILD_TYPE=Debug"


@pytest.fixture(scope="module")
def examples(release):
    rules = Path(__file__).parent / "examples"
    return build(rules, release.folder / "examples", *TODAY, f"-DRELEASE={release.source}")


def pins_of(release):
    lines = (release.source / "tests/determinism/pins").read_text().splitlines()
    return {tuple(words[1:]): words[0] for words in map(str.split, lines) if words[0] != "#"}


def test_the_lua_games_pass_their_tests(release):
    folders = [path.parent for path in release.folder.glob("s*/**/game.lua")]
    tested = [folder for folder in folders if (folder / "tests").is_dir()]
    assert {"arena", "flags", "starter", "ecs"} <= {folder.name for folder in tested}
    for folder in tested:
        assert "passed" in call(ORRERY, "test", folder)
    assert simulate(release.source / "examples/epidemic", "--ticks", 3)[0] == 3


def test_the_lua_games_have_the_same_hashes_translated_and_interpreted(release):
    for name in "arena", "flags", "epidemic":
        game = release.source / "examples" / name
        simulate(game, "--ticks", 60, "--interpret", "--record", f"{name}.orr")
        assert "match" in orrery("verify", f"{name}.orr", "--game", game)


def test_the_pinned_hashes_hold(release, examples):
    paths = {"flock": examples / "flock.so", "arena": release.source / "examples/arena"}
    pins = pins_of(release)
    assert pins
    for (game, *flags), pin in pins.items():
        assert pin in call(ORRERY, "run", paths.get(game, game), *flags), (game, flags)


def test_a_module_that_was_built_then_runs_alike_or_is_refused_for_its_version(release):
    headers = [f"-I{next(release.source.glob(f'**/{room}/include'))}" for room in ("core", "sim")]
    source = release.source / "examples/flock/flock.c"
    call("cc", "-shared", "-fPIC", "-ffp-contract=off", *headers, source, "-o", "flock.so", "-lm")
    [(flags, pin)] = [(row[1:], pin) for row, pin in pins_of(release).items() if row[0] == "flock"]
    done = run("orrery", "run", "./flock.so", *flags, exits=(0, 1))
    if release.version == orrery("--version").split()[1]:
        assert pin in done.stdout, done.stderr
    else:
        assert release.version in done.stderr


def test_the_programs_run_with_todays_libraries(examples, swarm):
    assert "restored" in call(examples / "wildfire")
    assert "I am at" in call(examples / "client", f"tcp://127.0.0.1:{swarm().port}")


def assert_playable(server):
    player = server.join()
    start = player.entities[player.avatar]["Position"]["x"]
    player.steer(1, 0)
    player.until(lambda: player.entities[player.avatar]["Position"]["x"] > start)
    assert server.get("/play/") == server.get("/play/game.js") == 200


def test_the_lua_starter_serves(release, serve):
    assert_playable(serve(release.folder / "starters/lua/starter"))


def test_the_c_starter_passes_its_test_and_serves(release, serve):
    built = build(release.folder / "starters/c/starter", "build", *TODAY)
    call(built / "test_game")
    assert_playable(serve(built / "starter.so"))


def test_every_lua_call_is_still_declared(release):
    def calls(root):
        text = next(root.glob("server/**/lua/orrery.d.lua")).read_text()
        return set(re.findall(r"^function ([\w.:]+)", text, re.M))

    assert "world:spawn" in calls(release.source)
    assert calls(release.source) - calls(ROOT) == set()
