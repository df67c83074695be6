local test = require "orrery.test"

test("floats blend, and the rest is as in the earlier tick", function(world, server)
  local gun = world:spawn { Ammo = { rounds = 9, heat = { 0, 8 } }, Shielded = {} }
  server:tick()
  world:set(gun, "Ammo", { rounds = 1, heat = { 4, 0 } })
  world:remove(gun, "Shielded")
  server:tick()
  test.equal(world:get_at(gun, "Ammo", 1.75), { rounds = 9, heat = { 3, 2 } })
  assert(world:get_at(gun, "Shielded", 1.75) and not world:get_at(gun, "Shielded", 2))
  test.fails("Plain keeps no history", function() world:get_at(gun, "Plain", 1) end)
end)

test("a ray meets a derived position, and an extent as it was", function(world, server)
  world:spawn { Flyer = { x = 9, y = 9, speed = 1 } }
  local flyer = world:spawn { Flyer = { z = 10, speed = 2 }, Size = { x = 1, y = 1, z = 1 } }
  server:tick()
  world:set(flyer, "Flyer", { z = 20 })
  world:set(flyer, "Size", { z = 3 })
  server:tick(2)
  test.equal(world:cast_ray { dz = 1, length = 99, tick = 1.5 }, { { entity = flyer, distance = 13 } })
  test.equal(world:cast_ray { dz = 1, length = 99, tick = 3 }, { { entity = flyer, distance = 17 } })
  test.fails("direction", function() world:cast_ray { length = 1, tick = 1 } end)
end)

test("an input reaches what its player owns, and nothing else", function(world, server)
  local ann = server:join()
  local car, bot = world:spawn { Input = { throttle = 0 } }, world:spawn { Input = { throttle = 0 } }
  ann:own(car)
  server:tick()
  test.equal(world:get(car, "Input").throttle, 0.5)
  server:input(ann, { throttle = 1 })
  server:tick(3)
  test.equal({ world:get(ann, "Input").throttle, world:get(car, "Input").throttle }, { 1, 1 })
  test.equal(world:get(bot, "Input").throttle, 0)
  test.fails("Input.throttle: must be from 0 to 1", function() server:input(ann, { throttle = 2 }) end)
  server:leave(ann)
  server:tick()
  test.equal(world:get(car, "Input").throttle, 0.5)
end)

test("a command that does not say what it saw goes by the input", function(_, server)
  local ann = server:join()
  server:tick(9)
  server:input(ann, {}, 7.5)
  test.equal({ server:send(ann, "seen"), server:send(ann, "seen", {}, 1) }, { 7.5, 5 })
end)

test("a world can finish with no result", function(world, server)
  assert(not server:finished() and not server:listing())
  world:finish()
  server:tick(5)
  test.equal({ server:finished() }, { true })
end)
