"""A world that goes from version 1 of its game to version 3. ORRERY_KILLS=50 makes a long test."""

import os
import random
import re
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from harness.cluster import Refusal
from harness.games import ROOT, compile_module
from harness.programs import (
    PROGRAMS,
    complaint,
    dump,
    environment,
    orrery,
    run,
    simulate,
    wait_for,
)

KILL_COUNT = int(os.environ.get("ORRERY_KILLS", 4))
FLAGS = "game.lua", "--data", "data", "--rate", 100, "--create-on-join"
MIGRATE = "migrate", "data", "--game", "game.lua"

RULES = """
local game = require "orrery"
%(declarations)s
game.component("Score", { points = "u32" })
game.component("Steps", { done = "string" })
game.on_start(function(world)
  world:set(game.WORLD, "Steps", {})
  for i = 1, %(crowd)d do world:spawn { Purse = { coins = %(coins)s } } end
end)
game.on_join(function(world, client)
  client:remember()
  if not world:has(client, "Purse") then world:set(client, "Purse", { coins = %(gift)s }) end
end)
game.command("balance", function(world, client) return game.copy(world:get(client, "Purse")) end)
game.command("earn", function(world, client) world:set(client, "Purse", { coins = %(pay)s }) end)
game.command("score", function(world)
  local score = world:get(game.WORLD, "Score")
  world:set(game.WORLD, "Score", { points = (score and score.points or 0) + 1 })
end)
"""
FIRST = {
    "declarations": """
game.component("Purse", { coins = "u32" })
game.component("Bag", { json = "string" })""",
    "coins": "100 + i",
    "gift": "250",
    "pay": 'world:get(client, "Purse").coins + 100',
}
SECOND = """
game.struct("Coins", { gold = "u32", silver = "u32" })
game.component("Purse", { coins = "Coins" })
local function note(world, step)
  world:set(game.WORLD, "Steps", { done = world:get(game.WORLD, "Steps").done .. step })
end
game.migration(2, function(world, old)
  print("migrating")
  for entity in old:entities("Purse") do
    local coins = old:get(entity, "Purse").coins
    world:set(entity, "Purse", { coins = { gold = coins // 100, silver = coins % 100 } })
  end
  note(world, "2")
end)
"""
THIRD = """
game.enum("Item", { "wood", "stone" })
game.struct("Stack", { item = "Item", count = "u16" })
game.component("Bag", { stacks = "Stack[]" })
game.migration(3, function(world, old)
  for entity in old:entities("Bag") do
    local stacks = {}
    for item, count in old:get(entity, "Bag").json:gmatch('"(%a+)": *(%d+)') do
      stacks[#stacks + 1] = { item = item, count = tonumber(count) }
    end
    world:set(entity, "Bag", { stacks = stacks })
  end
  for entity in old:entities("Purse") do
    local coins = old:get(entity, "Purse").coins
    world:set(entity, "Purse", { coins = { gold = coins.gold * 2, silver = coins.silver } })
  end
  if old:has(game.WORLD, "Score") then
    world:set(game.WORLD, "Score", { points = old:get(game.WORLD, "Score").points * 10 })
  end
  note(world, "3") -- the last line
end)
"""
LATER = {
    "coins": "{ gold = i }",
    "gift": "{ gold = 1 }",
    "pay": '{ gold = world:get(client, "Purse").coins.gold + 1 }',
}
MODULE = """
#include <orrery/module.h>

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *fields = ORR_FIELDS({"gold", "u32"}, {"silver", "u32"});
    orr_define_struct(world, &(orr_struct_desc){.name = "Coins", .fields = fields});
    orr_define(world, &(orr_component_desc){"Purse", ORR_FIELDS({"coins", "Coins"})});
    declare_migrations(sim);
}

static const orr_game game = {.name = "shop", .declare = declare};
ORR_MODULE(game);
"""
BAG = {"json": '{"wood": 3, "stone": 12}'}
STACKS = {"stacks": [{"item": "wood", "count": 3}, {"item": "stone", "count": 12}]}


