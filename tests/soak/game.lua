-- The built-in swarm in Lua, with one more command, which never returns.
local game = require "orrery"

local SIZE, SPEED, COUNT, RADIUS = 4096, 100, 10000, 300

local Position = game.component("Position", { x = "f32", y = "f32" }, { step = 0.01, spatial = true })
local Velocity = game.component("Velocity", { x = "f32", y = "f32" }, { replicate = "none" })
game.component("Health", { hp = { "u16", default = 100 } })

local function spawn(world)
  return world:spawn {
    Position = { x = math.random() * SIZE, y = math.random() * SIZE },
    Velocity = { x = (math.random() - 0.5) * SPEED, y = (math.random() - 0.5) * SPEED },
    Health = {},
  }
end

local function bounce(position, velocity)
  local speed = math.abs(velocity)
  return game.where(position:lt(0), speed, game.where(position:gt(SIZE), -speed, velocity))
end

game.on_start(function(world)
  for _ = 1, COUNT do spawn(world) end
end)

game.column_system("move", "Position, Velocity", function(world, position, velocity)
  position.x = position.x + velocity.x * world.dt
  position.y = position.y + velocity.y * world.dt
  velocity.x = bounce(position.x, velocity.x)
  velocity.y = bounce(position.y, velocity.y)
end)

game.column_system("hurt", "Health", function(world, health)
  health.hp = game.where(world:draw():lt(0.01), health.hp % 100 + 1, health.hp)
end)

game.on_join(function(world, client)
  client.avatar = spawn(world)
  client:own(client.avatar)
  client:view(client.avatar, RADIUS)
end)

game.on_leave(function(world, client) world:destroy(client.avatar) end)

game.command("steer", { x = "f32", y = "f32" }, function(world, client, args)
  local x, y = math.clamp(args.x, -SPEED, SPEED), math.clamp(args.y, -SPEED, SPEED)
  world:set(client.avatar, Velocity, { x = x, y = y })
end)

game.command("spin", {}, function(world, client)
  while world:has(client.avatar, Position) do end -- luacheck: ignore 563
end)
