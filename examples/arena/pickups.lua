-- Coins and medkits. One that is taken is disabled for a while, which hides it from clients too.
local game = require "orrery"
local fighters = require "fighters"
local parts = require "parts"
local rounds = require "rounds"
local settings = require "settings"

local REACH = 6

local Restock = game.signal("Restock")

game.prefab("pickup", { components = { Pickup = {}, Position = {} } })
game.prefab("coin", { base = "pickup", components = { Coin = {} } })
game.prefab("medkit", { base = "pickup", components = { Medkit = {} } })

local function take(world, pickup, fighter)
  local health = world:get(fighter, parts.Health)
  if world:has(pickup, parts.Coin) then
    rounds.award(world, fighter, 1)
  elseif health.points < settings.full_health then
    local healed = math.min(settings.full_health, health.points + settings.medkit_health)
    world:set(fighter, parts.Health, { points = healed })
  else
    return false
  end
  return true
end

game.system("collect", "Pickup, const Position", function(world, pickup, position)
  for other in world:near(position.x, position.y, REACH) do
    if world:has(other, parts.Health) and take(world, pickup, other) then
      world:disable(pickup)
      world:after(fighters.ticks(world, settings.restock_time), Restock, nil, { about = pickup })
      return
    end
  end
end)

game.on(Restock, function(world, _, pickup) world:enable(pickup) end)
