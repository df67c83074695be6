local game = require "orrery"
local test = require "orrery.test"

local function keys_by(...)
  local keys = {}
  for key in ... do keys[#keys + 1] = key end
  return keys
end

test("pairs and next go in order of key", function(_, server)
  local client = server:join()
  local order = { -1, 0.5, 1, 2, math.maxinteger, "", "a", "ab", "b", false, true, game.Name, game.Owner, client }
  local set = {}
  for i = #order, 1, -1 do set[order[i]] = true end
  test.equal(keys_by(pairs(set)), order)
  test.equal(keys_by(next, set), order)
  test.equal({ next({}) }, {})
  test.equal({ next({ 5, 6 }, 1) }, { 2, 6 })
  test.equal(keys_by(pairs(setmetatable({}, { __pairs = function() return ipairs { 1 } end }))), { 1 })
  test.fails("no order", pairs, { [{}] = true })
end)

test("entries can go during a walk, and come between walks", function()
  for _, walk in ipairs { pairs, function(set) return next, set end } do
    local set, seen = { a = 1, b = 2, c = 3, d = 4 }, ""
    for key in walk(set) do
      seen, set[key], set.c = seen .. key, nil, nil
    end
    set.y, set.z = 1, 1
    test.equal({ seen, keys_by(walk(set)) }, { "abd", { "y", "z" } })
  end
end)

test("a walk with next is not quadratic", function()
  local set = {}
  for i = 1, 50000 do set[-i] = true end
  test.equal(#keys_by(next, set), 50000)
end)

test("sort is stable", function(world)
  for size = 0, 150, 15 do
    local items = {}
    for i = 1, size do items[i] = { rank = world:random(4), place = i } end
    table.sort(items, function(a, b) return a.rank < b.rank end)
    for i = 2, size do
      local a, b = items[i - 1], items[i]
      assert(a.rank < b.rank or a.rank == b.rank and a.place < b.place)
    end
  end
  local words = { "b", "B", "a" }
  table.sort(words)
  test.equal(words, { "B", "a", "b" })
end)

test("no text holds an address", function(world)
  test.equal({ tostring({}), tostring(print), tostring(world), tostring(game.Name) },
             { "table", "function", "world", "Name" })
  test.equal(("%d%% %5s %s %.1f"):format(1, {}, type, 0 / 0), "1% table function nan")
  test.equal({ tostring(0 / 0), tostring(-(0 / 0)) }, { "nan", "nan" })
  test.equal(tostring(setmetatable({}, { __tostring = function() return "mine" end })), "mine")
  test.fails("%p", string.format, "%-8p", {})
end)

test("a string has no fields, as in Lua", function()
  test.equal(("text").name, nil)
end)

test("maths", function()
  test.equal({ math.log(8, 2), math.log(1000, 10), 2 ^ 10, math.floor(2.5), math.max(1, 2.5), math.atan(0) },
             { 3, 3, 1024, 2, 2.5, 0 })
  test.equal({ math.clamp(5, 1, 3), math.clamp(0, 1, 3), math.clamp(2, 1, 3) }, { 3, 1, 2 })
  test.near(math.tan(math.pi / 4), 1, 1e-15)
  test.near(math.asin(0.5), math.pi / 6, 1e-15)
  test.near(math.acos(0.5), math.pi / 3, 1e-15)
end)

test("pcall and xpcall give what Lua's do", function()
  test.equal({ pcall(math.max, 1, 2) }, { true, 2 })
  test.equal({ pcall(error, { 1 }) }, { false, { 1 } })
  test.equal({ xpcall(error, string.upper, "no", 0) }, { false, "NO" })
  test.equal({ xpcall(select, error, 2, "a", "b", "c") }, { true, "b", "c" })
  test.equal((""):rep(1 << 60), "")
end)

local function drain(count, take)
  local set = {}
  for i = 1, count do set[-i] = true end
  for i = -count, -1 do
    assert(take(set) == i)
    set[i] = nil
  end
  test.equal({ take(set) }, { nil })
end

test("draining a table is not quadratic", function()
  drain(200000, function(set) return (next(set)) end)
  drain(200000, function(set)
    for key in pairs(set) do return key end -- luacheck: ignore 512
  end)
  drain(200000, function(set)
    local key = next(set)
    if key and key < -1 then rawset(set, key + 1, nil)[key + 1] = true end
    return key
  end)
end)

test("next gives the least key, whatever came and went", function(world)
  local set, held = {}, {}
  for round = 1, 20000 do
    local key = world:random(150)
    local value = world:random(100) < (round // 2000 % 2 == 0 and 70 or 10) or nil
    held[key] = value or false
    if round % 3 == 0 then rawset(set, key, value) else set[round % 3 == 1 and key + 0.0 or key] = value end
    local expected = {}
    for i = 1, 150 do expected[#expected + 1] = held[i] and i or nil end
    local least = next(set)
    assert(least == expected[1] and math.type(least or 0) == "integer" and getmetatable(set) == nil)
    if round % 50 == 0 then test.equal({ keys_by(pairs(set)), keys_by(next, set) }, { expected, expected }) end
    if least and round % 4 == 0 then set[least], held[least] = nil, false end
  end
end)

test("a class can gain methods late, and shows no guard", function()
  local Base, Derived = {}, {}
  local object = setmetatable({}, Derived)
  test.equal({ getmetatable(Derived) }, { nil })
  setmetatable(Derived, Base)
  Derived.__index, Base.__index, Base.answer = Derived, Base, 42
  assert(object.answer == 42 and getmetatable(Derived) == Base and getmetatable(Base) == nil)
  test.equal(keys_by(pairs(Base)), { "__index", "answer" })
end)

test("a function's name in an error does not depend on its aliases", function()
  test.fails("to 'string.char'", string.char, {})
end)

test("inherited fields are stored, and so is a packed list", function(world)
  local Base = { name = "inherited" }
  local entity = world:spawn { Name = setmetatable({}, { __index = setmetatable({}, { __index = Base }) }) }
  world:set(entity, "Bag", { items = table.pack(1, 2), weight = math.huge })
  world:sync()
  test.equal(world:name(entity), "inherited")
  test.equal(world:get(entity, "Bag"), { items = { 1, 2 }, weight = math.huge })
end)