def write_game(version, crowd=2, change=("", "")):
    declarations = SECOND + (THIRD if version == 3 else 'game.component("Bag", {json = "string"})')
    parts = FIRST if version == 1 else {**LATER, "declarations": declarations}
    source = RULES % {**parts, "crowd": crowd}
    assert change[0] in source
    Path("game.lua").write_text(source.replace(*change))


def write_broken_game():
    """Returns the place that its error must name."""
    write_game(3, change=('note(world, "3")', 'error("no luck")'))
    lines = Path("game.lua").read_text().splitlines()
    (number,) = (number for number, line in enumerate(lines, 1) if "no luck" in line)
    return f"game.lua:{number}: migration 3: no luck"


def stored_files():
    return {path: path.read_bytes() for path in Path("data").rglob("*") if path.is_file()}


def state(*source):
    """The components of each entity."""
    return {line["id"]: line["components"] for line in dump(*source).lines}


def steps_of(admin):
    return admin.query("Steps")[1]["Steps"]["done"]


def balance(player):
    return player.result("cmd", name="balance", args={})["coins"]


def assert_migrated(entities, crowd=2):
    purses = [held["Purse"]["coins"] for _, held in sorted(entities.items()) if "Purse" in held]
    totals = range(101, 101 + crowd)
    assert purses == [{"gold": total // 100 * 2, "silver": total % 100} for total in totals]
    assert entities[1]["Steps"] == {"done": "23"}


def refusal(*flags):
    before = stored_files()
    said = complaint(1, "serve", *FLAGS, *flags, "--listen", "127.0.0.1:0")
    assert stored_files() == before
    return said


@pytest.fixture
def first(serve):
    """A server of version 1, with a disabled chest, and a player who is only remembered."""
    write_game(1)
    server = serve(*FLAGS, "--unload-after", 0)
    admin = server.admin()
    server.chest = admin.spawn(Bag=BAG)
    admin.edit(["disable", server.chest])
    player = server.join(guest="a" * 32)
    player.send({"t": "bye"})
    wait_for(lambda: admin.control("status")["players"] == 0)
    return server


def unload_a_world(server, name):
    server.join(world=name).send({"t": "bye"})
    wait_for(Path("data", name, "unloaded").exists)


@pytest.mark.parametrize("versions", [[3], [2, 3], [3, 3]], ids=str)
@pytest.mark.parametrize("way", ["restart", "reload", "tool"])
def test_every_way_to_version_3_gives_the_same_world(serve, first, way, versions):
    server = first
    for version in versions:
        write_game(version)
        if way == "reload":
            server.admin().control("reload")
            continue
        server.stop()
        if way == "tool":
            orrery(*MIGRATE)
        server = serve(*FLAGS)
        assert way == "restart" or "migrating" not in server.log()
    assert balance(server.join(guest="a" * 32)) == {"gold": 4, "silver": 50}
    server.stop()
    entities = state("data")
    assert_migrated(entities)
    assert entities[first.chest] == {"Bag": STACKS}
    assert "match every recorded hash" in orrery("verify", "data", "--game", "game.lua")
    kept = min(Path("data/main").glob("before-*"))
    write_game(1)
    assert state(kept, "--game", "game.lua")[first.chest] == {"Bag": BAG}


def test_a_reload_keeps_its_clients_and_migrates_an_unloaded_world_when_it_is_joined(first):
    unload_a_world(first, "cellar")
    admin, player = first.admin(), first.join()
    write_game(3)
    changes = admin.control("reload")["changes"]
    assert "world main: migration 3 changes Purse, Bag, Steps" in changes
    assert balance(player) == {"gold": 4, "silver": 50}
    assert steps_of(first.admin(world="cellar")) == "23"
    assert steps_of(first.admin(world="main")) == "23"


def test_a_new_or_reset_world_starts_at_the_highest_version(serve):
    write_game(3)
    server = serve(*FLAGS)
    server.admin().control("reset")
    server.stop()
    server = serve(*FLAGS)
    assert steps_of(server.admin()) == "" and "migrating" not in server.log()


def test_setting_a_parameter_declares_the_game_anew_and_repeats_no_migration(first):
    write_game(3, change=("game.on_start", 'game.param("size", 1) game.on_start'))
    admin = first.admin()
    admin.control("reload")
    admin.control("set", params={"size": 2})
    assert steps_of(admin) == "23"


def test_a_migration_that_fails_names_its_line_and_changes_nothing(first):
    admin = first.admin()
    place = write_broken_game()
    admin.refusal("control", place, do="reload")
    assert steps_of(admin) == "" and balance(first.join()) == 250
    unload_a_world(first, "cellar")
    first.stop()
    assert place in refusal()
    before = stored_files()
    for flags in [], ["--dry-run"]:
        done = run("orrery", *MIGRATE, *flags, exits=(1,))
        assert done.stdout.count(place) == 2 and "nothing was changed" in done.stderr
    assert stored_files() == before


@pytest.mark.parametrize(
    "body, reason",
    [
        ("while true do end", "migration 2: it ran out of time"),
        ("old.get(1, 'Purse')", "is called with a colon"),
        ("old:gett(1, 'Purse')", 'did you mean "get"'),
        ("old:get(2, 'Purse', 3)", 'the old "Purse" is not a relation'),
        ("old:targets(2, 'Purse')", 'the old "Purse" is not a relation'),
        ("old:get(2, 'ChildOf')", "so it needs a target"),
        ("world:sync()", "transaction"),
        ("kept = old", "only in the migration's own function"),
    ],
)
def test_a_misuse_refuses_the_reload(first, body, reason):
    source = """
    local kept
    game.budget { seconds = 0.02 }
    game.migration(2, function(world, old) %s end)
    game.on_restore(function() kept:has(1, "Purse") end)
    """
    Path("game.lua").write_text(Path("game.lua").read_text() + source % body)
    first.admin().refusal("control", reason, do="reload")


def test_the_manuals_examples_work_in_lua_and_in_c():
    page = (ROOT / "docs/migrations.md").read_text()
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", page, re.S | re.M))
    write_game(1)
    simulate(Path("game.lua").rename("shop.lua"), "--ticks", 1, "--save", "first.orr")
    Path("shop.lua").write_text(blocks["lua"])
    Path("game.c").write_text(blocks["c"] + MODULE)
    Path("game.so").write_bytes(compile_module("game.c"))
    for game in "shop.lua", "./game.so":
        simulate(game, "--from", "first.orr", "--ticks", 1, "--save", "second.orr")
        assert state("second.orr")[3] == {"Purse": {"coins": {"gold": 1, "silver": 2}}}


def test_the_tool_writes_no_world_unless_all_can_be_migrated(first):
    first.join(world="zoo")
    first.admin(world="zoo").spawn(Bag={"json": '{"wod": 1}'})
    first.stop()
    write_game(3)
    before = stored_files()
    said = run("orrery", *MIGRATE, exits=(1,)).stdout
    assert "main: goes from version 1 to 3" in said and 'did you mean "wood"' in said
    assert stored_files() == before
    assert "1 of 1 worlds were migrated" in orrery(*MIGRATE, "--world", "main")


@pytest.mark.parametrize("version", [1, 2])
def test_older_code_refuses_a_newer_world(serve, version):
    write_game(3)
    server = serve(*FLAGS)
    write_game(version)
    reason = f"the world is at version 3, and this game only at {version}"
    server.admin().refusal("control", reason, do="reload", lossy=True)
    server.stop()
    assert reason in refusal() and reason in refusal("--lossy", "--accept-changes")


def test_a_value_that_no_migration_converts_is_lost_only_on_request(serve, first):
    first.stop()
    write_game(2, change=('old:entities("Purse")', 'world:select("Purse")'))
    said = refusal()
    assert 'field "coins" was u32 and is now Coins, and no migration converts' in said
    server = serve(*FLAGS, "--lossy")
    assert "(1 not converted, and lost)" in server.log()
    assert balance(server.join(guest="a" * 32)) == {"gold": 0, "silver": 0}


def test_a_value_that_no_longer_fits_inside_a_struct_is_put_down_to_the_struct():
    source = """local game = require "orrery"
        game.struct("Stack", { count = "%s" })
        game.component("Heap", { stacks = "Stack[]" })
        game.on_start(function(world) world:spawn { Heap = { stacks = { { count = 300 } } } } end)
    """
    Path("heap.lua").write_text(source % "u16")
    orrery("run", "heap.lua", "--ticks", "1", "--save", "heap.orr")
    Path("heap.lua").write_text(source % "u8" + "game.migration(2, function() end)")
    said = complaint(1, "run", "heap.lua", "--ticks", "1", "--from", "heap.orr")
    assert '"stacks" has values that no longer fit, as a struct in Stack[] has changed' in said


def test_a_dry_run_tells_all_and_writes_nothing(first):
    unload_a_world(first, "cellar")
    first.join().result("cmd", name="earn", args={})
    write_game(3, change=('has(game.WORLD, "Score")', 'has(game.WORLD, "Scor")'))
    assert "as of its last snapshot" in orrery(*MIGRATE, "--dry-run")
    assert "another server is using this folder" in complaint(1, *MIGRATE)
    first.stop()
    before = stored_files()
    lines = orrery(*MIGRATE, "--dry-run").splitlines()
    assert stored_files() == before
    assert lines[-1] == "2 of 2 worlds would be migrated; nothing was changed"
    assert {
        "cellar: goes from version 1 to 3",
        "cellar: migration 2 changes Purse, Steps",
        'main: "Purse": field "coins" was u32 and is now Coins',
        'main: migration 3 asks for "Scor", which this world does not have (did you mean "Score"?)',
    } <= set(lines)


def test_the_tool_keeps_sessions_a_pause_and_an_unloaded_world(serve, first):
    unload_a_world(first, "cellar")
    player, admin = first.join(), first.admin()
    admin.control("pause")
    admin.control("save")
    first.kill()
    write_game(3)
    assert "2 of 2 worlds were migrated" in orrery(*MIGRATE)
    assert "0 of 2 worlds were migrated" in orrery(*MIGRATE)
    assert Path("data/cellar/unloaded").exists()
    assert_migrated(state("data", "--world", "cellar"))
    server = serve(*FLAGS)
    assert server.admin().control("status")["paused"]
    resumed = server.greet(resume=player.welcome["session"])
    assert resumed.welcome["client"] == player.welcome["client"]


def test_the_tool_says_what_is_wrong_with_its_arguments():
    write_game(3)
    assert "needs --game" in complaint(2, "migrate", "data")
    assert "data is not a data folder" in complaint(1, *MIGRATE)
    Path("data").mkdir()
    assert "no world is stored there" in complaint(1, *MIGRATE, "--dry-run")
    assert 'there is no world "zoo"' in complaint(1, *MIGRATE, "--world", "zoo")


def test_a_file_is_migrated_as_it_is_loaded():
    write_game(1)
    simulate("game.lua", "--ticks", 3, "--save", "first.orr")
    write_game(3)
    simulate("game.lua", "--from", "first.orr", "--ticks", 2, "--save", "third.orr")
    assert_migrated(state("third.orr"))


def test_the_version_outlasts_a_dump_and_an_import():
    Path("game.lua").write_text('require "orrery".migration(2, function() error "ran" end)')
    ending = simulate("game.lua", "--ticks", 2, "--save", "second.orr")
    Path("second.jsonl").write_text(orrery("dump", "second.orr"))
    orrery("import", "second.jsonl", "--game", "game.lua", "--save", "imported.orr")
    assert simulate("game.lua", "--from", "imported.orr", "--ticks", 0) == ending


def test_a_scene_that_is_imported_with_a_game_is_at_its_version():
    write_game(3)
    Path("scene.jsonl").write_text('{"components": {"Purse": {"coins": {"gold": 7}}}}\n')
    orrery("import", "scene.jsonl", "--game", "game.lua", "--save", "scene.orr")
    assert "migrating" not in orrery("run", "game.lua", "--from", "scene.orr", "--ticks", 1)


def test_a_recording_across_a_migration_replays_and_each_version_verifies_its_part(serve, replay):
    write_game(1)
    server = serve("game.lua", "--paused", "--record", "run.replay")
    admin = server.admin()
    admin.step(3)
    write_game(3)
    admin.control("reload")
    admin.step(3)
    server.stop()
    assert "ticks 3 to 6 match" in orrery("verify", "run.replay", "--game", "game.lua")
    assert_migrated(state("run.replay", "--tick", 5, "--game", "game.lua"))
    write_game(1)
    assert "ticks 0 to 3 match" in orrery("verify", "run.replay", "--game", "game.lua")
    viewer = replay("run.replay", "--paused").admin()
    viewer.step(6)
    assert viewer.catch_up().entities[1]["Steps"] == {"done": "23"}


def crash_after(serve, command):
    """Leaves the command in the journal's ticks, and the player in its snapshot."""
    write_game(1)
    server = serve(*FLAGS)
    player = server.join(guest="a" * 32)
    server.admin().control("save")
    player.result("cmd", name=command, args={})
    server.kill()


def test_after_a_crash_the_last_ticks_run_before_the_migration(serve):
    crash_after(serve, "score")
    write_game(3)
    admin = serve(*FLAGS).admin()
    assert admin.query("Score")[1]["Score"] == {"points": 10} and steps_of(admin) == "23"


def test_after_a_crash_ticks_that_need_the_new_data_run_after_the_migration(serve):
    system = """
    local game = require "orrery"
    game.component("Place", { x = "i32" })
    game.component(%s, { by = "i32" })
    game.on_start(function(world) world:spawn { Place = {}, [%s] = { by = 2 } } end)
    game.system("move", "Place, const " .. %s, function(_, _, at, pace) at.x = at.x + pace.by end)
    """
    Path("game.lua").write_text(system % (('"Speed"',) * 3))
    server = serve(*FLAGS, "--paused")
    server.admin().step(5)
    server.kill()
    migration = """game.migration(2, function(world, old)
      for e in old:entities("Speed") do world:set(e, "Pace", old:get(e, "Speed")) end
    end)"""
    Path("game.lua").write_text(system % (('"Pace"',) * 3) + migration)
    (moved,) = serve(*FLAGS, "--paused").admin().query("Place, Pace").values()
    assert moved == {"Place": {"x": 10}, "Pace": {"by": 2}}


@pytest.mark.parametrize("remedy, gold", [("clean stop", 6), ("--accept-changes", 5)])
def test_after_a_crash_ticks_that_changed_the_old_data_are_never_dropped(serve, remedy, gold):
    crash_after(serve, "earn")
    write_game(3)
    said = refusal()
    assert "Purse.coins" in said and "stop it cleanly" in said
    assert "FAILS" in run("orrery", *MIGRATE, "--dry-run", exits=(1,)).stdout
    if remedy == "clean stop":
        write_game(1)
        serve(*FLAGS).stop()
        write_game(3)
    server = serve(*FLAGS, *([remedy] if remedy.startswith("--") else []))
    assert balance(server.join(guest="a" * 32))["gold"] == gold
    assert steps_of(server.admin()) == "23"


@pytest.mark.parametrize("way", ["restart", "reload", "tool"])
def test_each_step_runs_once_whenever_the_process_is_killed(serve, way):
    crowd, chance = 2000, random.Random(way)
    write_game(1, crowd)
    server = serve(*FLAGS)
    server.join(world="cellar")
    server.stop()
    shutil.move("data", "first")

    def begin():
        """Returns a process that is in its first migration."""
        shutil.rmtree("data", ignore_errors=True)
        shutil.copytree("first", "data")
        write_game(1 if way == "reload" else 3, crowd)
        arguments = MIGRATE if way == "tool" else ("serve", *FLAGS, "--listen", "127.0.0.1:0")
        process = subprocess.Popen(
            [PROGRAMS / "orrery", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=environment(None),
        )
        if way == "reload":
            next(line for line in process.stdout if "listening" in line)
            write_game(3, crowd)
            process.send_signal(signal.SIGHUP)
        next(line for line in process.stdout if "migrating" in line)
        return process

    def newest(world):
        return max(Path("data", world).glob("*.journal"))

    def is_stored(world):
        return b"orrery.Version" in newest(world).read_bytes()

    with begin() as process:
        start = time.monotonic()
        wait_for(lambda: is_stored("main") and is_stored("cellar"))
        whole_s = time.monotonic() - start
        process.kill()
    for index in range(KILL_COUNT):
        with begin() as process:
            time.sleep(whole_s * 1.2 * (index + chance.random()) / KILL_COUNT)
            process.kill()
        serve(*FLAGS).stop()
        for world in "main", "cellar":
            assert_migrated(state("data", "--world", world), crowd)


def test_a_kill_during_a_reload_finds_every_world_with_a_snapshot(serve, first):
    for world in "main", "cellar":
        first.join(world=world, guest="b" * 32).result("cmd", name="earn", args={})
    write_game(3, change=('print("migrating")', 'print("migrating") while true do end'))
    first.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "migrating" in first.log())
    first.kill()
    write_game(3)
    server = serve(*FLAGS)
    for world in "main", "cellar":
        assert balance(server.join(world=world, guest="b" * 32)) == {"gold": 6, "silver": 50}


def sends_a_new_world_to(cluster, node):
    """Only its redirect shows what this node knows, since a welcome may come from another."""
    client = node.connect()
    client.send({"t": "hello", "v": 1, "world": f"probe{len(node.links)}"})
    answer = client.receive()
    client.link.close()
    return answer["t"] == "redirect" and cluster.node_at(answer["url"])


def test_a_world_that_the_newest_nodes_cannot_load_goes_on_with_an_older_one(start_cluster):
    write_game(1)
    cluster = start_cluster("game.lua", "--create-on-join", "--unload-after", 0)
    player = cluster.join(guest="a" * 32)
    (spare,) = set(cluster.nodes) - {player.node}
    write_game(3)
    new = cluster.add()
    wait_for(lambda: sends_a_new_world_to(cluster, spare) == new)
    player.result("cmd", name="earn", args={})
    cluster.kill(player.node)
    wait_for(lambda: "stop it cleanly" in new.log())

    def is_back():
        with suppress(Refusal):
            return cluster.admin(spare).node == spare

    wait_for(is_back)
    spare.stop()
    assert balance(cluster.join(guest="a" * 32)) == {"gold": 6, "silver": 50}


def test_a_cluster_gives_worlds_to_its_newest_nodes_which_migrate_them(start_cluster):
    write_game(1)
    cluster = start_cluster("game.lua", "--create-on-join", "--unload-after", 0, nodes=2)
    names = [f"room{number}" for number in range(2)]
    visitors = [cluster.join(world=name, guest="a" * 32) for name in names]
    for visitor in visitors:
        visitor.send({"t": "bye"})
    for name, visitor in zip(names, visitors):  # The news also lacks a world that is too new.
        wait_for(lambda: f"world {name}: unloaded" in visitor.node.log())
    wait_for(lambda: set(cluster.worlds()) == {"main"})
    write_game(3)
    tried = orrery("migrate", cluster.nats.url, "--game", "game.lua", "--dry-run")
    assert "main: goes from version 1 to 3" in tried
    old, new = cluster.nodes, cluster.add()
    wait_for(lambda: sends_a_new_world_to(cluster, old[0]) == new)
    for name in names:  # For the second, an old node has less load.
        player = cluster.join(old[0], world=name, guest="a" * 32)
        assert player.node == new and balance(player) == {"gold": 4, "silver": 50}
        wait_for(lambda: name in cluster.worlds(old[0]))
    cluster.worlds()["main"].stop()
    admin = cluster.admin()
    assert admin.node == new and steps_of(admin) == "23"


def test_a_cluster_keeps_a_world_whose_migration_fails_or_whose_node_is_too_old(start_cluster):
    write_game(1)
    cluster = start_cluster("game.lua", nodes=1)

    def replace_node():
        (old,) = cluster.nodes
        old.stop()
        return cluster.add()

    cluster.admin()
    place = write_broken_game()
    replace_node()
    with pytest.raises(Refusal, match=place):
        cluster.admin()
    write_game(3)
    replace_node()
    assert steps_of(cluster.admin()) == "23"
    write_game(2)
    replace_node()
    with pytest.raises(Refusal, match="the world is at version 3"):
        cluster.admin()
    write_game(3)
    replace_node()
    assert steps_of(cluster.admin()) == "23"
