// The floor for a script: plain Lua 5.4 over arrays of floats, with no ECS, sandbox or budget.
#pragma once

#include <lua.h>
#include <stdint.h>

lua_State *open_bare(uint32_t count, float x_speed, float y_speed);
void step_bare(lua_State *lua, double dt);

// Of every x and y.
double sum_bare(lua_State *lua);
