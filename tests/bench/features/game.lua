-- A large world that stands still, in which one feature is used a little in each tick.
--
-- A feature's `dress` gives each entity of the crowd more components, its `prepare` adds to the
-- world once, and its `use` runs in each tick. What has no other effect that a client could see
-- reports through `Proof`, and an error through the event `Failed`.
local game = require "orrery"

game.budget { seconds = 60, megabytes = 1024 }

-- A feature's own state, such as its timers, follows `size`.
local size = game.param("size", 10000, { min = 1000 })
local crowd_size = game.param("crowd", 10000, { min = 1000 })
local chosen = game.param("feature", "idle")

local Position = game.component("Position", { x = "f32", y = "f32" }, { step = 0.01, spatial = true })
local Health = game.component("Health", { points = "u32" })
local Proof = game.component("Proof", { tick = "u32" })
local Secret = game.component("Secret", { code = "u32" }, { replicate = "owner" })
local Likes = game.relation("Likes")
local Path = game.component("Path", { points = "f32[]", step = "u32" })
local Label = game.component("Label", { text = "string" })
local Blob = game.component("Blob", { data = "bytes" }, { replicate = "none" })
local Rare = game.component("Rare")
local Ping = game.event("Ping", { tick = "u32" })
local Failed = game.event("Failed", { message = "string" })
local Alarm = game.signal("Alarm")

-- `near` is in the players' views, and `far` is out of them. Both are part of the crowd.
local Props = game.component("Props", { near = "entity[8]", far = "entity[8]", extra = "entity" }, {
  replicate = "none",
})

local ROW = 100 -- entities, one unit apart; a view holds 10 by 10 of them

local function prove(world, props)
  world:set(props.near[8], Proof, { tick = world.tick })
end

