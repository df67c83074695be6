-- An agent-based SIR epidemic. Each tick is a step of time, in which a sick person may meet one other
-- and may recover. docs/experiments.md goes from a sweep of it to a plot.
local game = require "orrery"

local people = game.param("people", 2000, { min = 2, max = 10000000 })
local first_cases = game.param("first_cases", 5, { min = 1 })
local r0 = game.param("r0", 2.0, { min = 0, max = 10 })
local sick_ticks = game.param("sick_ticks", 10, { min = 10 })
local reach = game.param("reach", 0.0, { min = 0 }) -- how far one goes to meet; 0 is anywhere

local SIDE = 10 * math.sqrt(people) -- so that a reach of 20 always has about 12 people in it

-- Someone is sick for `sick_ticks` on average, and so meets `r0` others in all.
local recovery_chance = 1 / sick_ticks
local meeting_chance = r0 / sick_ticks

local Position = game.component("Position", { x = "f32", y = "f32" }, { step = 0.1, spatial = true })
local Susceptible = game.component("Susceptible")
local Infected = game.component("Infected")
local Recovered = game.component("Recovered")

game.measurements { { "susceptible", "u32" }, { "infected", "u32" }, { "recovered", "u32" } }

local function move(world, person, from, to)
  world:remove(person, from)
  world:set(person, to)
end

local function measure(world)
  local row = {
    susceptible = world:count("Susceptible"),
    infected = world:count("Infected"),
    recovered = world:count("Recovered"),
  }
  world:measure(row)
  return row
end

game.on_start(function(world)
  for number = 1, people do
    world:spawn {
      Position = { x = world:random() * SIDE, y = world:random() * SIDE },
      [number <= first_cases and "Infected" or "Susceptible"] = {},
    }
  end
  world:sync()
  measure(world)
end)

game.system("spread", function(world)
  local everyone = reach == 0 and world:select("Position")
  world:each("const Position, Infected", function(person, position)
    if world:random() < meeting_chance then
      local others = everyone or world:near(position.x, position.y, reach)
      local other = others[world:random(#others)]
      if world:has(other, Susceptible) then move(world, other, Susceptible, Infected) end
    end
    if world:random() < recovery_chance then move(world, person, Infected, Recovered) end
  end)
end)

game.system("count", function(world)
  local row = measure(world)
  if row.infected == 0 then world:finish { attack_rate = row.recovered / people } end
end)
