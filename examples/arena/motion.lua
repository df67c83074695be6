-- Plain arithmetic goes in column systems, which run at close to the speed of C.
local game = require "orrery"
local map = require "map"
local parts = require "parts"
local settings = require "settings"

local RADIUS = settings.fighter_radius

game.column_system("accelerate", "Velocity, const Input", function(world, velocity, input)
  local kept = math.exp(-settings.drag * world.dt)
  local push = settings.thrust * world.dt / math.max(1, math.sqrt(input.x * input.x + input.y * input.y))
  velocity.x = velocity.x * kept + input.x * push
  velocity.y = velocity.y * kept + input.y * push
end)

game.column_system("move", "Position, const Velocity, !Shot", function(world, position, velocity)
  position.x = position.x + velocity.x * world.dt
  position.y = position.y + velocity.y * world.dt
end)

-- Out through the wall's nearest side.
game.system("bump", "Position, Velocity, !Shot", function(world, _, position, velocity)
  local x, y = position.x, position.y
  for other in world:in_box(x - RADIUS, y - RADIUS, x + RADIUS, y + RADIUS) do
    if world:has(other, parts.Wall) then
      local wall, size = world:get(other, parts.Position), world:get(other, parts.Size)
      local depth_x = size.x + RADIUS - math.abs(position.x - wall.x)
      local depth_y = size.y + RADIUS - math.abs(position.y - wall.y)
      local axis, depth = depth_x < depth_y and "x" or "y", math.min(depth_x, depth_y)
      if depth > 0 then
        position[axis] = position[axis] + (position[axis] < wall[axis] and -depth or depth)
        velocity[axis] = 0
      end
    end
  end
end)

game.column_system("confine", "Position, Velocity, !Shot", function(_, position, velocity)
  for axis, size in pairs { x = map.width, y = map.height } do
    local inside = math.clamp(position[axis], RADIUS, size - RADIUS)
    velocity[axis] = game.where(inside:eq(position[axis]), velocity[axis], 0)
    position[axis] = inside
  end
end)
