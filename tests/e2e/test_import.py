"""`orrery import`: dumps, and scenes as people write and save them."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

from harness.programs import PROGRAMS, complaint, dump, orrery, simulate
from harness.random_edits import RandomEdits

GAME = """
local game = require "orrery"
game.component("Place", { x = "f32", y = "f32" })
game.component("Health", { now = "u8", most = "u64" }, { defaults = { now = 5 } })
game.component("Target", { who = "entity" })
game.component("Coin")
game.relation("Likes", { much = "i8" })
game.prefab("Chest", { components = { Health = { now = 50, most = 60 }, Coin = {} } })
game.layer("cave", {})
game.command("loot", {}, function(world) return world:spawn("Chest") end)
"""
HEADER = {"orrery": 1, "schema": {"components": {"Note": {"fields": {"text": "string"}}}}}
SCENE = [
    {"id": "$hero", "components": {"Place": {"x": 1, "y": 2.5}, "Target": {"who": "$chest"}}},
    {"id": "$chest", "prefab": "Chest", "components": {"Health": {"most": 2**64 - 1}}},
    {"name": "Zoë //[a]", "components": {"Health": {"now": 1}, "Likes": [["$hero", {"much": -3}]]}},
]
LINES = "".join(json.dumps(entity, ensure_ascii=False) + "\n" for entity in SCENE)
PRETTY = json.dumps(SCENE, indent=2, ensure_ascii=False)
SAVED = {
    "array": json.dumps(SCENE).encode(),
    "pretty": PRETTY.encode(),
    "tabs and sorted keys": json.dumps(SCENE, indent="\t", sort_keys=True).encode(),
    "objects on end": "\n".join(json.dumps(entity, indent=1) for entity in SCENE).encode(),
    "no last newline": LINES.rstrip().encode(),
    "bom": LINES.encode("utf-8-sig"),
    "joined files": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(True)),
    "crlf": PRETTY.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": LINES.replace("\n", "\r").encode(),
    "blank lines": ("\n \n" + LINES.replace("\n", "  \n\t\n")).encode(),
    "utf-16": LINES.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 be": b"\xfe\xff" + PRETTY.encode("utf-16-be"),
    "floats": LINES.replace(": 1}", ": 1.0}").replace("-3", "-3e0").encode(),
    "quoted": LINES.replace(str(2**64 - 1), f'"{2**64 - 1}"').encode(),
    "comments": ("// a\n" + PRETTY.replace(": {\n", ': /* } " */ { // ]\n')).encode(),
    "trailing commas": PRETTY.replace("}\n", "},\n").encode(),
}


@pytest.fixture(autouse=True)
def game(own_folder):
    Path("game.lua").write_text(GAME)


def imported(content, *flags):
    Path("scene.json").write_bytes(content if isinstance(content, bytes) else content.encode())
    orrery("import", "scene.json", "--save", "scene.orr", *flags)
    return dump("scene.orr")


def round_trip(path, *flags):
    original = dump(path)
    again = imported(orrery("dump", path), *flags)
    assert again.lines == original.lines
    for key in "game", "tick", "seed", "rate", "params", "last_client", "layers":
        assert again.header[key] == original.header[key]
    assert again.declared == original.declared
    return again


def test_a_dump_of_random_edits_comes_back_with_its_dead_ids_dead(blank, admin, serve):
    edits = RandomEdits(seed=11)
    admin.edit(*edits.definitions())
    for _ in range(60):
        edits.alive += admin.edit(*edits.batch()).values()
    doomed = [admin.spawn() for _ in range(5)]
    admin.edit(*(["destroy", entity] for entity in doomed))
    admin.step(3)
    saved = blank.exact_state(admin)
    assert round_trip("exact.orr").header["spent_ids"] == saved.header["spent_ids"]
    again = serve("blank", "--from", "scene.orr", "--paused").admin()
    assert again.entities == admin.entities
    assert not {again.spawn() for _ in range(40)} & {*doomed, *edits.alive}
    assert again.bad_edit(["destroy", doomed[0]]) == "no_entity"


def test_every_kind_of_value_comes_back_exactly(blank, admin):
    values = {
        "u64": 2**64 - 1, "i64": -(2**63), "u64[]": [9007199254740993, 0], "f32": 1e-45,
        "f64[3]": [-0.0, 5e-324, 1.7976931348623157e308], "bytes[]": [b"", b"a", b"\0\xff", b"abc"],
        "string": 'a\0"\\\n🪐 /* "$x', "entity": 2**40 + 7, "bool": True, "string[]": ["NaN", "12"],
    }  # fmt: skip
    fields = {f"f{i}": kind for i, kind in enumerate(values)}
    box = dict(zip(fields, values.values()))
    admin.edit(["define", "Box", fields], ["define", "Full", fields, {"defaults": box}])
    admin.edit(["define", "Held", {}, {"counted": True}], ["define", "Is", {}, {"relation": True}])
    admin.spawn(Box=box, Full={}, Held={"count": 3}, Is=[["Box", {}], [1, {}]])
    admin.control("save")
    round_trip("exact.orr")
    assert orrery("diff", "exact.orr", "scene.orr") == ""


def test_an_imported_swarm_goes_on_as_the_original_does():
    simulate("swarm", "--set", "entities=50", "--seed", 2**64 - 1, "--ticks", 7, "--save", "a.orr")
    round_trip("a.orr")
    simulate("swarm", "--from", "a.orr", "--ticks", 20, "--save", "a.orr")
    simulate("swarm", "--from", "scene.orr", "--ticks", 20, "--save", "b.orr")
    assert orrery("diff", "a.orr", "b.orr") == "" and orrery("verify", "scene.orr")


@pytest.mark.parametrize("flags", [(), ("--game", "game.lua")])
def test_a_dump_is_servable_with_its_game_whether_or_not_that_was_at_hand(serve, flags):
    scene = [HEADER, {"layer": "cave", "components": {"Note": {"text": "hi"}}}, *SCENE]
    imported(json.dumps(scene), "--game", "game.lua")
    server = serve("game.lua", "--from", "scene.orr", "--save", "first.orr")
    first_client = server.join().welcome["client"]
    server.stop()
    assert [line.get("layer") for line in round_trip("first.orr", *flags).lines].count("cave") == 1
    Path("game.lua").write_text(GAME + "-- changed\n")
    player = serve("game.lua", "--from", "scene.orr").join()
    chest = player.result("cmd", name="loot", args={})
    assert player.entities[chest]["Health"] == {"now": 50, "most": 60}
    assert player.welcome["client"] > first_client and len(player.query("Note")) == 1


def test_a_spectators_view_imports_without_its_pairs_to_what_is_hidden(blank, admin):
    hidden = admin.spawn()
    child = admin.spawn(ChildOf=[[hidden, {}]])
    admin.edit(["disable", hidden])
    admin.control("save")
    seen = imported(orrery("dump", "exact.orr", "--spectator"))
    assert seen.exact() == {1: {}, child: {}}


def test_a_scene_gets_ids_defaults_and_its_games_prefabs():
    _, hero, chest, third = imported(LINES, "--game", "game.lua").lines
    assert hero["components"] == {"Place": {"x": 1, "y": 2.5}, "Target": {"who": chest["id"]}}
    assert chest["components"] == {"Health": {"now": 50, "most": str(2**64 - 1)}, "Coin": {}}
    assert third["components"] == {
        "Name": {"name": "Zoë //[a]"},
        "Health": {"now": 1, "most": 0},
        "Likes": [[hero["id"], {"much": -3}]],
    }


def test_a_scene_imports_the_same_however_it_was_saved():
    clean = imported(LINES, "--game", "game.lua").lines
    for way, content in SAVED.items():
        assert imported(content, "--game", "game.lua").lines == clean, way


def test_a_header_may_list_a_component_before_its_base():
    derived = {"fields": [["x", "u8"]], "options": {"base": "B"}}
    header = {"schema": {"components": {"A": derived, "B": {"fields": {"x": "u8"}}}}}
    assert imported(json.dumps(header)).declared["A"] == derived


def test_a_scene_declares_prefabs_and_may_want_the_ids_of_the_games_own():
    lid = {"name": "lid", "components": {"Place": {"x": 1, "y": 2}}}
    raised = {"name": "lid", "components": {"Place": {"y": 7}}}
    big = {"components": {"Health": {"now": 99}}, "children": [lid]}
    scene = [
        {"id": 2, "prefab": "Big", "children": [raised]},
        {"id": 3, "disabled": True, "components": {"ChildOf": 2, "Coin": None}},
        {"define": "Big", "prefab": "Chest", **big},
    ]
    world = imported(json.dumps(scene), "--game", "game.lua").lines
    assert [line["components"] for line in world[1:]] == [
        {"Health": {"now": 99, "most": 60}, "Coin": {}},
        {"ChildOf": [[2, {}]], "Coin": {}},
        {"Name": {"name": "lid"}, "ChildOf": [[2, {}]], "Place": {"x": 1, "y": 7}},
    ]
    assert (world[1]["id"], world[2]["id"], world[2]["disabled"]) == (2, 3, True)


MISTAKES = {
    '{}\n\n{"components": {"Plase": {}}}':
        'line 3: components.Plase: unknown component "Plase" (did you mean "Place"?)',
    '[{"components": {\r\n"Health": {"now": 1},\r\n"Place": {"x": 1,\r\n"y": "far"}}}]':
        'line 4: components.Place.y: expected a number, got "far"',
    '{"children": [{},\n{"components": {"Health": {"now": 256}}}]}':
        "line 2: children[1].components.Health.now: expected u8",
    '{"components": {"Health": {"now": 1.5}}}': "line 1: components.Health.now: expected u8",
    '{"components": {"Health": {"most": 18446744073709551616}}}': "Health.most: expected u64",
    '{"components": {"Health": {"most": 9007199254740993.0}}}': "may have been rounded",
    '{"components": {"Place": {"x": NaN}}}': "Place.x: expected a finite number",
    '{"components": {"Place": {"x": 1e300}}}': "Place.x: expected a finite number",
    '{"components": {"Place": {"z": 1}}}': 'Place has no field "z"',
    '{"Place": {}}': 'goes inside "components"',
    '{"orrery": 1, "entities": [{}]}': "line 1: entities: this is the header",
    '{"id": 7}\n{"id": 7}': "line 2: id: 7 clashes with an id on line 1",
    '{"id": 1000000000}': "line 1: id: 1000000000 leaves",
    '{}\n{"components": {"ChildOf": 2}}': "line 2: components.ChildOf: no entity has the id 2",
    '{"components": {"Target": {"who": "$b"}}}': 'no entity has the id "$b"',
    '{"name": "a"}\n{"name": "a"}': "line 2: ",
    '{"prefab": "Chets"}': 'line 1: prefab: unknown prefab "Chets" (did you mean "Chest"?)',
    '{}\n{"id": 2\n{"id": 3}': "line 3: not JSON",
    '{"id": 2, "id": 3}': "duplicate",
    "[{},\n{}": "line 1: the array that begins here never ends",
    "id,x\n": "line 1: expected an entity",
    '{"a":' * 10_000: "line 1: not JSON",
    "": "empty",
}  # fmt: skip


def test_a_mistake_is_named_by_its_line_and_field_and_nothing_is_written():
    for scene, expected in MISTAKES.items():
        Path("bad.json").write_bytes(scene.encode())
        said = complaint(1, "import", "bad.json", "--save", "bad.orr", "--game", "game.lua")
        assert said.startswith("orrery: bad.json: ") and expected in said
    assert not list(Path().glob("bad.orr*"))
    Path("scene.json").write_text(LINES)
    assert "--game" in complaint(1, "import", "scene.json", "--save", "bad.orr")


def test_a_long_import_from_a_pipe_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    command = [PROGRAMS / "orrery", "import", "-", "--save", "big.orr"]
    done = subprocess.run(command, input=b"{}\n" * 600_000, stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    assert b"600000 entities" in done.stdout and b"importing: " in os.read(screen, 1 << 16)
    os.close(screen)
