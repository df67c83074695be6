-- A game that stores one of everything. `make` writes two versions of it into a release's archive.
local game = require "orrery"

local VERSION = 1

local wage = game.param("wage", 5)
local motto = game.param("motto", "left at its default")
local crowd = game.param("crowd", 0)
local stumble_at = game.param("stumble_at", -1)

local Place = game.component("Place", { x = "f32", y = "f32" },
                             { step = 0.25, spatial = true, history = 20 })
local Bag = game.component("Bag", { items = "u16[]", label = "string", seal = "bytes" },
                           { replicate = "owner" })
local Wide = game.component("Wide", {
  low = "i64", high = "u64", fine = "f64", flags = "bool[3]", words = "string[]", other = "entity",
})
local Clock = game.component("Clock", { rings = "u32", luck = "f64", drift = VERSION > 1 and "u8" or nil })
local Likes = game.relation("Likes", { much = "u8" })
local Extra = game.component("Extra")
local Input = game.input { push = "f32" }
local Ring = game.event("Ring", { every = "u32", words = "string" })

game.prefab("chest", {
  components = { Place = { x = 3 }, Bag = { items = { 1, 2, 3 }, label = "Сундук", seal = "\0\255" } },
  children = { { name = "lid", components = { Place = { y = 1 } } } },
})
game.layer("night", { set_up = function(world) world:spawn { Place = { y = -9 } } end })

game.on_start(function(world)
  local chest = world:spawn("chest")
  world:set_name(chest, "chest")
  world:destroy(world:spawn { Extra = {} })
  world:disable(world:spawn { Extra = {} })
  world:spawn_many(crowd, { Extra = {} })
  world:set_singleton(Clock, {})
  world:set_singleton(Wide, {
    low = math.mininteger, high = (1 << 53) + 1, fine = 0.1, flags = { true, false, true },
    words = { "", "Zoë" }, other = chest,
  })
  world:open_layer("night")
  world:after(7, Ring, { every = 7, words = "often" })
  world:after(100000, Ring, { every = 100000, words = "seldom" }, { about = chest })
end)

game.on(Ring, function(world, args)
  local rings = world:singleton(Clock).rings + #args.words
  world:set_singleton(Clock, { rings = rings, luck = world:random() })
  world:after(args.every, Ring, { every = args.every, words = args.words })
end)

game.on_join(function(world, client)
  client.visits = (client.visits or 0) + 1
  client.avatar = world:spawn { Place = {}, Input = {} }
  world:ensure(client, Bag, { label = "of player " .. client.id })
  world:relate(client.avatar, Likes, world:lookup("chest"), { much = client.visits })
  client:own(client.avatar)
  client:view(client.avatar, 50)
  client:hide(world:lookup("chest/lid"))
  client:remember()
end)

game.on_leave(function(world, client) world:destroy(client.avatar) end)

game.command("earn", { item = { "u16", min = 1 } }, function(world, client, args)
  if args.item == 13 then return game.reject("bad luck") end
  local items = game.copy(world:get(client, Bag)).items
  items[#items + 1] = args.item
  world:set(client, Bag, { items = items })
  client.gold = (client.gold or 0) + wage
  return client.gold
end)

game.command("recall", function(world, client)
  local chest = world:lookup("chest")
  return {
    id = client.id, visits = client.visits, gold = client.gold, bag = game.copy(world:get(client, Bag)),
    wage = wage, motto = motto, is_chest = world:is_instance(chest, "chest"),
    before = world:get_at(chest, Place, world.tick - 10), sees_lid = client:sees(world:child(chest, "lid")),
  }
end)

game.command("steer", function(world, client)
  world:emit(Ring, { words = "steered" })
  return { by = client.id, path = { 1.5, -2 }, note = "Zoë" }
end)

game.system("drift", "Place, ?Input", function(_, _, place, input)
  place.x = place.x + VERSION / 8 + (input and input.push or 0)
end)

-- Its budget runs out, which no rerun can repeat.
game.system("stumble", function(world)
  while world.tick == stumble_at do math.abs(0) end
end)
