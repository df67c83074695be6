-- Returns a line for each of many made-up searches, with what each function gave, or that it failed.
local PIECES = {
  "a", "b", "a", ".", "%a", "%d", "%S", "%p", "%u", "%x", "%c", "%W", "%g", "%l", "*", "+", "-", "?", "*", "(", ")",
  "()", "(a*)", "(.)", "[ab]", "[^a]", "[a-c]", "[]]", "[%d-]", "[^]", "[", "]", "^", "$", "%", "%1", "%0", "%b()",
  "%f[%w]", "%.", "\0", "%z", "%Z",
}
local LETTERS = { "a", "a", "b", "ab", "F", "1", " ", "(", ")", "]", "-", "^", "\0", "é" }
local REPLACEMENTS = { "x", "%0%%", "%1", "%2", "%", { a = 1, b = false }, string.upper }

local seed = 1
local function pick(list)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return list[(seed >> 8) % #list + 1]
end

local function join(list)
  local text = ""
  for _ = 1, pick { 0, 1, 2, 3, 4, 6 } do text = text .. pick(list) end
  return text
end

local function match_all(...)
  local found = {}
  for first, second in string.gmatch(...) do found[#found + 1] = first .. "," .. tostring(second) end
  return table.concat(found, ";")
end

local function try(...)
  local results = table.pack(pcall(...))
  for i = 1, results.n do results[i] = tostring(results[i]) end
  return results[1] == "true" and table.concat(results, "|") or "failed"
end

local lines = {}
for i = 1, 6000 do
  local text, pattern, from = join(LETTERS), join(PIECES), pick { 1, 1, 1, 0, 2, -2, 5, -9 }
  lines[i] = ("%q"):format(table.concat({
    text, pattern, try(string.find, text, pattern, from), try(string.find, text, pattern, from, true),
    try(string.match, text, pattern, from), try(match_all, text, pattern, from),
    try(string.gsub, text, pattern, pick(REPLACEMENTS), pick { 1, 99 }),
  }, " "))
end
return table.concat(lines, "\n")
