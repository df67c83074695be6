-- Has, and takes, every kind of value that JSON cannot hold as it is.
local game = require "orrery"

game.param("version", "1")

local FIELDS = {
  low = "i64", high = "u64", many = "u64[]", raw = "bytes", raws = "bytes[2]", digits = "string",
  fine = "f32", who = "entity",
}
game.component("Wide", FIELDS)
game.relation("Link", FIELDS)
game.input { low = "i64", high = "u64" }

game.on_join(FIELDS, function(world, client, args)
  client.avatar = world:spawn { Wide = args, Input = {} }
  client:own(client.avatar)
end)
game.on_leave(function(world, client) world:destroy(client.avatar) end)
game.command("keep", FIELDS, function(world, _, args) return world:spawn { Wide = args } end)
