-- A top-down shooter. Players and bots collect coins and shoot each other, and the first to the
-- winning score takes the round.
--
--   orrery serve examples/arena --set bots=8
--   orrery test examples/arena
--
-- Within a phase, systems run in the order of these lines.
require "players"
require "bots"
require "motion"
require "combat"
require "pickups"

local game = require "orrery"
local bots = require "bots"
local map = require "map"
local parts = require "parts"

game.on_start(function(world)
  world:set_singleton(parts.Round)
  map.build(world)
  bots.enlist(world)
end)
