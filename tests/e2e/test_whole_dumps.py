"""A dump holds all of a world, and an import of it makes the same one."""

import json
from pathlib import Path

import pytest

from harness.games import compile_module
from harness.programs import complaint, dump, orrery, run, simulate

GAME = """
local game = require "orrery"
local Position = game.component("Position", { x = "f32", y = "f32" },
                                { spatial = true, history = 4 })
local Gold = game.component("Gold", { coins = "u32" })
local Heat = game.component("Heat", { degrees = { "i32", default = 7 } },
                            { merge = "sum", merge_stored = true })
local Likes = game.relation("Likes", { much = "i8" })
game.component("Stun", {}, { counted = true })
local Wave = game.signal("Wave", { size = "u32", cry = "string" })
game.prefab("tank", {
  components = { Position = {}, Heat = {} },
  children = { { name = "turret", components = { Heat = {} } } },
})
game.layer("siege", { set_up = function(world) world:spawn("tank", { Stun = {} }) end })

game.on(Wave, function(world, args)
  world:spawn("tank", { Position = { x = math.random(100), y = args.size } })
  world:after(3, Wave, { size = args.size + 1, cry = "onward" })
end)
game.on_start(function(world)
  world:open_layer("siege")
  world:after(2, Wave, { size = 1 })
  world:after(1e6, Wave, { size = 1000, cry = "at last" })
  world:disable(world:spawn { Heat = {} })
end)
game.system("churn", "Position, Heat", function(world, entity, position)
  position.x = position.x + math.random()
  world:set(entity, Heat, { degrees = 1 })
  if math.random(20) == 1 and not world:has(entity, Gold) then world:destroy(entity) end
end)
game.on_join(function(world, client)
  client:remember()
  world:list { open = true, max_players = 9, meta = { host = client.id } }
  if world:has(client, Gold) then return end
  local home = world:spawn { Position = {}, Gold = {} }
  world:set(client, Gold, { coins = 500 })
  world:relate(home, Likes, client, { much = 3 })
  client:view(home, 1000)
  client:hide(world:spawn { Gold = {} })
  world:always_visible(home)
end)
game.command("gold", {}, function(world, client) return world:get(client, Gold).coins end)
"""
OPAQUE = """
#include <orrery/module.h>
#include <string.h>

static size_t encode(const void *value, void *bytes, size_t capacity, void *context) {
    memcpy(bytes, value, capacity < 3 ? 0 : 3);
    return 3;
}

static bool decode(void *value, const void *bytes, size_t size, void *context) {
    return size == 3 && memcpy(value, bytes, size);
}

static void start(orr_call *call) {
    orr_set_singleton(call->world, orr_find_component(call->world, "Brain"), "abc");
}

static void declare(orr_sim *sim) {
    orr_define(orr_sim_world(sim), &(orr_component_desc){
        "Brain", .size = 3, .callbacks = {.encode = encode, .decode = decode}});
    orr_set_callbacks(sim, &(orr_callbacks){.on_start = start});
}

static const orr_game brain = {"brain", "1", declare};
ORR_MODULE(brain);
"""
WITH_GAME = "--game", "game.lua"


@pytest.fixture
def saved(serve):
    """Has a player who has left, and one who is still there."""
    Path("game.lua").write_text(GAME)
    server = serve("game.lua", "--paused", "--save", "world.orr")
    admin = server.admin()
    server.join_paused(admin, guest="ada's secret").send({"t": "bye"})
    server.join_paused(admin, guest="bob's secret")
    admin.step(25)
    admin.control("save")
    server.kill()
    return dump("world.orr")


def bring_back(header, lines, *flags, exits=(0,)):
    Path("dump.json").write_text("".join(json.dumps(line) + "\n" for line in [header, *lines]))
    return run("orrery", "import", "dump.json", "--save", "back.orr", *flags, exits=exits).stderr


def holding(entities, component):
    return [entity for entity in entities if component in entity["components"]]


def gold_of(server, guest):
    return server.join(guest=guest).result("cmd", name="gold", args={})


