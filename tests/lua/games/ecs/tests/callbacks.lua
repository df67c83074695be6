local test = require "orrery.test"

local function notes(server)
  local texts = {}
  for i, event in ipairs(server:events("Note")) do texts[i] = event.args.text end
  return texts
end

test("hooks say what changed", function(world, server)
  local orc = world:spawn { Watched = { value = 1 } }
  world:sync()
  world:set(orc, "Enemy")
  world:sync()
  world:remove(orc, "Enemy")
  world:sync()
  world:destroy(orc)
  world:sync()
  test.equal(notes(server), { "entered 1 false", "Enemy 1 true", "lost 1 false", "removed 1" })
end)

test("phases, priorities and time steps", function(world, server)
  world:enable_system("order")
  server:tick(2)
  test.equal(notes(server), {
    "fixed 0.5", "fixed 0.5", "first", "late", "fixed 0.5", "fixed 0.5", "first", "second 2.0", "late",
  })
  test.equal({ world.tick, world.time, world.rate }, { 2, 2 / 30, 30 })
  test.equal(world:singleton("Started").text, "pre init")
  world:enable_system("order", false)
  assert(not world:system_enabled("first"))
end)

test("react and changed", function(world, server)
  world:enable_system("watching")
  local orcs = world:spawn_many(2, { Enemy = {}, Health = { points = 1 } })
  server:tick(2)
  world:set(orcs[1], "Health", { points = 2 })
  world:destroy(orcs[2])
  server:tick(2)
  test.equal(notes(server), { "added 2 removed 0", "health 1", "health 1", "added 0 removed 1", "health 2" })
end)

test("a receiver can stop an event, and a signal stays home", function(world, server)
  local orc = world:spawn()
  world:emit("Blast", { power = 0 })
  world:emit("Blast", { power = 1 }, { about = orc })
  test.equal(server:events("Blast"), { { name = "Blast", args = { power = 1 }, about = orc } })
  world:emit("Secret")
  test.equal(server:events(), { { name = "Note", args = { text = "secret" } } })
end)

test("an event out of its range is an error", function(world, server)
  test.fails("Blast.power", world.emit, world, "Blast", { power = 10 })
  test.equal(server:events(), {})
end)

test("timers and the queue", function(world, server)
  local fuse = world:after(2, "Blast", { power = 2 })
  world:cancel(world:after(1, "Blast", { power = 3 }))
  world:queue("Blast", { power = 1 })
  server:tick()
  test.equal(world:ticks_left(fuse), 1)
  server:tick()
  test.equal(notes(server), { "blast 1 false", "blast 2 false" })
end)

test("a layer takes what it holds", function(world, server)
  local hero, pet = world:spawn(), world:spawn()
  world:open_layer("dungeon")
  world:sync()
  world:set_layer(pet, "dungeon")
  world:sync()
  assert(world:layer_is_open("dungeon") and world:layer_of(pet) == "dungeon" and not world:layer_of(hero))
  world:close_layer("dungeon")
  world:sync()
  test.equal(notes(server), { "closing on 3" })
  assert(world:count("Enemy") == 0 and world:alive(hero) and not world:alive(pet))
end)

test("a hook or a receiver is switched with its group", function(world, server)
  local function prod()
    world:spawn { Size = {} }
    world:emit("Knock")
    world:sync()
    return notes(server)
  end
  test.equal(prod(), { "sized" })
  world:enable_system("listening", false)
  world:open_layer("dungeon")
  world:sync()
  test.equal(prod(), { "knock" })
end)
