local test = require "orrery.test"

for _, motion in ipairs { "straight", "steering", "idle" } do
  local params = { entities = 100, size = 50, motion = motion }
  test(motion .. " entities stay inside the walls", { params = params }, function(world, server)
    server:tick(100)
    test.equal(world:count("Velocity"), motion == "idle" and 10 or 100)
    world:each("const Position", function(_, at) assert(at.x >= 0 and at.x <= 50 and at.y >= 0 and at.y <= 50) end)
  end)
end

test("a player steers, at no more than the top speed", { params = { entities = 0 } }, function(world, server)
  local client = server:join()
  local avatar = world:get(client.entity, "Avatar").entity
  server:send(client, "steer", { x = 300, y = 400 })
  test.equal(world:get(avatar, "Velocity"), { x = 60, y = 80 })
  server:leave(client)
  assert(not world:alive(avatar))
end)
