-- Games see Lua 5.4 without os, io and the like, and with math.clamp: see docs/lua.md.
std = "lua54"
not_globals = {
  "os", "io", "package", "load", "loadfile", "dofile", "coroutine", "collectgarbage", "debug", "warn",
}
read_globals = { math = { fields = { "clamp" } } }
exclude_files = { "build*/**" }

-- A callback names its arguments in full, and a game its components, used or not.
unused_args = false
ignore = { "211/[A-Z].*" }

-- Annotations describe what they do not use, and add to `math`.
files["**/*.d.lua"] = { unused = false, redefined = false, globals = { "math" } }
