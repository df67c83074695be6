// Queries that a script asks as it goes. They are cached by their text.
#include "api/api.h"
#include "translation/translated.h"

enum {
    MAX_CACHED = 256,
    MIN_TRANSLATED_MATCHES = 16, // Fewer would not pay for finding the function's translation.
};

typedef struct {
    orr_query *query;
    script__terms terms;
} cached_query;

// A query that is being walked lives on: the core holds the query, and the stack holds its terms.
static void empty_cache(lua_State *lua) {
    script__push_kept(lua, SCRIPT__QUERIES);
    for (lua_pushnil(lua); lua_next(lua, -2);) {
        orr_release_query(((cached_query *)lua_touserdata(lua, -1))->query);
        lua_pushvalue(lua, -2);
        lua_replace(lua, -2);
        lua_pushnil(lua);
        lua_rawset(lua, -4);
        script__of(lua)->query_count--;
    }
    lua_pop(lua, 1);
    ORR_ASSERT(script__of(lua)->query_count == 0);
}

// Leaves the cached query on the stack.
static const cached_query *check_query(lua_State *lua, int index) {
    if (lua_type(lua, index) != LUA_TSTRING) {
        luaL_checkstring(lua, index); // it turns a number into text, and refuses the rest
    }
    script__push_kept(lua, SCRIPT__QUERIES);
    lua_pushvalue(lua, index);
    if (lua_rawget(lua, -2) != LUA_TNIL) {
        return lua_touserdata(lua, -1);
    }
    const char *text = script__check_text(lua, index);
    if (script__of(lua)->query_count >= MAX_CACHED) {
        empty_cache(lua);
    }
    cached_query *cached = lua_newuserdatauv(lua, sizeof *cached, 0);
    cached->query = orr_create_query(script__world(lua), text);
    script__check(lua);
    script__read_terms(lua, text, &cached->terms);
    lua_pushvalue(lua, index);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, -5);
    script__of(lua)->query_count++;
    return cached;
}

const orr_query *script__check_query(lua_State *lua, int index) {
    int top = lua_gettop(lua);
    const orr_query *query = check_query(lua, lua_absindex(lua, index))->query;
    lua_settop(lua, top);
    return query;
}

const orr_query *script__optional_query(lua_State *lua, int index) {
    return lua_isnoneornil(lua, index) ? NULL : script__check_query(lua, index);
}

static int select_all(lua_State *lua) {
    return script__push_entities(lua, orr_matches(check_query(lua, 2)->query));
}

static int count(lua_State *lua) {
    lua_pushinteger(lua, orr_count(check_query(lua, 2)->query));
    return 1;
}

static int is_match(lua_State *lua) {
    orr_entity entity = script__optional_entity(lua, 2);
    return script__push_flag(lua, orr_is_match(check_query(lua, 3)->query, entity));
}

typedef struct {
    script__frame frame;
    uint32_t errors_left;
} walk;

static void visit(orr_chunk *chunk) {
    walk *walking = chunk->context;
    script__visit_chunk(&walking->frame, chunk, &walking->errors_left);
}

// The function's error is raised again here, once the core's walk is over.
static int each(lua_State *lua) {
    script__state *script = script__of(lua);
    lua_settop(lua, 3);
    const cached_query *cached = check_query(lua, 2);
    luaL_checktype(lua, 3, LUA_TFUNCTION);
    script__translated *translated = orr_count(cached->query) >= MIN_TRANSLATED_MATCHES
                                         ? script__find_translated(lua, 3, 2)
                                         : NULL;
    script__callback callback;
    script__bind(lua, 3, &callback, "%s", script->frame->callback->label);
    walk walking = {{
        .callback = &callback,
        .call = script->frame->call,
        .keeps_error = true,
        .terms = &cached->terms,
        .translated = translated,
    }};
    walking.errors_left = 1;
    bool fits = callback.parameter_count <= 1 + (int)cached->terms.count;
    if (fits) {
        orr_each_chunk(cached->query, visit, &walking);
    }
    luaL_unref(lua, LUA_REGISTRYINDEX, callback.function);
    script__check_parameters(lua, &callback, &cached->terms, 1);
    script__check(lua);
    script__poll_budget(&script->budget);
    if (walking.frame.rejected) {
        script->frame->rejected = true;
        script->frame->error = walking.frame.error;
    }
    if (walking.errors_left == 0) {
        lua_pushstring(lua, walking.frame.error.message);
        lua_error(lua);
    }
    return 0;
}

const luaL_Reg script__query_methods[] = {
    {"select", select_all}, {"count", count}, {"is_match", is_match}, {"each", each}, {0}};
