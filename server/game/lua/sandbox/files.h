// What a script can take from its folder: Lua files, data and C modules.
#pragma once

#include "runtime/script.h"

// Raises if the file cannot be read.
const orr_game_file *script__need_file(lua_State *lua, const char *name);

// Pushes the file as a function.
void script__load_file(lua_State *lua, const orr_game_file *file);

// The same for a file of the game's folder, which is compiled only once for all its worlds.
void script__load_shared_file(lua_State *lua, const orr_game_file *file);

// Returns the file that the first argument names, while the game loads.
const orr_game_file *script__check_data_file(lua_State *lua);

int script__require(lua_State *lua);
int script__read_json(lua_State *lua);
int script__read_csv(lua_State *lua);
extern const luaL_Reg script__file_functions[];
