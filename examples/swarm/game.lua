-- The built-in `swarm`, written in Lua: entities wander, bounce off the walls and lose health.
-- A player gets one more, and steers it.
local game = require "orrery"

local entities = game.param("entities", 10000, { min = 0, max = 100000000 })
local size = game.param("size", 4096.0, { min = 10, max = 1e9 })
local radius = game.param("radius", 0.0, { min = 0, max = 1e9 }) -- how far a player sees; 0 is everything
local motion = game.param("motion", "straight", { choices = { "straight", "steering", "idle" } })

local MIN_SPEED, MAX_SPEED = 20, 100

game.component("Position", { x = "f32", y = "f32" }, { step = 0.01, spatial = true })
local Velocity = game.component("Velocity", { x = "f32", y = "f32" }, { replicate = "none" })
game.component("Health", { hp = "u16" }, { defaults = { hp = 100 } })
local Steered = game.component("Steered", {}, { replicate = "none" }) -- so it no longer wanders
local Avatar = game.component("Avatar", { entity = "entity" }, { replicate = "none" }) -- on a player

-- Two numbers from 0 to 1 give a direction and a speed.
local function heading(turn, pace)
  local angle, speed = (turn - 0.5) * 2 * math.pi, MIN_SPEED + pace * (MAX_SPEED - MIN_SPEED)
  return math.cos(angle) * speed, math.sin(angle) * speed
end

local function spawn(world, moving)
  local entity = world:spawn { Position = { x = world:random() * size, y = world:random() * size }, Health = {} }
  if moving then
    local x, y = heading(world:random(), world:random())
    world:set(entity, Velocity, { x = x, y = y })
  end
  return entity
end

game.on_start(function(world)
  for n = 0, entities - 1 do
    spawn(world, motion ~= "idle" or n % 10 == 0)
    if n % 4096 == 0 then world:sync() end -- keeps the queue of commands short
  end
end)

game.on_join(function(world, client)
  local avatar = spawn(world, true)
  client:own(avatar)
  world:set(client.entity, Avatar, { entity = avatar })
  if radius > 0 then client:view(avatar, radius) end
end)

game.on_leave(function(world, client) world:destroy(world:get(client.entity, Avatar).entity) end)

game.command("steer", { x = "f32", y = "f32" }, function(world, client, wanted)
  local avatar = world:get(client.entity, Avatar).entity
  if not world:alive(avatar) then return end
  local scale = MAX_SPEED / math.max(math.sqrt(wanted.x ^ 2 + wanted.y ^ 2), MAX_SPEED)
  world:set(avatar, Velocity, { x = wanted.x * scale, y = wanted.y * scale })
  world:set(avatar, Steered)
end)

game.system("wander", "Velocity, !Steered", function(world, _, velocity)
  if motion == "steering" then
    velocity.x = 0.99 * velocity.x + (world:draw(0) - 0.5) * 13.4
    velocity.y = 0.99 * velocity.y + (world:draw(1) - 0.5) * 13.4
  elseif world:draw(0) < 1 / 60 then
    velocity.x, velocity.y = heading(world:draw(1), world:draw(2))
  end
end)

game.system("move", "Position, Velocity", function(world, _, position, velocity)
  local x, y = position.x + velocity.x * world.dt, position.y + velocity.y * world.dt
  if x < 0 then x, velocity.x = -x, math.abs(velocity.x) end
  if y < 0 then y, velocity.y = -y, math.abs(velocity.y) end
  if x > size then x, velocity.x = 2 * size - x, -math.abs(velocity.x) end
  if y > size then y, velocity.y = 2 * size - y, -math.abs(velocity.y) end
  position.x, position.y = x, y
end)

game.system("hurt", "Health, const Velocity", function(world, _, health)
  if world:draw(0) < 1 / 100 then health.hp = health.hp > 1 and health.hp - 1 or 100 end
end)
