// What systems, hooks, receivers and layers have in common.
#include "api/api.h"
#include "translation/translated.h"

#include <support/storage.h>
#include <support/turns.h>

#include <string.h>

bool script__bind_option(lua_State *lua, int options, const char *option,
                         script__callback *callback, const char *owner) {
    bool present = script__push_option(lua, options, option, LUA_TFUNCTION);
    if (present) {
        script__bind(lua, -1, callback, "%s of %s", option, owner);
        lua_pop(lua, 1);
    }
    return present;
}

int32_t script__priority_option(lua_State *lua, int options) {
    return (int32_t)script__integer_option(lua, options, "priority", INT32_MIN, INT32_MAX, 0);
}

orr_phase script__phase_option(lua_State *lua, int options) {
    static const char *const phases[] = {"update", "fixed", "late", NULL};
    return script__word_option(lua, options, "phase", phases);
}

orr_replicate script__replicate_option(lua_State *lua, int options) {
    static const char *const audiences[] = {"all", "owner", "none", NULL};
    return script__word_option(lua, options, "replicate", audiences);
}

orr_component script__component_option(lua_State *lua, int options, const char *name) {
    bool given = script__push_option(lua, options, name, LUA_TNONE);
    return given ? script__check_component(lua, -1)->component : 0;
}

const char *script__group_option(lua_State *lua, int options) {
    const orr_world *world = script__world(lua);
    const char *name = script__text_option(lua, options, "group");
    if (!name) {
        return NULL;
    }
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (uint32_t i = 0; i < orr_system_count(world); i++) {
        orr_system_info group = orr_describe_system(world, i);
        if (group.is_group && strcmp(group.name, name) == 0) {
            return memcpy(script__keep_memory(lua, strlen(name) + 1), name, strlen(name) + 1);
        }
        if (group.is_group) {
            orr_consider(&suggestion, group.name);
        }
    }
    script__raise(lua, "unknown group \"%.80s\"%s", name, suggestion.hint);
}

int script__call_with_world(lua_State *lua) {
    orr_entity entity = script__of(lua)->frame->entity;
    script__push_callback(lua);
    lua_call(lua, 1 + (entity ? script__push_entity(lua, entity) : 0), 0);
    return 0;
}

static bool next_row(script__frame *frame) {
    if (frame->takes_turns) {
        return ++frame->turn_count < ORR_CHUNK_ROWS && orr_next_turn(frame->chunk->world);
    }
    return ++frame->row < frame->chunk->count;
}

// A system's function gets the world first, and the function of world:each does not.
static void interpret_row(lua_State *lua, script__frame *frame, int function) {
    script__state *script = script__of(lua);
    bool is_system = frame->outer == NULL;
    frame->entity = frame->chunk->entities[frame->row];
    frame->serial = ++script->last_serial;
    if (is_system && !frame->translated) {
        script->chains.spawned.count = 0;
    }
    lua_pushvalue(lua, function);
    if (is_system) {
        lua_pushvalue(lua, function + 1);
    }
    lua_pushinteger(lua, (lua_Integer)frame->entity);
    lua_call(lua, is_system + 1 + script__push_terms(lua, frame), 0);
    script->last_serial++;
}

// Returns true after the last row, or false at one that needs the interpreter.
static bool run_translated_rows(script__frame *frame) {
    bool is_done = false;
    while (!is_done && script__run_translated(frame)) {
        is_done = !next_row(frame);
    }
    script__count_translated(frame);
    return is_done;
}

static int visit_rows(lua_State *lua) {
    script__frame *frame = script__of(lua)->frame;
    luaL_checkstack(lua, ORR_MAX_TERMS + 8, NULL);
    script__push_callback(lua);
    int function = lua_gettop(lua) - 1;
    do {
        interpret_row(lua, frame, function);
    } while (next_row(frame) && !(frame->translated && run_translated_rows(frame)));
    return 0;
}

void script__visit_chunk(script__frame *frame, const orr_chunk *chunk, uint32_t *errors_left) {
    frame->chunk = chunk;
    frame->columns = chunk->columns;
    frame->shortcut = frame->translated ? run_translated_rows : NULL;
    for (frame->row = 0; *errors_left > 0 && frame->row < chunk->count; frame->row++) {
        if (!script__call(frame, visit_rows)) {
            *errors_left = frame->overran ? 0 : *errors_left - 1;
        }
    }
}
