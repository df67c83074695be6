local test = require "orrery.test"

local function place(world, server, client, x, y)
  world:set(client.runner, "Position", { x = x, y = y })
  server:tick()
end

local function steal(world, server, client)
  local flag = world:lookup("flag2")
  place(world, server, client, 740, 200)
  test.equal(world:target(flag, "CarriedBy"), client.runner)
  return flag
end

test("a flag that is carried across the middle is a capture", { params = { goal = 1 } }, function(world, server)
  local red = server:join()
  steal(world, server, red)
  server:input(red, { x = -1 })
  server:tick(70)
  test.equal(server:events("Captured")[1].args, { team = 1 })
  test.equal(world:singleton("Score"), { captures = { 1, 0 } })
  test.equal({ server:finished() }, { true, { winner = 1 } })
end)

test("a tagged runner drops the flag, which goes home after five seconds", function(world, server)
  local red, blue = server:join(), server:join()
  place(world, server, blue, 600, 50)
  local flag = steal(world, server, red)
  place(world, server, red, 600, 100)
  place(world, server, blue, 600, 100)
  test.equal(server:events("Tagged")[1].to, red)
  test.equal(world:get(red.runner, "Position").x, 60)

  server:tick(149)
  test.equal(world:get(flag, "Position").x, 600)
  server:tick()
  test.equal(world:get(flag, "Position").x, 740)
end)

test("a team sees its own flag, and what any of its runners is near", function(world, server)
  local red, blue, scout = server:join(), server:join(), server:join()
  assert(not red:sees(blue.runner) and not red:sees(world:lookup("flag2")))
  place(world, server, scout, 600, 200)
  assert(red:sees(blue.runner) and red:sees(world:lookup("flag2")))
  place(world, server, blue, 300, 50)
  assert(blue:sees(world:lookup("flag2")) and not blue:sees(scout.runner))
end)

test("a runner who gives up or leaves drops the flag", function(world, server)
  local red = server:join()
  local flag = steal(world, server, red)
  server:send(red, "give_up")
  test.equal(world:has(flag, "Dropped"), true)
  steal(world, server, red)
  test.equal(world:has(flag, "Dropped"), false)
  server:leave(red)
  test.equal(world:has(flag, "Dropped"), true)
end)
