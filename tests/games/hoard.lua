-- A world whose snapshot is over 50 MB, no two entities alike.
local game = require "orrery"
game.budget { seconds = 60 }

game.component("Scroll", { text = "string" }, { replicate = "none" })
game.component("Age", { ticks = "u32" })

game.on_start(function(world)
  for i = 1, 800 do
    world:spawn { Scroll = { text = string.rep(string.format("%08d", i), 8192) }, Age = {} }
  end
end)

game.system("age", "Age", function(_, _, age) age.ticks = age.ticks + 1 end)
