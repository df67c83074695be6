-- Distances are in map units, and times in seconds.
local game = require "orrery"

return {
  bots = game.param("bots", 4, { min = 0, max = 1000 }),
  size = game.param("size", 0, { min = 0, max = 64 }), -- of a match; 0 is endless practice
  seconds = game.param("seconds", 120, { min = 1, max = 3600 }),
  seats = game.param("seats", 64, { min = 1 }),
  winning_score = game.param("winning_score", 50, { min = 1 }),
  sight = game.param("sight", 400.0, { min = 1 }),

  fighter_radius = 10,
  thrust = 600,
  drag = 3,
  full_health = 100,
  respawn_time = 2,

  shot_speed = 400,
  shot_time = 1,
  shot_damage = 25,
  reload_time = 0.3,
  rifle_range = 400,
  rifle_damage = 20,
  points_for_a_kill = 5,
  results_time = 2,

  restock_time = 5,
  medkit_health = 50,
}
