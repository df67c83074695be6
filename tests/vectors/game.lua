-- The game behind the vectors. Most of what they show is done to it by edits.
local game = require "orrery"

local xy = { x = "f32", y = "f32" }
game.component("Position", xy, { step = 0.01, spatial = true })
game.component("Velocity", xy, { replicate = "none" })
game.component("Purse", { coins = "u64", notes = "string[]" }, { replicate = "owner" })
game.component("Label", { text = "string" })
game.component("Ratio", { narrow = "f32", wide = "f64", by = "f32" }, { step = 0.5 })
game.component("Divided")
game.relation("Likes", { much = "f32", since = "i64" }, { step = 0.25 })
local Shouted = game.event("Shouted", { text = "string", volume = "u64", at = "f32[2]" })

game.on_join(function(world, client)
  client.avatar = world:spawn { Position = {}, Velocity = {}, Purse = { coins = 10 } }
  client:own(client.avatar)
  client:view(client.avatar, 50)
end)

game.command("shout", { text = "string" }, function(world, _, args)
  world:emit(Shouted, { text = args.text, volume = 9007199254740993, at = { 0.5, -1 } })
  world:emit(Shouted, { text = "an echo" })
end)

game.system("move", "Position, const Velocity", function(world, _, position, velocity)
  position.x = position.x + velocity.x * world.dt
  position.y = position.y + velocity.y * world.dt
end)

-- No edit may give a value that is not finite, but a system can.
game.system("divide", "Ratio, Divided", function(_, _, ratio)
  ratio.narrow = ratio.narrow / ratio.by
  ratio.wide = ratio.wide / ratio.by
end)
