"""The Lua reference, the tutorial and the annotations, held to the real programs."""

import os
import re
import shlex
from pathlib import Path

import pytest
from harness.programs import orrery, run, wait_for

ROOT = Path(__file__).resolve().parents[2]
REFERENCE = (ROOT / "docs/lua.md").read_text()
ANNOTATIONS = (ROOT / "server/game/lua/orrery.d.lua").read_text()


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M)


def examples_of(name: str) -> list:
    """A page's first block of Lua is a game, and each later block continues it or tests it."""
    page = (ROOT / f"docs/{name}.md").read_text()
    game, *rest = [code for language, code in blocks_of(page) if language == "lua"]
    return [pytest.param(game, code, id=f"{name}-{i}") for i, code in enumerate(["", *rest])]


PAGES = "concepts", "lua", "players", "views", "testing", "paths", "matches"
EXAMPLES = [example for name in PAGES for example in examples_of(name)]

# An error of the game's fails a test.
PLAY = """
require "orrery.test"("play", function(_, server)
  local client = server:join()
  server:tick(40)
  if %s then assert(server:send(client, "run", { effort = 0.5 }).speed == 30) end
  server:leave(client)
end)
"""


@pytest.mark.parametrize("game, example", EXAMPLES)
def test_each_example_of_the_manual_runs(game: str, example: str) -> None:
    is_test = example.startswith("-- tests/")
    Path("game.lua").write_text(game + ("" if is_test else example))
    Path("test.lua").write_text(example if is_test else PLAY % str('"run"' in game).lower())
    assert "1 passed" in orrery("test", ".")


class Reader:
    """Does what the tutorial says, on a port of its own."""

    def __init__(self, serve):
        self.serve = serve
        self.server = None
        self.said = {}

    def type(self, line):
        program, *words = shlex.split(line)
        if program == "cd":
            os.chdir(words[0])
        elif words[0] in ("serve", "replay"):
            self.server = self.serve(*words[1:], command=words[0])
        elif program == "orreryctl":
            url = f"tcp://127.0.0.1:{self.server.port}"
            self.said[words[0]] = run(program, *words, "--url", url).stdout
        else:
            if words[0] == "verify":
                self.server.stop()
            self.said[words[0]] = run(program, *words).stdout

    def write(self, code):
        path = Path(re.match("-- (.*)", code)[1])
        reloads = path.exists()
        with path.open("a") as file:
            file.write(code)
        if reloads:
            wait_for(lambda: "reloaded" in self.server.log())


def test_the_tutorial(serve):
    reader = Reader(serve)
    for language, code in blocks_of((ROOT / "docs/tutorial.md").read_text()):
        if language == "lua":
            reader.write(code)
        else:
            for line in code.replace(" && ", "\n").splitlines():
                reader.type(line)
    assert "Coin" in reader.said["query"] and "2 passed" in reader.said["test"]
    assert "match" in reader.said["verify"]
    assert reader.server.join().entities


def annotated(owner):
    return set(re.findall(rf"^function {owner}[.:](\w+)\(", ANNOTATIONS, re.M))


def fields_of(name):
    body = re.search(rf"^---@class orrery\.{name}\n((?:---.*\n)*)", ANNOTATIONS, re.M)[1]
    return set(re.findall(r"@field (\w+)", body))


def registered(*files):
    """The names that these sources give to Lua, but for replacements in its own libraries."""
    paths = [path for file in files for path in ROOT.glob(f"server/game/lua/{file}")]
    text = "".join(path.read_text() for path in paths)
    text = re.sub(r"replacements\[\] = .*?;", "", text, flags=re.S)
    return set(re.findall(r'\{"([a-z]\w*)", (?!")\w+\}', text))


def test_the_annotations_name_all_of_the_api_and_no_more():
    owners = "game", "world", "client", "column", "old", "test", "server"
    functions = set().union(*map(annotated, owners))
    assert functions == registered("api/*.c", "testing/*.c", "sandbox/files.c", "columns/trace.c")
    assert not [name for name in functions if not re.search(rf"[`.:]{name}\b", REFERENCE)]

    fields = {"game": "Game", "world": "World", "client": "Client"}
    mostly_nil = ("world", "sender"), ("client", "account"), ("client", "transferred_from")
    uses = [
        f"assert({owner}.{name} ~= nil, '{owner}.{name}')"
        for owner in set(owners) - {"column", "old"}
        for name in annotated(owner) | (fields_of(fields[owner]) if owner in fields else set())
        if (owner, name) not in mostly_nil
    ]
    Path("game.lua").write_text("")
    Path("test.lua").write_text(
        'local game, test = require "orrery", require "orrery.test"\n'
        'test("api", function(world, server)\n'
        'local client = server:join(nil, { sub = "ada" })\n%s end)' % "\n".join(uses)
    )
    assert "1 passed" in orrery("test", ".")


@pytest.mark.parametrize(
    "name, code",
    [
        ("Field", "game.component('A', { x = { 'u8', what = 1 } })"),
        ("ComponentOptions", "game.component('A', nil, { what = 1 })"),
        ("SystemOptions", "game.system('s', print, { what = 1 })"),
        ("GridOptions", "game.grid('G', { what = 1 })"),
        ("Hook", "game.hook('Name', { what = 1 })"),
        ("Prefab", "game.prefab('p', { what = 1 })"),
        ("Part", "game.prefab('p', { children = { { what = 1 } } })"),
        ("Ray", "game.on_start(function(world) world:cast_ray { what = 1 } end)"),
        ("MapOptions", "game.read_map('a.tmx', { what = 1 })"),
        ("Listing", "game.on_start(function(world) world:list { what = 1 } end)"),
        ("Request", "game.on_start(function(world) world:call('shop', { what = 1 }) end)"),
        ("Audience", "game.event 'E' game.on_start(function(w) w:emit('E', {}, { what = 1 }) end)"),
    ],
)
def test_the_annotations_list_the_real_options(name, code):
    Path("game.lua").write_text('local game = require "orrery" ' + code)
    said = run("orrery", "run", ".", "--ticks", 0, exits=(1, 2)).stderr
    assert set(re.split(", | or ", re.search("it can be (.*)", said)[1])) == fields_of(name)


MISUSE = """
require "orrery.test"("misuse", { params = { seed = %d } }, function(world, server)
  for _ = 1, 30 do
    pcall(function() server:send(world:clients()[1] or server:join(), "play") end)
    pcall(server.tick, server)
  end
  server:errors()
  assert(world.tick > 20)
end)
"""


@pytest.mark.parametrize("seed", range(1, 4))
def test_no_misuse_of_the_api_crashes_it(seed):
    owners = "game", "world", "client"
    names = {f"{owner}.{name}" for owner in owners for name in annotated(owner)}
    cut_it_short = {"game.reject", "game.remove_system", "game.param", "world.clear", "client.kick"}
    Path("api.txt").write_text(" ".join(sorted(names - cut_it_short)))
    Path("game.lua").write_text((ROOT / "tests/lua/misuse.lua").read_text())
    Path("test.lua").write_text(MISUSE % seed)
    assert "1 passed" in orrery("test", ".")
