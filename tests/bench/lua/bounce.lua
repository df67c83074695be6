-- A system that moves and bounces, as the tutorial would write it. Every number in it is exact in
-- an f32, so tables.lua must end with the same sum.
local game = require "orrery"

local COUNT, SIDE = 10000, 100

game.component("Position", { x = "f32", y = "f32" })
game.component("Velocity", { x = "f32", y = "f32" })

game.on_start(function(world)
  for n = 1, COUNT do
    world:spawn { Position = { x = n % SIDE, y = n // SIDE }, Velocity = { x = n % 61 - 30, y = n % 59 - 29 } }
  end
end)

game.system("bounce", "Position, Velocity", function(world, _, position, velocity)
  position.x = position.x + velocity.x * world.dt
  position.y = position.y + velocity.y * world.dt
  if position.x < 0 or position.x > SIDE then velocity.x = -velocity.x end
  if position.y < 0 or position.y > SIDE then velocity.y = -velocity.y end
end)
