-- The game of tests/games/ledger.c, in versions. The soak rewrites the next line.
local MEMO_COUNT, SURCHARGE = 0, 0

local game = require "orrery"

-- Only a world with this parameter comes out differently under a surcharge.
local taxed = game.param("taxed", 0)
game.matches()

local fields = { count = "u32", sum = "u64" }
for i = 1, MEMO_COUNT do fields["memo" .. i] = "u8" end
local Ledger = game.component("Ledger", fields)

game.on_join(function(world, client)
  client.avatar = world:spawn { Ledger = {} }
  client:own(client.avatar)
end)

game.on_leave(function(world, client) world:destroy(client.avatar) end)

game.command("add", { n = "u32" }, function(world, client, args)
  local before = world:get(client.avatar, Ledger)
  local after = { count = before.count + 1, sum = before.sum + args.n + taxed * SURCHARGE }
  world:set(client.avatar, Ledger, after)
  return after
end)
