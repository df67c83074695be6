// Calling a function for each entity by its translation, where that is faster than the interpreter.
#pragma once

#include "runtime/script.h"

#include <sim/profile.h>
#include <translate/translate.h>

// Each returns NULL if the function is not to be translated. The second is for the function at
// `function` of a world:each, whose closures share one translation for the query at `query`.
script__translated *script__add_translated(lua_State *lua);
script__translated *script__find_translated(lua_State *lua, int function, int query);

void script__free_translations(script__state *script);

// Translates the frame's function, unless what it has is still right. False if it has none.
bool script__update_translation(const script__frame *frame);

// Call this as each run of a system begins.
void script__begin_translated(script__translated *self);

// Calls the function for the frame's row and those after it, and leaves the frame at the last. If
// it returns false, the interpreter must make the call for the frame's row next. It never raises.
bool script__run_translated(script__frame *frame);

// Tells the profile of anything in the function that is not translated.
void script__describe_translated(const script__translated *self, orr_call_counts *counts);

// Each tells the profile: of the translated calls since the last time, and of one that is not.
void script__count_translated(script__frame *frame);
void script__count_interpreted(const script__callback *callback, orr_exit why);

// The three parts of an orr_speculation. The first is given a frame for the system, with no chunk.
bool script__begin_parallel(script__frame *frame, size_t match_count);
void script__run_parallel(script__translated *self, const orr_chunk *chunk);
void script__end_parallel(script__translated *self, const script__callback *callback,
                          bool was_abandoned);

// A method of the world starts with this. If the translation has already made that call, it pushes
// the results and returns their count. Otherwise it returns -1.
int script__push_logged(lua_State *lua);
