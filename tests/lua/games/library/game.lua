-- Little but the standard library is tested here.
local game = require "orrery"

game.budget { seconds = 10 }
game.component("Bag", { items = "u8[]", weight = "f32" })

-- Lua would name the function by whichever of these its hashes put first.
for i = 1, 50 do
  _G["char" .. i] = string.char
  string["char" .. i] = string.char -- luacheck: ignore 122
end
