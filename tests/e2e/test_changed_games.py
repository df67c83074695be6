"""A data folder under a game that has changed since the server was killed."""

from pathlib import Path

import pytest

from harness.programs import complaint, wait_for

GAME = """
local game = require "orrery"
game.component("Purse", {%(fields)s})
game.on_join(function(world, client)
  client.avatar = world:spawn { Purse = {} }
  client:own(client.avatar)
end)
game.command("earn", { n = "u32" }, function(world, client, args)
  local coins = world:get(client.avatar, "Purse").coins + args.n * %(pay)d
  world:set(client.avatar, "Purse", { coins = coins })
end)
"""
FLAGS = "game.lua", "--data", "data", "--rate", 100


def write_game(fields='coins = "u32", gems = "u32"', pay=1):
    Path("game.lua").write_text(GAME % {"fields": fields, "pay": pay})


def stored_files():
    return {path: path.read_bytes() for path in Path("data").rglob("*.journal")}


@pytest.fixture
def purses(serve):
    """All of it is in the journal's ticks, and none in a snapshot."""
    write_game()
    server = serve(*FLAGS)
    player, admin = server.join(), server.admin()
    player.result("cmd", name="earn", args={"n": 5})
    admin.bad_edit(["set", player.avatar, "Purse", {"coins": 1, "nonsense": 1}])
    chest = admin.spawn(Purse={"coins": 300, "gems": 2})
    server.kill()
    return player.avatar, chest


def refusal():
    before = stored_files()
    said = complaint(1, "serve", *FLAGS, "--listen", "127.0.0.1:0")
    assert stored_files() == before
    return said


@pytest.mark.parametrize(
    "fields, chest",
    [
        ('coins = "u32", gems = "u32", age = "u8"', {"coins": 300, "gems": 2, "age": 0}),
        ('coins = "u32"', {"coins": 300}),
        ('coins = "f64", gems = "i8"', {"coins": 300.0, "gems": 2}),
        ('coins = "u32", a_gem = { "u32", was = "gems" }', {"coins": 300, "a_gem": 2}),
    ],
    ids=["added", "dropped", "retyped", "renamed and reordered"],
)
def test_changed_fields_start_with_their_data(serve, purses, fields, chest):
    old_files = set(stored_files().values())
    write_game(fields)
    entities = serve(*FLAGS).admin().entities
    assert entities[purses[0]]["Purse"]["coins"] == 5
    assert entities[purses[1]]["Purse"] == chest
    assert {path.read_bytes() for path in Path("data/main").glob("before-*/*")} == old_files


def test_a_value_in_a_tick_that_does_not_fit_is_refused_by_name(purses):
    write_game('coins = "u8", gems = "u32"')
    assert "Purse.coins" in refusal()


def test_a_value_in_a_snapshot_that_does_not_fit_is_refused_by_name(serve, purses):
    serve(*FLAGS).stop()
    write_game('coins = "u8", gems = "u32"')
    said = refusal()
    assert '"Purse": field "coins"' in said and "--lossy" in said
    assert serve(*FLAGS, "--lossy").admin().entities[purses[1]]["Purse"]["gems"] == 2


def test_changed_rules_are_refused_until_they_are_accepted(serve, purses):
    write_game(pay=2)
    said = refusal()
    assert "differs from the recording" in said and "--accept-changes" in said
    server = serve(*FLAGS, "--accept-changes")
    assert server.admin().entities[purses[0]]["Purse"]["coins"] == 10
    assert "kept in data/main/before-" in server.log()
    server.kill()
    assert serve(*FLAGS).admin().entities[purses[0]]["Purse"]["coins"] == 10


def test_changed_rules_need_no_flag_after_a_clean_stop_or_a_reload(serve, purses):
    serve(*FLAGS).stop()
    write_game(pay=2)
    server = serve(*FLAGS)
    player = server.join()
    player.result("cmd", name="earn", args={"n": 1})
    write_game(pay=3)
    server.admin().control("reload")
    player.result("cmd", name="earn", args={"n": 1})
    server.kill()
    entities = serve(*FLAGS).admin().entities
    assert [entities[key]["Purse"]["coins"] for key in (purses[0], player.avatar)] == [5, 5]


def test_an_unloaded_world_that_no_longer_fits_welcomes_no_one(serve):
    write_game()
    server = serve(*FLAGS, "--unload-after", 0)
    server.admin().control("create", world="side")
    admin = server.admin(world="side")
    admin.spawn(Purse={"coins": 300})
    admin.send({"t": "bye"})
    wait_for(Path("data/side/unloaded").exists)
    server.stop()
    write_game(fields='coins = "u8", gems = "u32"')
    server = serve(*FLAGS)
    assert {server.turn_away(world="side") for _ in range(20)} == {"rejected"}
    assert "world side failed to start" in server.log()
