local game = require "orrery"

local formula = require("formulas")[game.param("formula", "move")]
local fields = ({
  floats = { x = "f32", y = "f32" },
  doubles = { x = "f64", y = "f64" },
  padded = { x = "f32", y = "f32", z = "f32" },
  mixed = { flag = "bool", x = "f64", y = "f32" },
})[game.param("layout", "floats")]

game.component("A", fields)
game.component("B", fields)
game.component("ByColumn")

game.column_system("columns", "A, B, ByColumn", formula)
game.system("entities", "A, B, !ByColumn", function(world, _, a, b) formula(world, a, b) end)

game.component("Whole", { small = "u8", signed = "i32", flag = "bool", source = "f64", echo = "f64" })
game.column_system("whole", "Whole", function(_, whole)
  whole.small, whole.signed = whole.source, whole.source
  whole.flag = ~whole.flag & (whole.source:gt(0) | false)
  whole.echo = whole.small + whole.signed
end)
