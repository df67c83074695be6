-- Joining, leaving, and what a client can ask for.
local game = require "orrery"
local fighters = require "fighters"
local match = require "match"
local parts = require "parts"
local settings = require "settings"

game.on_join({ name = { "string", max_length = 16 } }, function(world, client, args)
  if not match.is_open(world) then return game.reject("the match has begun") end
  client.name = args.name ~= "" and args.name or client.name or "player " .. client.id
  client.avatar = fighters.spawn(world, "fighter", client.name)
  client:own(client.avatar)
  client:view(client.avatar, settings.sight, 20)
  client:remember()
end)

game.on_leave(function(world, client) world:destroy(client.avatar) end)

local axis = { "f32", min = -1, max = 1 }

game.command("fire", { x = axis, y = axis }, function(world, client, args)
  local shot, refusal = fighters.fire(world, client.avatar, args.x, args.y)
  return shot or game.reject(refusal)
end)

game.command("say", { text = { "string", min_length = 1, max_length = 200 } }, function(world, client, args)
  world:emit(parts.Said, { name = client.name, text = args.text })
end)

game.command("quit", function(_, client) client:redirect { world = "main" } end)