-- Each player in turn gets an `on`, and then each an `off`.
local function take_turns(world, players)
  return players[world.tick % #players + 1], world.tick // #players % 2 == 0
end

-- A first view would take the whole world from a player, which is no small use.
local function with_views(players)
  local viewers = {}
  for _, player in ipairs(players) do
    if player.has_view then viewers[#viewers + 1] = player end
  end
  return viewers
end

local function numbers(count, first)
  local list = {}
  for i = 1, count do list[i] = first + i end
  return list
end

local function add_trail(ticks)
  return game.component("Trail", { x = "f32", y = "f32" }, { history = ticks, replicate = "none" })
end

local features = { idle = {}, joins = {} }

features.writes = {
  use = function(world, props) world:set(props.near[1], Health, { points = world.tick }) end,
}

features.spawns = {
  use = function(world, props)
    if props.extra then world:destroy(props.extra) end
    world:set_singleton(Props, { extra = world:spawn { Position = { x = 1, y = 1 }, Health = {} } })
  end,
}

features.hide = {
  use = function(world, props, players)
    local player, on = take_turns(world, players)
    player:hide(props.near[1], on)
  end,
}

features.show = {
  use = function(world, props, players)
    local player, on = take_turns(world, players)
    player:show(props.far[1], on)
  end,
}

features.groups = {
  prepare = function(world)
    local group = world:spawn()
    world:view_box(group, 50, 0, 52, 2)
    return group
  end,
  use = function(world, props, players)
    local player, on = take_turns(world, with_views(players))
    player:join_group(props.extra, on)
  end,
}

features.views = {
  prepare = function(world) return world:spawn { Position = { x = 20, y = 5 } } end,
  join = function(world, props, player) player:view(props.extra, 3) end,
  use = function(world, props) world:set(props.extra, Position, { x = 20 + world.tick % 50 }) end,
}

features.owners = {
  dress = function(components, i) components.Secret = { code = i } end,
  use = function(world, props, players) take_turns(world, players):own(props.near[1]) end,
}

features.hierarchies = {
  dress = function(components, i, crowd) components.ChildOf = crowd[i // 10] end,
  use = function(world, props)
    world:relate(props.near[8], game.ChildOf, props.near[1 + world.tick % 2])
    if props.extra then
      assert(#world:descendants(props.extra) == 1)
      world:destroy(props.extra)
    end
    local parent = world:spawn { Position = { x = 1, y = 1 } }
    world:spawn { Position = { x = 1, y = 2 }, ChildOf = parent }
    world:set_singleton(Props, { extra = parent })
  end,
}

features.relations = {
  dress = function(components, i, crowd) components.Likes = crowd[i - 1] end,
  use = function(world, props)
    local on = world.tick % 2 == 0
    world[on and "relate" or "unrelate"](world, props.near[1], Likes, props.far[1])
    assert(#world:holders(Likes, props.far[1]) <= 2)
  end,
}

features.lists = {
  dress = function(components, i) components.Path = { points = numbers(4, i) } end,
  use = function(world, props) world:set(props.near[1], Path, { points = numbers(4, world.tick) }) end,
}

-- A number beside a long list changes, and the list does not.
features.long_lists = {
  prepare = function(world)
    return world:spawn_many(size // 100, { Path = { points = numbers(1000, 0) } })[1]
  end,
  use = function(world, props) world:set(props.extra, Path, { step = world.tick }) end,
}

features.strings = {
  dress = function(components, i)
    components.Label = { text = "entity number " .. i }
    components.Name = { name = "e" .. i }
  end,
  use = function(world) world:set(world:lookup("e1"), Label, { text = "tick " .. world.tick }) end,
}

features.timers = {
  declare = function()
    game.on(Alarm, function(world) prove(world, world:singleton(Props)) end)
  end,
  prepare = function(world)
    for i = 1, 2 * size do world:after(1000000 + i, Alarm) end
  end,
  use = function(world, props)
    world:after(2, Alarm)
    if props.extra then world:cancel(props.extra) end
    world:set_singleton(Props, { extra = world:after(500, Alarm) })
  end,
}

-- A history costs a copy of each of its holders in every tick, so they are its use, and stay as few.
features.history = {
  declare = function() add_trail(30) end,
  prepare = function(world) return world:spawn_many(1000, { Trail = {} })[1] end,
  use = function(world, props)
    world:set(props.extra, "Trail", { x = world.tick })
    local past = world:get_at(props.extra, "Trail", world.tick - 10)
    if past and past.x == world.tick - 10 then prove(world, props) end
  end,
}

-- The world comes from a file, with `size` players who have left.
features.remembered = {
  join = function(world, props, player)
    player:remember()
    player.visits = (player.visits or 0) + 1
    if player.visits > 1 and world:client(size).visits == 1 then prove(world, props) end
  end,
}

features.events = {
  use = function(world, props, players)
    world:emit(Ping, { tick = world.tick })
    world:emit(Ping, { tick = world.tick }, { about = props.near[1] })
    take_turns(world, players):send(Ping, { tick = world.tick })
  end,
}

-- The players ask.
features.queries = {
  dress = function(components, i) components.Rare = i <= 8 and {} or nil end,
}

-- The game asks.
features.searches = {
  dress = features.queries.dress,
  use = function(world, props)
    local found = #world:select("Rare") + #world:near(5, 5, 1) + #world:in_box(0, 0, 1, 1)
    world:each("Rare, const Position", function() found = found + 1 end)
    found = found + #world:cast_ray { x = 0, y = 0, dx = 1, dy = 0, length = 2.5, radius = 0.1 }
    if found == 8 + 5 + 4 + 8 + 3 and world:count("Health") == crowd_size then prove(world, props) end
  end,
}

features.blobs = {
  prepare = function(world)
    return world:spawn_many(size // 100, { Blob = { data = ("x"):rep(64 << 10) } })[1]
  end,
  use = function(world, props)
    if #world:get(props.extra, Blob).data == 64 << 10 then prove(world, props) end
  end,
}

features.long_history = {
  declare = function()
    add_trail(300)
    game.column_system("drift", "Trail", function(world, trail) trail.x = trail.x + 1 end)
  end,
  prepare = function(world) return world:spawn_many(size // 10, { Trail = {} })[1] end,
  use = function(world, props)
    local past = world:get_at(props.extra, "Trail", world.tick - 299)
    if past and world:get(props.extra, "Trail").x - past.x == 299 then prove(world, props) end
  end,
}

local feature = assert(features[chosen], "there is no such feature")

if feature.declare then feature.declare() end

game.on_start(function(world)
  local crowd = {}
  for i = 1, crowd_size do
    local components = { Position = { x = (i - 1) % ROW, y = (i - 1) // ROW }, Health = {} }
    if feature.dress then feature.dress(components, i, crowd) end
    crowd[i] = world:spawn(components)
  end
  world:set_singleton(Props, {
    near = table.move(crowd, 1, 8, 1, {}),
    far = table.move(crowd, 81, 88, 1, {}),
    extra = feature.prepare and feature.prepare(world),
  })
end)

game.on_join({ has_view = "bool" }, function(world, player, args)
  player.has_view = args.has_view
  if args.has_view then player:view_box(0, 0, 9, 9) end
  if feature.join then feature.join(world, world:singleton(Props), player) end
end)

game.system("use", function(world)
  local players = world:clients()
  if not feature.use or #players == 0 then return end
  local succeeded, message = pcall(feature.use, world, world:singleton(Props), players)
  if not succeeded then world:emit(Failed, { message = message }) end
end)
