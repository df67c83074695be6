"""Who gets an event about an entity, and what hiding one does to a stream, on the real server."""

from pathlib import Path

import pytest
from harness.client import REPLICAS

pytestmark = pytest.mark.parametrize("encoding", REPLICAS)

GAME = """
local game = require "orrery"
local Position = game.component("Position", { x = "f32", y = "f32" }, { spatial = true })
local Fuse = game.component("Fuse")
local Bang = game.event("Bang", { x = "f32" })

game.on_start(function(world) world:spawn_many(3000, { Position = { x = 500 } }) end)

game.on_join({ x = "f32" }, function(world, player, args)
  if args.x > 0 then player:view_box(args.x - 5, -5, args.x + 5, 5) end
end)

game.command("flash", { x = "f32" }, function(world, player, args)
  local shot = world:spawn { Position = { x = args.x } }
  world:emit(Bang, args, { about = shot })
  world:destroy(shot)
end)

game.command("throw", { x = "f32", secret = "bool" }, function(world, player, args)
  player:hide(world:spawn { Position = { x = args.x }, Fuse = {} }, args.secret)
end)

game.command("hide", { on = "bool" }, function(world, player, args)
  player:hide(world:select("Position")[1], args.on)
end)

game.system("burst", function(world)
  for shot in world:select("Fuse") do
    world:emit(Bang, { x = world:get(shot, Position).x }, { about = shot })
    world:destroy(shot)
  end
end)
"""


@pytest.fixture
def server(serve):
    Path("game.lua").write_text(GAME)
    return serve("game.lua", "--send-rate", 10)


def heard(player):
    player.catch_up()
    return [args["x"] for delta in player.all_of("delta") for _, args in delta.get("events", [])]


def test_a_shot_that_no_delta_shows_is_heard_by_those_who_saw_its_place(server, encoding):
    left, right, viewless = (server.join(encoding=encoding, args={"x": x}) for x in (10, 90, 0))
    viewless.result("cmd", name="flash", args={"x": 11})
    viewless.result("cmd", name="throw", args={"x": 91})
    viewless.result("cmd", name="throw", args={"x": 12, "secret": True})
    assert [heard(player) for player in (left, right, viewless)] == [[11, 12], [91], [11, 91]]


def test_hiding_an_entity_and_showing_it_again_take_no_snapshot(server, encoding):
    player = server.join(encoding=encoding)
    everything = dict(player.entities)
    player.result("cmd", name="hide", args={"on": True})
    assert len(player.entities) == len(everything) - 1
    player.result("cmd", name="hide", args={"on": False})
    assert player.entities == everything and len(player.all_of("snapshot")) == 1
