-- A match of `size` players that finishes after `ticks` ticks with all of them in it.
local game = require "orrery"

local size = game.param("size", 0)
local ticks = game.param("ticks", 10)
game.matches("size", "ticks")

game.input {
  push = { "f32", min = -0.1, max = 0.1 }, gear = { "i16", min = -300, max = -200, default = -200 },
  keys = "u8[2]", fire = "bool",
}
game.component("Runner", { x = "f32", seen = "f64" })
game.component("Past", { n = "u8" }, { history = 1000 })
local Round = game.component("Round", { players = "u32", played = "u32" })

game.on_start(function(world)
  world:set_singleton(Round, {})
  if size > 0 then world:list { open = true, max_players = size } end
end)

game.on_join(function(world, client)
  client.runner = world:spawn { Runner = {}, Input = {} }
  client:own(client.runner)
  world:set_singleton(Round, { players = world:singleton(Round).players + 1 })
end)

game.on_leave(function(world, client) world:destroy(client.runner) end)

game.command("bid", {
  amount = { "u32", min = 1000, max = 1002 }, odds = { "f64", min = 5, max = 6 },
  name = { "string", min_length = 5, max_length = 6 }, picks = { "u8[]", min_length = 2 },
}, function() end)
game.command("seen", function(_, client) return client.seen_tick end)
game.command("home", function(_, client) client:redirect { world = "main" } end)
game.command("go", { url = "string", world = "string" }, function(_, client, args)
  client:redirect { url = args.url ~= "" and args.url or nil, world = args.world }
end)

game.system("run", "Runner, const Input", function(world, entity, runner, input)
  runner.x = runner.x + input.push
  runner.seen = world:owner(entity).seen_tick
end)

game.system("judge", "Round", function(world, _, round)
  if size > 0 and round.players >= size then round.played = round.played + 1 end
  if round.played == ticks then world:finish { players = round.players } end
end)
