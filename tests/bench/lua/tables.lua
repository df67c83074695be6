-- bounce.lua on plain tables. Gives a function that runs a tick, and one that adds up the positions.
local COUNT, SIDE = 10000, 100

local world, positions, velocities = { dt = 1 / 32 }, {}, {}
for n = 1, COUNT do
  positions[n] = { x = n % SIDE + 0.0, y = n // SIDE + 0.0 }
  velocities[n] = { x = n % 61 - 30.0, y = n % 59 - 29.0 }
end

local function tick()
  for n = 1, COUNT do
    local position, velocity = positions[n], velocities[n]
    position.x = position.x + velocity.x * world.dt
    position.y = position.y + velocity.y * world.dt
    if position.x < 0 or position.x > SIDE then velocity.x = -velocity.x end
    if position.y < 0 or position.y > SIDE then velocity.y = -velocity.y end
  end
end

local function sum()
  local total = 0
  for n = 1, COUNT do total = total + positions[n].x + positions[n].y end
  return total
end

return tick, sum
