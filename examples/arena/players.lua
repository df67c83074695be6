-- Joining, leaving, and what a client can ask for.
local game = require "orrery"
local fighters = require "fighters"
local parts = require "parts"
local settings = require "settings"

game.on_join({ name = { "string", max_length = 16 } }, function(world, client, args)
  if #world:clients() >= settings.seats then return game.reject("the arena is full") end
  client.name = args.name ~= "" and args.name or client.name or "player " .. client.id
  client.avatar = fighters.spawn(world, "fighter", client.name)
  client:own(client.avatar)
  client:view(client.avatar, settings.sight, 20)
  client:remember()
end)

game.on_drop(function(world, client) fighters.steer(world, client.avatar, 0, 0) end)

game.on_leave(function(world, client) world:destroy(client.avatar) end)

local axis = { "f32", min = -1, max = 1 }

game.command("steer", { x = axis, y = axis }, function(world, client, args)
  fighters.steer(world, client.avatar, args.x, args.y)
end)

game.command("fire", { x = axis, y = axis }, function(world, client, args)
  local shot, refusal = fighters.fire(world, client.avatar, args.x, args.y)
  return shot or game.reject(refusal)
end)

game.command("say", { text = { "string", min_length = 1, max_length = 200 } }, function(world, client, args)
  world:emit(parts.Said, { name = client.name, text = args.text })
end)
