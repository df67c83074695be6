-- A use of each feature of the ECS. Callbacks tell what happened with the event Note.
local game = require "orrery"

game.component("Position", { x = "f32", y = "f32" }, { spatial = true })
game.component("Size", { x = "f32", y = "f32" }, { extent = true })
game.component("Health", { points = { "i32", default = 100 }, armour = "u8" })
game.component("Enemy")
game.component("Boss", { fury = "i32" }, { base = "Health" })
game.component("Stunned", nil, { counted = true })
game.component("Damage", { points = "i32", worst = "i32" },
               { one_frame = true, merge = { points = "sum", worst = "max" } })
game.component("Digits", { value = "i32" }, {
  merge = function(folded, next) folded.value = folded.value * 10 + next.value end,
})
game.component("Everything", {
  flag = "bool", small = "i8", big = "u64", exact = "f64", friend = "entity", text = "string", blob = "bytes",
  slots = "u16[3]", words = "string[]", a_name_that_is_too_long_for_lua_to_intern_it = "f32",
})
game.component("Watched", { value = "i32" })
game.relation("Owes", { coins = "u32" })

local Note = game.event("Note", { text = "string" })
local function note(world, ...) world:emit(Note, { text = table.concat({ ... }, " ") }) end
local function noting(text) return function(world) note(world, text) end end

game.hook("Watched, ?Enemy", {
  on_set = function(world, _, watched, is_enemy, change)
    local why = change.entered and "entered" or change.lost.Enemy and "lost" or next(change.set)
    note(world, why, watched.value, tostring(is_enemy))
  end,
  on_remove = function(world, _, watched) note(world, "removed", watched.value) end,
})

local Blast = game.event("Blast", { power = { "u8", max = 9 } })
game.on(Blast, function(world, args, about)
  note(world, "blast", args.power, tostring(about ~= nil))
  return args.power > 0
end)
game.on(game.signal("Secret"), noting "secret")

game.prefab("tank", {
  components = { Health = { points = 50, armour = 7 } },
  children = { { name = "turret", components = { Health = { armour = 2 } } } },
  on_spawned = function(world, tank) world:set(tank, "Enemy") end,
})
game.prefab("heavy_tank", {
  base = "tank", pool = 4,
  components = { Health = { points = 500 } },
  children = { { name = "turret", components = { Health = { points = 1 } } } },
})

game.fixed_rate(60)
game.group("order", { disabled = true })
game.system("late", noting "late", { group = "order", phase = "late" })
game.system("second", function(world) note(world, "second", world.dt * 30) end, { group = "order", every = 2 })
game.system("first", { group = "order", priority = 1 }, noting "first")
game.system("fixed", function(world) note(world, "fixed", world.dt * 30) end, { group = "order", phase = "fixed" })
game.system("unwanted", noting "unwanted", { group = "order" })
game.remove_system("unwanted")

game.component("Started", { text = "string" })
game.system("starter", {
  init = function(world) world:set_singleton("Started", { text = world:singleton("Started").text .. "init" }) end,
  pre_init = function(world) world:set_singleton("Started", { text = "pre " }) end,
})

game.group("watching", { disabled = true })
game.system("census", "Enemy", { group = "watching", react = function(world, added, removed)
  note(world, "added", #added, "removed", #removed)
end })
game.system("changes", "changed Health", function(world, _, health) note(world, "health", health.points) end,
            { group = "watching" })

game.layer("dungeon", {
  set_up = function(world) world:spawn_many(3, { Enemy = {} }) end,
  tear_down = function(world) note(world, "closing on", world:count("Enemy")) end,
})

game.group("listening")
game.hook("Size", { group = "listening", on_set = noting "sized" })
game.on(game.signal("Knock"), noting "knock", { group = "dungeon" })