@pytest.mark.parametrize("flags", [(), WITH_GAME])
def test_the_same_world_comes_back_and_goes_on_in_the_same_way(saved, flags):
    original = dump("world.orr", *flags)
    kinds = {name for entity in original.header["internal"] for name in entity["components"]}
    assert kinds > {f"orrery.{name}" for name in ("Player", "Timer", "Frame", "View", "Listing")}
    assert bring_back(original.header, original.lines, *flags) == ""
    assert dump("back.orr").header["hash"] == saved.header["hash"]
    go_on = "game.lua", "--ticks", 60, "--from"
    assert simulate(*go_on, "back.orr") == simulate(*go_on, "world.orr")


def test_a_remembered_players_data_can_be_edited(saved, serve):
    ada, _ = holding(saved.header["internal"], "orrery.Player")
    ada["components"]["Gold"]["coins"] = 9
    assert "the dump or its game has changed" in bring_back(saved.header, saved.lines)
    server = serve("game.lua", "--from", "back.orr")
    assert gold_of(server, "ada's secret") == 9 and gold_of(server, "bob's secret") == 500

    unasked = run("orrery", "diff", "world.orr", "back.orr")
    assert unasked.stdout == "" and "--internal lists that" in unasked.stderr
    listed = run("orrery", "diff", "world.orr", "back.orr", "--internal", exits=(1,))
    assert listed.stdout == f"{ada['id']} Gold.coins: 500 -> 9\n"
    assert "9" in orrery("why", "back.orr", "--entity", ada["id"], "--component", "Gold")


def test_lines_that_are_changed_deleted_or_added_win_over_the_layout(saved):
    home, hidden, *others = holding(saved.lines, "Gold")
    saved.lines.remove(hidden)
    del home["components"]["Position"]
    home["disabled"] = True
    for line in saved.lines:
        line.pop("layer", None)
    saved.lines.append({"id": 5000, "components": {"Gold": {"coins": 1}}})
    timer = holding(saved.header["internal"], "orrery.Timer")[0]
    saved.header["internal"].remove(timer)
    saved.header.update(seed=77, rate=10)
    bring_back(saved.header, saved.lines, *WITH_GAME)
    back = dump("back.orr")
    assert back.lines == sorted(saved.lines, key=lambda line: line["id"])
    assert {hidden["id"], timer["id"]} < set(back.header["spent_ids"])
    assert len(holding(back.header["internal"], "orrery.Timer")) == 1
    assert (back.header["seed"], back.header["rate"]) == (77, 10)
    simulate("game.lua", "--from", "back.orr", "--ticks", 5)


def test_a_dump_with_no_layout_imports_and_says_what_it_lacks(saved):
    del saved.header["layout"], saved.header["internal"]
    assert "without its players and their data, timers" in bring_back(saved.header, saved.lines)
    assert len(dump("back.orr").lines) == len(saved.lines)


def test_mistakes_in_the_new_keys_are_named(saved):
    def refusal(**changes):
        header = {key: value for key, value in {**saved.header, **changes}.items() if value}
        return bring_back(header, saved.lines, exits=(1,))

    entries = saved.header["internal"]
    assert "keep both, or remove both" in refusal(layout=None)
    assert "keep both, or remove both" in refusal(internal=None)
    assert "line 1: layout: " in refusal(layout=saved.header["layout"][:400])
    assert "the layout has no 5000" in refusal(internal=[*entries, {"id": 5000}])
    assert "twice" in refusal(internal=entries * 2)
    holding(entries, "orrery.Timer")[0]["components"]["Wave"]["size"] = -1
    text = json.dumps(saved.header, indent=1)
    Path("dump.json").write_text(text + "".join(map(json.dumps, saved.lines)))
    line = text[: text.index('"size": -1')].count("\n") + 1
    said = complaint(1, "import", "dump.json", "--save", "back.orr")
    assert f"line {line}: components.Wave.size: expected u32" in said
    assert not Path("back.orr").exists()


