-- The least that a game needs to use matches, inputs and a history.
local game = require "orrery"
local size = game.param("size", 2, { min = 1, max = 100 })
local map = game.param("map", "dust")
game.param("secret", "hidden")
game.matches("size", "map")

local Input = game.input { walk = { "i8", min = -1, max = 1 } }
local Track = game.component("Track", { x = "f32" }, { history = 10 })

game.on_start(function(world) world:list { open = true, max_players = size, meta = { map = map } } end)
game.on_join({ name = { "string", max_length = 8 } }, function(world, client)
  client.avatar = world:spawn { Track = {}, Input = {} }
  client:own(client.avatar)
end)
game.system("walk", "Track, const Input", function(_, _, track, input) track.x = track.x + input.walk end)

game.command("look", function(world, client) return world:get_at(client.avatar, Track, client.seen_tick).x end)
game.command("shut", function(world) world:list { max_players = size } end)
game.command("go", { url = "string" }, function(_, client, args) client:redirect { url = args.url, world = "b" } end)
game.command("win", { words = "string" }, function(world, _, args) world:finish { words = args.words } end)
