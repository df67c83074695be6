// Telling a translation what lies outside its function: upvalues, globals and the keys of tables.
#pragma once

#include "runtime/script.h"

#include <translate/translate.h>

// The context of a lookup.
typedef struct {
    script__state *script;
    int found; // a table in the registry with each lookup's value, by id
    orr_bytes dump;
} script__lookups;

// Notes the library's functions that the translator may know, before a game can replace them.
void script__name_built_ins(lua_State *lua);

// Call this before any lookup, and whenever the function may be another closure. `function` is its
// place in the registry.
void script__begin_lookups(script__lookups *lookups, int function);

// The first may raise. The second gives an unknown value instead.
orr_look_up_fn script__look_up;
orr_look_up_fn script__try_lookup;

// Pushes the bytecode of the Lua function at `index`, with its lines.
void script__push_bytecode(lua_State *lua, int index);