def test_an_opaque_component_is_dumped_as_it_is_saved():
    Path("brain.c").write_text(OPAQUE)
    Path("brain.so").write_bytes(compile_module("brain.c"))
    _, digest = simulate("brain.so", "--ticks", 1, "--save", "world.orr")
    dumped = dump("world.orr", "--game", "brain.so")
    assert dumped.lines == [{"id": 1, "components": {"Brain": {"encoded": "YWJj"}}}]
    bring_back(dumped.header, dumped.lines, "--game", "brain.so")
    assert simulate("brain.so", "--from", "back.orr", "--ticks", 0)[1] == digest


def test_a_header_key_that_is_passed_over_is_named():
    assert 'sede: unknown key (did you mean "seed"?)' in bring_back({"orrery": 1, "sede": 5}, [])
    assert "rate: expected a number" in bring_back({"orrery": 1, "rate": "n/a"}, [], exits=(1,))


def test_a_dump_or_an_export_of_a_folder_says_that_it_has_only_one_world(serve):
    server = serve("blank", "--data", "data", "--create-on-join")
    server.join(world="side")
    server.stop()
    for command in ("dump", "data"), ("export", "data", "--save", "main.orr"):
        assert "has 2 worlds, and this is only main" in run("orrery", *command).stderr
        assert run("orrery", *command, "--world", "main").stderr == ""


def test_import_reads_what_a_query_prints(blank, admin):
    fields = {"big": "u64", "low": "i64", "raw": "bytes", "third": "f32"}
    admin.edit(["define", "Box", fields])
    admin.spawn(Box={"big": 2**53 + 1, "low": -(2**63), "raw": b"\0\xff", "third": 1 / 3})
    original = blank.exact_state(admin)
    printed = run("orreryctl", "query", "Box", "--json", "--url", f"tcp://127.0.0.1:{blank.port}")
    header = {"orrery": 1, "schema": original.header["schema"]}
    bring_back(header, map(json.loads, printed.stdout.splitlines()))
    assert dump("back.orr").lines == original.lines


@pytest.mark.parametrize("flags", [(), WITH_GAME])
def test_what_was_set_aside_comes_back_once_it_is_declared_again(flags):
    def write_game(fields, more=""):
        Path("game.lua").write_text(f"""
            local game = require "orrery"
            game.component("Place", {{ {fields} }})
            {more}""")

    whole = 'x = "f32", y = "f32"', """
        local Likes = game.relation("Likes", { much = "i8" })
        game.component("Purse", { coins = "u32" })
        game.on_start(function(world)
          local owner = world:spawn { Place = { x = 1, y = 2 }, Purse = { coins = 500 } }
          world:relate(owner, Likes, owner, { much = 3 })
        end)"""  # fmt: skip
    write_game(*whole)
    simulate("game.lua", "--ticks", 0, "--save", "whole.orr")
    write_game('x = "f32"')
    _, digest = simulate("game.lua", "--ticks", 0, "--from", "whole.orr", "--save", "less.orr")
    less = dump("less.orr", *flags)
    assert less.lines[1]["components"] == {"Place": {"x": 1}}
    bring_back(less.header, less.lines, *flags)
    assert dump("back.orr").header["hash"] == digest
    write_game(*whole)
    simulate("game.lua", "--ticks", 0, "--from", "back.orr", "--save", "again.orr")
    assert dump("again.orr").lines == dump("whole.orr").lines


@pytest.mark.parametrize("flags", [(), WITH_GAME])
def test_a_parameter_that_nobody_set_goes_on_following_the_game(flags):
    def write_game(default):
        declarations = "".join(f'game.param("{name}", {default})\n' for name in "abc")
        Path("game.lua").write_text('local game = require "orrery"\n' + declarations)

    write_game(1)
    simulate("game.lua", "--ticks", 0, "--set", "a=1", "--save", "world.orr")
    dumped = dump("world.orr")
    dumped.header["params"]["b"] = "5"
    bring_back(dumped.header, dumped.lines, *flags)
    assert dump("back.orr").header["params"] == {"a": "1", "b": "5", "c": "1"}
    write_game(2)
    simulate("game.lua", "--ticks", 0, "--from", "back.orr", "--save", "later.orr")
    assert dump("later.orr").header["params"] == {"a": "1", "b": "5", "c": "2"}
