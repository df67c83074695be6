-- Reads maps/arena.txt, where # is a wall, o a coin, + a medkit and S a place to start from.
local game = require "orrery"
require "parts" -- the prefab below needs them

local TILE = 40
local PREFABS = { ["#"] = "wall", o = "coin", ["+"] = "medkit" }

local map = { width = 0, height = 0 }
local things, starts = {}, {}

for line in game.read("maps/arena.txt"):gmatch("%S+") do
  for column, symbol in line:gmatch("()([^.])") do
    local place = { x = (column - 0.5) * TILE, y = map.height + TILE / 2 }
    if symbol == "S" then
      starts[#starts + 1] = place
    else
      local prefab = assert(PREFABS[symbol], "the map has an unknown symbol: " .. symbol)
      things[#things + 1] = { prefab = prefab, place = place }
    end
  end
  map.width = math.max(map.width, #line * TILE)
  map.height = map.height + TILE
end
assert(#starts > 0, "the map has no S to start from")

game.prefab("wall", {
  components = { Wall = {}, Position = {}, Size = { x = TILE / 2, y = TILE / 2 } },
})

function map.build(world)
  for _, thing in ipairs(things) do
    world:spawn(thing.prefab, { Position = thing.place })
  end
end

function map.pick_start(world)
  return starts[world:random(#starts)]
end

return map
