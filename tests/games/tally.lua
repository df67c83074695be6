-- The game of tally.c, which says what these mean. The tests rewrite the next line.
local STEP, WIDE, NOTES, GUILTY, BROKEN = 1, 0, 1, 0, 0

local game = require "orrery"

local entities = game.param("entities", 10)
if WIDE == 1 then
  game.component("Count", { n = "i64", bonus = "u8" }, { defaults = { bonus = 7 } })
else
  game.component("Count", { n = "u32" })
end
game.component("Place", { x = "f32", y = "f32" }, { spatial = true })
if NOTES == 1 then
  game.component("Note", { text = "string" })
end

local calls = 0
local function secret(suspect)
  if suspect ~= GUILTY then return 0 end
  calls = calls + 1
  return calls - 1
end

game.on_start(function(world)
  world:set(1, "Count", {})
  for i = 0, entities - 1 do
    local note = NOTES == 1 and i == 0 and { text = "first" } or nil
    world:spawn { Count = {}, Place = { x = i }, Note = note }
  end
end)

game.on_join(function(world, client)
  client.avatar = world:spawn { Place = { x = secret(3) } }
  client:own(client.avatar)
  client:view(client.avatar, 5)
end)

game.on_leave(function(world, client) world:destroy(client.avatar) end)

game.command("step", {}, function() return STEP + secret(2) end)

game.system("before", "Place", function() end)
game.system("count", BROKEN == 1 and "Cuont" or "Count", function(_, _, count)
  count.n = count.n + STEP + secret(1)
end)
game.system("after", "Place", function() end)

if BROKEN >= 2 then
  game.from_the_future()
end
