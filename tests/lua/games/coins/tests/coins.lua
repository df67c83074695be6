local test = require "orrery.test"

test("steering moves the avatar", function(world, server)
  local client = server:join()
  server:send(client, "steer", { x = 1, y = 0 })
  server:tick(30)
  test.near(world:get(client.avatar, "Position").x, 310, 0.01)
  test.equal(world:owner(client.avatar), client)
end)

test("too fast is rejected", function(_, server)
  local client = server:join()
  test.fails("rejected: too fast", function() server:send(client, "steer", { x = 1, y = 1 }) end)
end)

test("of two players on a coin, one gets it", { params = { coins = 0 } }, function(world, server)
  local first, second = server:join(), server:join()
  world:spawn { Coin = {}, Position = { x = 251, y = 250 } }
  server:tick()
  test.equal(world:count("Coin"), 0)
  test.equal(world:get(first.avatar, "Wallet"), { coins = 11 })
  test.equal(world:get(second.avatar, "Wallet"), { coins = 10 })
end)

test("leaving takes the avatar", function(world, server)
  local client = server:join()
  local avatar = client.avatar
  server:leave(client)
  assert(not world:alive(avatar) and not client.present)
end)
