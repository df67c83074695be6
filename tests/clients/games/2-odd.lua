-- Names that C, C++ or TypeScript keep for themselves, or that would meet in a header.
local game = require "orrery"

game.component("struct", {
  int = "i32", int_ = "u64", class = "f64[2]", default = "string", new = "u8[]", NULL = "bool",
  linux = "entity", _Bool = "bytes", uint32_t = "i8", constructor = "u32", __proto__ = "i64",
})
game.component("command_delete", { x = "f32" })
game.component("interface")
game.component("extends", { ["function"] = "f32" }, { relation = true })
game.input { ["goto"] = "i8", auto = "bool[2]" }

local switch = game.event("switch", { case = "string", void = "i16" })

game.command("delete", { this = "string", long = "u64", float = "f32[]" }, function(world, _, args)
  world:set(1, "struct", { int = -7, int_ = args.long, default = args.this, class = args.float })
  world:emit(switch, { case = args.this, void = #args.float })
end)
game.command("return", {}, function() end)
