// What a script calls: `game`, which declares, and `world` and `client`, which play.
#pragma once

#include "calls/calls.h"
#include "sandbox/library.h"
#include "values/entities.h"
#include "values/push.h"
#include "values/read.h"
#include "values/references.h"

void script__open_api(lua_State *lua);

// script__open_api calls these.
void script__open_math(lua_State *lua);
void script__open_world(lua_State *lua);
void script__open_clients(lua_State *lua);

// Hands the callbacks that the script has set to the sim, which takes them all at once.
void script__finish_declaring(lua_State *lua);

// Call this once the game has loaded.
void script__translate_systems(script__state *script);

// The members of `game`.
extern const luaL_Reg script__type_declarations[];
extern const luaL_Reg script__component_declarations[];
extern const luaL_Reg script__system_declarations[];
extern const luaL_Reg script__schedule_declarations[];
extern const luaL_Reg script__hook_declarations[];
extern const luaL_Reg script__signal_declarations[];
extern const luaL_Reg script__post_declarations[];
extern const luaL_Reg script__prefab_declarations[];
extern const luaL_Reg script__path_declarations[];
extern const luaL_Reg script__player_declarations[];
extern const luaL_Reg script__migration_declarations[];
extern const luaL_Reg script__account_declarations[];
extern const luaL_Reg script__drawing_declarations[];

// The methods of `world`.
extern const luaL_Reg script__entity_methods[];
extern const luaL_Reg script__spawn_methods[];
extern const luaL_Reg script__relation_methods[];
extern const luaL_Reg script__query_methods[];
extern const luaL_Reg script__path_methods[];
extern const luaL_Reg script__space_methods[];
extern const luaL_Reg script__signal_methods[];
extern const luaL_Reg script__post_methods[];
extern const luaL_Reg script__service_methods[];
extern const luaL_Reg script__schedule_methods[];
extern const luaL_Reg script__client_methods[];
extern const luaL_Reg script__account_methods[];
extern const luaL_Reg script__view_methods[];
extern const luaL_Reg script__random_methods[];

// The methods of `client`.
extern const luaL_Reg script__client_view_methods[];
extern const luaL_Reg script__client_signal_methods[];

// Pushes nil unless the key is `transfer`, `account` or `transferred_from`. Games have long been
// free to keep their own data under these keys, so that comes first.
void script__push_account_member(lua_State *lua, uint32_t client, const char *key);

// Adds lists of functions, up to a NULL, to the table on top. Each is called through `caller`,
// which checks what they all require and ends with script__call_checked. That raises the failure of
// the function's last call to the world, so only one that goes on after a call needs script__check.
void script__add_functions(lua_State *lua, const luaL_Reg *const *lists, lua_CFunction caller);
int script__call_checked(lua_State *lua);

// Raises where the world may not be used: while the game loads, and in a merge.
script__state *script__running(lua_State *lua);

// As script__running, and also raises unless the value at `index` is a client.
uint32_t script__check_client(lua_State *lua, int index);

// Notes the entity, so that it can be destroyed if the call runs out of a budget.
void script__note_spawn(lua_State *lua, orr_entity entity);

// Each returns 1, so that a function can end with it.
int script__push_client(lua_State *lua, uint32_t id);               // nil if it is not known
int script__push_spawned(lua_State *lua, orr_entity entity);        // notes it too
int script__push_declared(lua_State *lua, orr_component component); // raises if that failed
int script__push_flag(lua_State *lua, bool flag);

// Binds the function under that option, if there is one. `owner` ends the callback's label.
bool script__bind_option(lua_State *lua, int options, const char *option,
                         script__callback *callback, const char *owner);
int32_t script__priority_option(lua_State *lua, int options);
orr_phase script__phase_option(lua_State *lua, int options);
orr_replicate script__replicate_option(lua_State *lua, int options);

// 0 if there is none. Otherwise it leaves the option's value on the stack.
orr_component script__component_option(lua_State *lua, int options, const char *name);

// A hook or a receiver cannot be removed, since a restored world would have it again. It may join a
// group or a layer instead, whose switch is saved. Returns NULL if it joins none, and is always on.
const char *script__group_option(lua_State *lua, int options);

static inline bool script__is_on(const orr_world *world, const char *group) {
    return !group || orr_system_enabled(world, group);
}

// A body that calls the frame's callback with the world, and then the frame's entity if it has one.
int script__call_with_world(lua_State *lua);

// Calls the frame's callback for each entity of the chunk, while errors are left. An error ends
// the call for one entity only.
void script__visit_chunk(script__frame *frame, const orr_chunk *chunk, uint32_t *errors_left);

// The query whose text is at `index`. It lasts until the script asks for another.
const orr_query *script__check_query(lua_State *lua, int index);
const orr_query *script__optional_query(lua_State *lua, int index); // NULL for nil
