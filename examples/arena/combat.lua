-- Shots, wounds, deaths and coming back.
local game = require "orrery"
local fighters = require "fighters"
local map = require "map"
local parts = require "parts"
local rounds = require "rounds"
local settings = require "settings"

local Respawn = game.signal("Respawn")

-- A ray covers the whole step, so that no shot passes through anything between two ticks.
game.system("fly", "const Shot, Position, const Velocity", function(world, entity, shot, position, velocity)
  local shooter = world:target(entity, parts.FiredBy)
  local path = {
    x = position.x, y = position.y, dx = velocity.x, dy = velocity.y, length = settings.shot_speed * world.dt,
  }
  for _, hit in ipairs(world:cast_ray(path)) do
    if hit.entity ~= shooter and world:has(hit.entity, parts.Health) then
      world:set(hit.entity, parts.Damage, { points = settings.shot_damage, by = shooter })
      return world:destroy(entity)
    elseif world:has(hit.entity, parts.Wall) then
      return world:destroy(entity)
    end
  end
  position.x = position.x + velocity.x * world.dt
  position.y = position.y + velocity.y * world.dt
  if world.tick >= shot.ends_at then world:destroy(entity) end
end)

local function die(world, victim, killer)
  local card = fighters.scorecard(world, victim)
  world:set(card, parts.Score, { deaths = world:get(card, parts.Score).deaths + 1 })
  rounds.award(world, killer, settings.points_for_a_kill)
  world:emit(parts.Killed, { victim = fighters.name(world, victim), killer = fighters.name(world, killer) })
  world:disable(victim)
  world:after(fighters.ticks(world, settings.respawn_time), Respawn, nil, { about = victim })
end

game.system("wound", "Health, const Damage", function(world, entity, health, damage)
  health.points = math.max(0, health.points - damage.points)
  world:emit(parts.Hit, { damage = damage.points }, { about = entity })
  if health.points == 0 then die(world, entity, damage.by) end
end, { clears = parts.Damage })

game.on(Respawn, function(world, _, fighter)
  if not world:alive(fighter) then return end -- its player has left
  world:set(fighter, parts.Position, map.pick_start(world))
  world:replace(fighter, parts.Velocity)
  world:replace(fighter, parts.Health)
  world:enable(fighter)
end)
