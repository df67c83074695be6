"""The control `set`, which changes a parameter of a live world."""

from pathlib import Path

import pytest

from harness import ADMIN_TOKEN
from harness.programs import orrery

GAME = """
local game = require "orrery"
local wage = game.param("wage", 5, { min = 0, max = 100 })
local motto = game.param("motto", "none")
local narrow = game.param("narrow", false)
game.component("Purse", { coins = narrow and "u8" or "u32" })
game.on_restore(function() assert(wage ~= 13, "unlucky") end)
game.command("earn", {}, function(world, player)
    local coins = (world:get(player, "Purse") or { coins = 0 }).coins + wage
    world:set(player, "Purse", { coins = coins })
    return { coins = coins, motto = motto }
end)
"""


@pytest.fixture
def shop(serve):
    Path("game.lua").write_text(GAME)
    return lambda *flags: serve("game.lua", "--rate", 200, *flags)


def earn(player):
    return player.result("cmd", name="earn")


def test_the_state_and_the_other_parameters_stay(shop):
    server = shop("--set", "motto=thrift")
    player, admin = server.join(), server.admin()
    assert earn(player)["coins"] == 5
    assert admin.control("set", params={"wage": 40}) == {"changes": []}
    assert earn(player) == {"coins": 45, "motto": "thrift"}


@pytest.mark.parametrize(
    "params, code, cause",
    [
        ({"wagee": 1}, "bad_args", 'did you mean "wage"'),
        ({"wage": 101}, "bad_args", "from 0 to 100"),
        ({"wage": 7, "motto": ["a"]}, "bad_args", '"motto" must be a number'),
        ({"motto": "a\0b"}, "bad_args", "NUL"),
        ({}, "bad_args", "at least one"),
        (7, "bad_args", "must be a map"),
        ({"wage": 13}, "rejected", "unlucky"),
    ],
)
def test_a_refusal_changes_nothing(shop, params, code, cause):
    server = shop()
    assert server.admin().refusal("control", cause, do="set", params=params) == code
    assert earn(server.join()) == {"coins": 5, "motto": "none"}


def test_only_an_admin_may(shop):
    assert shop().join().refusal("control", do="set", params={"wage": 100}) == "forbidden"


def test_data_that_would_not_fit_needs_lossy(shop):
    admin = shop().admin()
    admin.spawn(Purse={"coins": 1000})
    assert admin.refusal("control", "lossy", do="set", params={"narrow": True}) == "bad_args"
    (change,) = admin.control("set", params={"narrow": True}, lossy=True)["changes"]
    assert "coins" in change


def test_what_was_acked_outlasts_a_crash_and_runs_once(shop):
    server = shop("--data", "data")
    player, admin = server.join(), server.admin()
    earn(player)
    ack = admin.ack("control", do="set", params={"wage": 40})
    server.kill()
    server = shop("--data", "data")
    assert earn(server.join(resume=player.welcome["session"]))["coins"] == 45
    back = server.join(resume=admin.welcome["session"], token=ADMIN_TOKEN)
    back.send({"t": "control", "seq": 1, "do": "set", "params": {"wage": 40}})
    assert back.await_ack(1) == ack


def test_a_recording_with_commands_in_flight_verifies(shop):
    server = shop("--record", "run.orr")
    player, admin = server.join(), server.admin()
    for wage in range(1, 6):
        player.post("cmd", name="earn")
        admin.control("set", params={"wage": wage})
        before = earn(player)["coins"]
        assert earn(player)["coins"] == before + wage
    server.stop()
    orrery("verify", "run.orr", "--game", "game.lua")
