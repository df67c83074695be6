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
