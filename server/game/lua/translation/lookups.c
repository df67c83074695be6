#include "translation/lookups.h"

#include "api/grids.h"

#include <string.h>

enum {
    MAX_INHERITANCE_DEPTH = 8
};

static const orr_lua_value unknown = {ORR_LUA_UNKNOWN};

void script__name_built_ins(lua_State *lua) {
    script__push_kept(lua, SCRIPT__BUILT_INS);
    int names = lua_gettop(lua);
    lua_getglobal(lua, "ipairs");
    lua_pushliteral(lua, "ipairs");
    lua_rawset(lua, names);
    lua_getglobal(lua, "math");
    for (lua_pushnil(lua); lua_next(lua, names + 1);) {
        lua_pushfstring(lua, "math.%s", lua_tostring(lua, -2));
        lua_rawset(lua, names);
    }
    lua_settop(lua, names - 1);
}

void script__begin_lookups(script__lookups *lookups, int function) {
    lua_State *lua = lookups->script->lua;
    if (!lookups->found) {
        lua_newtable(lua);
        lookups->found = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    lua_rawgeti(lua, LUA_REGISTRYINDEX, lookups->found);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, function);
    lua_rawseti(lua, -2, ORR_LOOKUP_ROOT);
    lua_pop(lua, 1);
}

static orr_lua_value at_address(orr_lua_type type, const void *address) {
    orr_lua_value value = {address ? type : ORR_LUA_UNKNOWN};
    value.word.pointer = address;
    return value;
}

static orr_lua_value describe_function(lua_State *lua) {
    if (!lua_iscfunction(lua, -1)) {
        return at_address(ORR_LUA_FUNCTION, lua_topointer(lua, -1));
    }
    script__push_kept(lua, SCRIPT__BUILT_INS);
    lua_pushvalue(lua, -2);
    lua_rawget(lua, -2);
    const char *name = lua_tostring(lua, -1);
    lua_pop(lua, 2);
    return at_address(ORR_LUA_BUILT_IN, name);
}

static orr_lua_value describe_object(lua_State *lua) {
    const script__shape *shape = script__to_object(lua, -1, SCRIPT__SHAPE);
    if (shape) {
        return (orr_lua_value){ORR_LUA_COMPONENT, {shape->component}};
    }
    bool is_grid = script__to_object(lua, -1, SCRIPT__GRID);
    return at_address(ORR_LUA_GRID, is_grid ? script__check_grid(lua, -1) : NULL);
}

// Describes the value on top.
static orr_lua_value describe(lua_State *lua) {
    switch (lua_type(lua, -1)) {
    case LUA_TNIL:
        return (orr_lua_value){ORR_LUA_NIL};
    case LUA_TBOOLEAN:
        return (orr_lua_value){ORR_LUA_BOOLEAN, {lua_toboolean(lua, -1)}};
    case LUA_TNUMBER:
        return lua_isinteger(lua, -1)
                   ? (orr_lua_value){ORR_LUA_INTEGER, {lua_tointeger(lua, -1)}}
                   : (orr_lua_value){ORR_LUA_FLOAT, {.number = lua_tonumber(lua, -1)}};
    case LUA_TSTRING: {
        const char *text = lua_tostring(lua, -1);
        return strlen(text) == lua_rawlen(lua, -1) ? at_address(ORR_LUA_STRING, text) : unknown;
    }
    case LUA_TTABLE: {
        const void *table = lua_topointer(lua, -1);
        return at_address(table == script__of(lua)->world_table ? ORR_LUA_WORLD : ORR_LUA_TABLE,
                          table);
    }
    case LUA_TFUNCTION:
        return describe_function(lua);
    default:
        return describe_object(lua);
    }
}

// Pushes what the table on top has under the key. False if only a function could tell.
static bool push_member(lua_State *lua, const orr_lua_lookup *lookup) {
    for (int depth = 0; depth < MAX_INHERITANCE_DEPTH && lua_istable(lua, -1); depth++) {
        if (lookup->name) {
            lua_pushstring(lua, lookup->name);
        } else {
            lua_pushinteger(lua, lookup->index);
        }
        if (lua_rawget(lua, -2) != LUA_TNIL || luaL_getmetafield(lua, -2, "__index") == LUA_TNIL) {
            return true;
        }
        lua_replace(lua, -3);
        lua_pop(lua, 1);
    }
    return false;
}

