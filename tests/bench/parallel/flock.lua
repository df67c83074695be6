-- examples/flock in Lua, without its hawks.
local game = require "orrery"

local boids = game.param("boids", 2000)
local size = game.param("size", 2000.0)

local SIGHT, ELBOW_ROOM, MIN_SPEED, MAX_SPEED, MARGIN = 25, 8, 30, 60, 50
local COHESION, ALIGNMENT, SEPARATION, HOMING = 0.8, 2.5, 250, 3

local Position = game.component("Position", { x = "f32", y = "f32" }, { spatial = true })
local Velocity = game.component("Velocity", { x = "f32", y = "f32" })
game.component("Force", { x = "f32", y = "f32" })

game.on_start(function(world)
  for _ = 1, boids do
    world:spawn {
      Position = { x = world:random() * size, y = world:random() * size },
      Velocity = { x = world:random_normal() * MIN_SPEED, y = world:random_normal() * MIN_SPEED },
      Force = {},
    }
  end
end)

game.system("look", "const Position, const Velocity, Force", function(world, _, at, velocity, force)
  local x = (math.clamp(at.x, MARGIN, size - MARGIN) - at.x) * HOMING
  local y = (math.clamp(at.y, MARGIN, size - MARGIN) - at.y) * HOMING
  local near = world:near(at.x, at.y, SIGHT)
  for other in near do
    local there, heading = world:get(other, Position), world:get(other, Velocity)
    local dx, dy = there.x - at.x, there.y - at.y
    local distance = math.sqrt(dx * dx + dy * dy)
    if distance > 0 then
      local pull = COHESION / #near - SEPARATION * math.max(0, 1 - distance / ELBOW_ROOM) / distance
      x = x + dx * pull + (heading.x - velocity.x) * ALIGNMENT / #near
      y = y + dy * pull + (heading.y - velocity.y) * ALIGNMENT / #near
    end
  end
  force.x, force.y = x, y
end, { parallel = true })

game.system("fly", "Position, Velocity, const Force", function(world, _, at, velocity, force)
  local x, y = velocity.x + force.x * world.dt, velocity.y + force.y * world.dt
  local speed = math.max(math.sqrt(x * x + y * y), 0.01)
  local scale = math.clamp(speed, MIN_SPEED, MAX_SPEED) / speed
  velocity.x, velocity.y = x * scale, y * scale
  at.x = math.clamp(at.x + velocity.x * world.dt, 0, size)
  at.y = math.clamp(at.y + velocity.y * world.dt, 0, size)
end, { parallel = true })
