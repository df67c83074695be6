// Replacing the functions of Lua's libraries, and guarding tables of functions against misuse.
#include "sandbox/library.h"

void script__refuse_state(lua_State *lua, const char *owner, int key) {
    script__raise(lua,
                  "cannot set %s%.80s after the game has loaded: state belongs in the world (a "
                  "component, a singleton or a client's data), which is saved and replayed; for a "
                  "temporary, write `local`",
                  owner, script__push_text(lua, key));
}

static int read_unknown_member(lua_State *lua) {
    orr_suggestion suggestion = script__wanting(lua, 2);
    script__consider_keys(lua, 1, &suggestion);
    const char *wanted = script__describe(lua, 2);
    script__raise(lua, "%s has no %.80s%s", script__push_text(lua, 1), wanted, suggestion.hint);
}

static int add_member(lua_State *lua) {
    if (!script__of(lua)->declaring) {
        script__refuse_state(lua, lua_pushfstring(lua, "%s.", script__push_text(lua, 1)), 2);
    }
    lua_rawset(lua, 1);
    return 0;
}

void script__guard_library(lua_State *lua, const char *name) {
    static const luaL_Reg guards[] = {
        {"__index", read_unknown_member}, {"__newindex", add_member}, {0}};
    script__push_metatable(lua, name, guards);
    lua_setmetatable(lua, -2);
}

void script__wrap_functions(lua_State *lua, const luaL_Reg *functions) {
    for (const luaL_Reg *function = functions; function->name; function++) {
        lua_getfield(lua, -1, function->name);
        lua_pushcclosure(lua, function->func, 1);
        lua_setfield(lua, -2, function->name);
    }
}

void script__fix_function_names(lua_State *lua, const char *name) {
    lua_getfield(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_createtable(lua, 0, 32);
    for (lua_pushnil(lua); lua_next(lua, -4);) {
        lua_setfield(lua, -3, lua_tostring(lua, -2));
    }
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}

void script__add_library(lua_State *lua, const char *name, lua_CFunction open,
                         void (*patch)(lua_State *lua)) {
    luaL_requiref(lua, name, open, true);
    if (patch) {
        patch(lua);
    }
    script__fix_function_names(lua, name);
    script__guard_library(lua, name);
    script__push_kept(lua, SCRIPT__MODULES);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, name);
    lua_pop(lua, 1);
}
