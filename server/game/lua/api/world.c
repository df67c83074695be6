// `world` is an empty table, so that nothing can be kept in it. Its members are in its __index.
#include "api/api.h"
#include "api/bodies.h"
#include "api/grids.h"
#include "api/maps.h"
#include "translation/translated.h"
#include "values/parts.h"

#include <orrery/post.h>
#include <orrery/snapshot.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int sync_now(lua_State *lua) {
    orr_sync(script__world(lua));
    return 0;
}

static int clear(lua_State *lua) {
    orr_clear(script__world(lua));
    return 0;
}

static int hash(lua_State *lua) {
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, orr_hash(script__world(lua)));
    lua_pushstring(lua, digits);
    return 1;
}

// Returns what pcall would.
static int transaction(lua_State *lua) {
    orr_world *world = script__world(lua);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_settop(lua, 2);
    orr_begin(world);
    script__check(lua);
    script__of(lua)->in_transaction = true;
    int status = lua_pcall(lua, 0, LUA_MULTRET, 0);
    if (status == LUA_OK) {
        orr_commit(world);
    } else {
        orr_rollback(world);
    }
    script__end_transaction(lua, status != LUA_OK);
    return script__finish_protected(lua, status, 1);
}

static int list_world(lua_State *lua) {
    lua_settop(lua, 2);
    luaL_checktype(lua, 2, LUA_TTABLE);
    script__check_options(lua, 2, "open", "max_players", "meta");
    script__scratch scratch = script__open_scratch(lua);
    orr_datum meta = {ORR_DATUM_NIL};
    if (script__push_option(lua, 2, "meta", LUA_TNONE)) {
        meta = script__read_datum(&scratch, -1);
    }
    orr_listing listing = {
        .open = script__flag_option(lua, 2, "open"),
        .max_players = (uint32_t)script__integer_option(lua, 2, "max_players", 1, UINT32_MAX, 0),
        .meta = &meta,
    };
    orr_list_world(script__sim(lua), &listing);
    return 0;
}

static int finish_world(lua_State *lua) {
    lua_settop(lua, 2);
    script__scratch scratch = script__open_scratch(lua);
    orr_datum result = script__read_datum(&scratch, 2);
    orr_finish(script__sim(lua), &result);
    return 0;
}

static int read_property(lua_State *lua) {
    static const char *const properties[] = {"tick", "time", "rate",  "seed",
                                             "name", "now",  "sender"};
    const orr_world *world = script__world(lua);
    orr_suggestion suggestion = script__wanting(lua, 2);
    if (orr_string_is(suggestion.wanted, "tick")) {
        lua_pushinteger(lua, (lua_Integer)orr_current_tick(world));
    } else if (orr_string_is(suggestion.wanted, "time")) {
        lua_pushnumber(lua, (double)orr_current_tick(world) / orr_rate(world));
    } else if (orr_string_is(suggestion.wanted, "rate")) {
        lua_pushnumber(lua, orr_rate(world));
    } else if (orr_string_is(suggestion.wanted, "seed")) {
        lua_pushinteger(lua, (lua_Integer)orr_seed(world));
    } else if (orr_string_is(suggestion.wanted, "name")) {
        lua_pushstring(lua, orr_sim_name(script__running(lua)->sim));
    } else if (orr_string_is(suggestion.wanted, "now")) {
        lua_pushinteger(lua, orr_now(script__running(lua)->sim));
    } else if (orr_string_is(suggestion.wanted, "sender")) {
        lua_pushstring(lua, orr_sender(script__sim(lua)));
    } else {
        for (size_t i = 0; i < ORR_COUNT_OF(properties); i++) {
            orr_consider(&suggestion, properties[i]);
        }
        script__consider_keys(lua, 1, &suggestion);
        script__raise(lua, "world has no %.80s%s", script__describe(lua, 2), suggestion.hint);
    }
    return 1;
}

static int refuse_write(lua_State *lua) {
    script__refuse_state(lua, "world.", 2);
}

static int call_method(lua_State *lua) {
    if (lua_topointer(lua, 1) != script__running(lua)->world_table) {
        script__raise(lua, "a method of the world is called with a colon, as in world:spawn()");
    }
    int count = script__push_logged(lua);
    return count >= 0 ? count : script__call_checked(lua);
}

// The __call of strings. Any other string fails in Lua's own words.
static int call_name(lua_State *lua) {
    if (lua_topointer(lua, 2) == script__of(lua)->world_table &&
        strcmp(lua_tostring(lua, 1), orr_sim_name(script__sim(lua))) == 0) {
        lua_remove(lua, 1);
        return call_method(lua);
    }
    lua_Debug call;
    bool is_named = lua_getstack(lua, 0, &call) && lua_getinfo(lua, "n", &call) && call.name;
    script__raise(lua, "attempt to call a string value%s",
                  is_named ? lua_pushfstring(lua, " (%s '%s')", call.namewhat, call.name) : "");
}

// `world.name` is the world's name, and `world:name(entity)` an entity's. So the method is taken
// from the members on top, and is reached by calling that string.
static void make_name_callable(lua_State *lua) {
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_getfield(lua, -3, "name");
    lua_getupvalue(lua, -1, 1);
    lua_pushcclosure(lua, call_name, 1);
    lua_setfield(lua, -3, "__call");
    lua_pop(lua, 3);
    lua_pushnil(lua);
    lua_setfield(lua, -2, "name");
}

static void push_members(lua_State *lua) {
    static const luaL_Reg own[] = {{"sync", sync_now},
                                   {"clear", clear},
                                   {"hash", hash},
                                   {"transaction", transaction},
                                   {"list", list_world},
                                   {"finish", finish_world},
                                   {0}};
    static const luaL_Reg *const methods[] = {
        own,
        script__entity_methods,
        script__spawn_methods,
        script__relation_methods,
        script__path_methods,
        script__query_methods,
        script__space_methods,
        script__sight_methods,
        script__signal_methods,
        script__post_methods,
        script__service_methods,
        script__schedule_methods,
        script__client_methods,
        script__account_methods,
        script__view_methods,
        script__random_methods,
        script__grid_methods,
        script__map_methods,
        script__grid_column_methods,
        script__occupant_methods,
        NULL,
    };
    lua_createtable(lua, 0, 256);
    lua_pushnumber(lua, 0); // The first key that is added is found at the first try.
    lua_setfield(lua, -2, "dt");
    script__add_functions(lua, methods, call_method);
    make_name_callable(lua);
    script__push_metatable(lua, "world", (const luaL_Reg[]){{"__index", read_property}, {0}});
    lua_setmetatable(lua, -2);
}

void script__open_world(lua_State *lua) {
    lua_newtable(lua);
    script__of(lua)->world_table = lua_topointer(lua, -1);
    script__push_metatable(lua, "world", (const luaL_Reg[]){{"__newindex", refuse_write}, {0}});
    push_members(lua);
    lua_pushvalue(lua, -1);
    script__keep(lua, SCRIPT__WORLD_MEMBERS);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
    script__keep(lua, SCRIPT__WORLD);
}
