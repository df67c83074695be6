-- Each runs both as a column system and for each entity. `is` compares in either.
local game = require "orrery"

local plain = {
  lt = function(a, b) return a < b end, le = function(a, b) return a <= b end,
  gt = function(a, b) return a > b end, ge = function(a, b) return a >= b end,
  eq = function(a, b) return a == b end, ne = function(a, b) return a ~= b end,
}
local function is(a, relation, b)
  return (type(a) == "number" and plain[relation] or a[relation])(a, b)
end

local function either_axis(formula)
  return function(world, a, b)
    formula(world, a, b, "x")
    formula(world, a, b, "y")
  end
end

return {
  move = either_axis(function(_, a, b, k) a[k] = a[k] + b[k] * 0.25 end),
  swap = either_axis(function(_, a, b, k) a[k], b[k] = b[k], a[k] end),
  read_after_write = either_axis(function(_, a, b, k)
    local old = a[k]
    a[k] = old * 2
    b[k] = a[k] - old + b[k]
  end),
  one_result_twice = either_axis(function(_, a, b, k)
    local sum = a[k] + b[k]
    a[k], b[k] = sum, sum
  end),
  constant = either_axis(function(_, a, _, k) a[k] = 3 end),
  almost_alike = function(_, a, b) a.x, a.y = a.x + b.x * 2, a.y + b.y * 4 end,
  crossed = function(_, a, b) a.x, a.y = a.x + b.y, a.y + b.x end,
  one_axis = function(_, a) a.y = -a.y end,
  unused = function(_, a, b) return a.x * b.y end,
  division = function(_, a, b) a.x, a.y, b.x, b.y = a.x // 4, a.y % 4, b.x % -4, b.y / 8 end,
  rounding = function(_, a, b)
    a.x, a.y, b.x, b.y = math.floor(a.x), math.ceil(a.y), math.abs(b.x), math.sqrt(b.y ^ 2)
  end,
  bounds = function(_, a, b) a.x, a.y, b.x = math.min(a.x, b.x, 3), math.max(1, a.y), math.clamp(b.x, -2, b.y) end,
  curves = function(_, a, b)
    a.x, a.y, b.x, b.y = math.sin(a.x), math.cos(a.y), math.atan(b.x, b.y), math.exp(b.y / 8)
  end,
  powers = function(_, a) a.x, a.y = math.log(math.abs(a.x) + 1), 1.5 ^ a.y end,
  comparisons = function(_, a, b)
    local bits = 0
    for relation in pairs(plain) do bits = bits * 2 + game.where(is(a.x, relation, b.x), 1, 0) end
    a.y = bits
  end,
  draws = function(world, a) a.x, a.y = world:draw(), world:draw(1) end,
}
