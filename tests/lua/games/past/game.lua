local game = require "orrery"

local xyz = { x = "f64", y = "f64", z = "f64" }
local Position = game.component("Position", xyz, { spatial = true, history = 5 })
game.component("Size", xyz, { extent = true, history = 5 })
game.component("Shielded", nil, { history = 2 })
game.component("Ammo", { rounds = "u8", heat = "f32[2]" }, { history = 5 })
game.component("Plain", { n = "u8" })
game.component("Flyer", { speed = "f32" }, { base = Position })

game.input { throttle = { "f32", min = 0, max = 1, default = 0.5 } }

game.command("seen", function(_, client) return client.seen_tick end)
