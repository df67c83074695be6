// Loads a game's code: a built-in, a C module, or a Lua script with any modules of its own.
// Any thread may call these.
#pragma once

#include <lua/lua_game.h>
#include <sim/sim.h>

// One load of a game. It is reference-counted, and each of its sims holds it until that sim ends.
typedef struct orr_code orr_code;

// NULL if no game has that name. `own` is the game of a program that embeds the server, or NULL.
const orr_game *orr_find_built_in(const char *name, const orr_game *own);

// Files from outside the game's folder. Each is NAME=PATH, as orr_add_game_input takes them. They
// are borrowed for as long as the code may be loaded again.
typedef struct {
    const char *const *items;
    size_t count;
} orr_game_inputs;

// `name` is a built-in's, or else the path of a .so, a .lua file or a folder with game.lua.
// ORR_BAD_ARGS means that `name` is none of these.
orr_code *orr_load_code(const char *name, const orr_game *own, orr_printer printer,
                        orr_game_inputs inputs, orr_error *error);

// Has a game in Lua translate none of its systems, after a reload too. Call it before it has a sim.
void orr_interpret_code(orr_code *code);

// Whether any world has read the input with this index so far.
bool orr_has_read_input(const orr_code *code, size_t index);

// Loads the game again from its files as they are now. `code` is left as it is.
orr_code *orr_reload_code(orr_code *code, orr_error *error);

orr_code *orr_retain_code(orr_code *code);
void orr_release_code(orr_code *code); // `code` may be NULL.

// Unless the game is built in, its `version` is a fingerprint of its files.
const orr_game *orr_code_game(const orr_code *code);

// The path that the game was loaded from; NULL for a built-in game.
const char *orr_code_path(const orr_code *code);

// NULL unless the game is in Lua.
const orr_lua_game *orr_code_script(const orr_code *code);

// A number that changes when one of the game's files does.
uint64_t orr_stamp_files(orr_code *code);

// Like orr_create_sim, for a game from orr_code_game, but with a new copy of its modules and so of
// their statics. A built-in game's statics cannot be copied.
orr_sim *orr_create_fresh_sim(const orr_sim_desc *desc, orr_error *error);
