-- The game of the files beside this one.
local game = require "orrery"

game.component("Place", { x = "f32" }, { step = 0.5 })
game.component("Wallet", { coins = "u64" }, { replicate = "owner", defaults = { coins = 10 } })

game.on_join(function(world, client)
  client.avatar = world:spawn { Place = {}, Wallet = {} }
  world:relate(client.avatar, "ChildOf", 1)
  client:own(client.avatar)
end)

game.command("pay", { coins = "u8" }, function(world, client, args)
  local left = world:get(client.avatar, "Wallet").coins - args.coins
  world:set(client.avatar, "Wallet", { coins = left })
  return left
end)

game.system("drift", "Place", function(_, _, place) place.x = place.x + 0.375 end)
