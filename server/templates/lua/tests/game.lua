local test = require "orrery.test"

test("steering moves the avatar", function(world, server)
  local client = server:join()
  server:send(client, "steer", { x = 1, y = 0 })
  server:tick(30)
  test.near(world:get(client.avatar, "Position").x, 310, 0.01)
end)