// A table with any of these may stand for more than it holds.
static orr_lua_value count_keys(lua_State *lua) {
    static const char *const proxies[] = {"__index", "__pairs", "__len"};
    for (size_t i = 0; i < ORR_COUNT_OF(proxies); i++) {
        if (luaL_getmetafield(lua, -1, proxies[i]) != LUA_TNIL) {
            return unknown;
        }
    }
    orr_lua_value count = {ORR_LUA_INTEGER};
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        count.word.integer++;
    }
    return count;
}

typedef struct {
    luaL_Buffer buffer;
    bool has_begun; // lua_dump needs the function on top when it starts
} dump;

static int append_to_dump(lua_State *lua, const void *bytes, size_t size, void *context) {
    dump *out = context;
    if (!out->has_begun) {
        luaL_buffinit(lua, &out->buffer);
        out->has_begun = true;
    }
    luaL_addlstring(&out->buffer, bytes, size);
    return 0;
}

void script__push_bytecode(lua_State *lua, int index) {
    dump out;
    out.has_begun = false;
    lua_pushvalue(lua, index);
    if (lua_dump(lua, append_to_dump, &out, false) == 0) {
        luaL_pushresult(&out.buffer);
    } else {
        lua_pushliteral(lua, "");
    }
    lua_remove(lua, -2);
}

// The query is never released: the world has one for each text, however often it is asked for.
static orr_lua_value find_query(lua_State *lua, const char *text) {
    const orr_query *query = orr_create_query(script__world(lua), text);
    script__check(lua);
    script__read_terms(lua, text, &(script__terms){0});
    return at_address(ORR_LUA_QUERY, query);
}

// The owner is on top. Leaves there what must be kept.
static orr_lua_value find(script__lookups *lookups, const orr_lua_lookup *lookup) {
    lua_State *lua = lookups->script->lua;
    switch (lookup->kind) {
    case ORR_LOOK_UP_UPVALUE:
        return lua_getupvalue(lua, -1, (int)lookup->index) ? describe(lua) : unknown;
    case ORR_LOOK_UP_NAME:
    case ORR_LOOK_UP_INDEX:
        if (lua_istable(lua, -1)) {
            return push_member(lua, lookup) ? describe(lua) : unknown;
        }
        lua_getfield(lua, -1, lookup->name);
        return describe(lua);
    case ORR_LOOK_UP_KEY_COUNT:
        return count_keys(lua);
    case ORR_LOOK_UP_BYTECODE:
        script__push_bytecode(lua, -1);
        lookups->dump =
            (orr_bytes){(const uint8_t *)lua_tostring(lua, -1), (uint32_t)lua_rawlen(lua, -1)};
        return at_address(ORR_LUA_STRING, &lookups->dump);
    case ORR_LOOK_UP_COMPONENT:
        lua_pushstring(lua, lookup->name);
        return (orr_lua_value){ORR_LUA_COMPONENT, {script__check_component(lua, -1)->component}};
    case ORR_LOOK_UP_GRID:
        lua_pushstring(lua, lookup->name);
        return at_address(ORR_LUA_GRID, script__check_grid(lua, -1));
    default:
        return find_query(lua, lookup->name);
    }
}

orr_lua_value script__look_up(void *context, const orr_lua_lookup *lookup) {
    script__lookups *lookups = context;
    lua_State *lua = lookups->script->lua;
    int found = lua_gettop(lua) + 1;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, lookups->found);
    lua_rawgeti(lua, found, lookup->owner);
    orr_lua_value value = find(lookups, lookup);
    lua_rawseti(lua, found, lookup->kind == ORR_LOOK_UP_BYTECODE ? -1 : (lua_Integer)lookup->id);
    lua_settop(lua, found - 1);
    return value;
}

typedef struct {
    void *context;
    const orr_lua_lookup *lookup;
    orr_lua_value value;
} attempt;

static int make_attempt(lua_State *lua) {
    attempt *trying = lua_touserdata(lua, 1);
    trying->value = script__look_up(trying->context, trying->lookup);
    return 0;
}

orr_lua_value script__try_lookup(void *context, const orr_lua_lookup *lookup) {
    lua_State *lua = ((script__lookups *)context)->script->lua;
    attempt trying = {context, lookup, unknown};
    lua_pushcfunction(lua, make_attempt);
    lua_pushlightuserdata(lua, &trying);
    if (lua_pcall(lua, 1, 0, 0) != LUA_OK) {
        lua_pop(lua, 1);
    }
    return trying.value;
}
