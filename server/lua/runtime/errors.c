// An error reads `game.lua:12: system "move", entity 7: what went wrong`.
#include "runtime/arguments.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void script__raise(lua_State *lua, const char *format, ...) {
    orr_error error;
    va_list arguments;
    va_start(arguments, format);
    orr_set_error_list(&error, ORR_MISUSE, format, arguments);
    va_end(arguments);
    luaL_error(lua, "%s", error.message);
    abort();
}

void script__check(lua_State *lua) {
    orr_error *failure = &script__of(lua)->failure;
    if (failure->code != ORR_OK) {
        failure->code = ORR_OK;
        script__raise(lua, "%s", failure->message);
    }
}

void script__blame(script__frame *frame, const char *place, const char *message) {
    const script__callback *callback = frame->callback;
    char entity[32] = "";
    if (frame->entity) {
        snprintf(entity, sizeof entity, ", entity %" PRIu64, frame->entity);
    }
    frame->rejected = false;
    orr_set_error(&frame->error, ORR_MISUSE, "%s: %s%s%s%s", place ? place : callback->place,
                  callback->label, entity, callback->label[0] ? ": " : "", message);
}

void script__blame_overrun(script__frame *frame, const char *place) {
    const script__budget *budget = &frame->callback->script->budget;
    if (frame->overran && frame->error.code != ORR_OK) {
        return; // a call within this one has said where
    }
    char message[128] = "it ran out of time: is there an endless loop? (see game.budget)";
    if (budget->overrun == SCRIPT__OUT_OF_MEMORY) {
        snprintf(message, sizeof message,
                 "it ran out of memory: a script has %zu MiB (see game.budget)",
                 script__memory_limit(budget) >> 20);
    }
    script__blame(frame, place, message);
}

// The size of the "file:line" that Lua puts before a message, or 0.
static size_t place_size(const char *message) {
    size_t name = strcspn(message, ":");
    size_t digits = message[name] ? strspn(message + name + 1, "0123456789") : 0;
    size_t size = name + 1 + digits;
    return digits > 0 && name < LUA_IDSIZE && strncmp(message + size, ": ", 2) == 0 ? size : 0;
}

static void find_place(lua_State *lua, char *place, size_t capacity) {
    lua_Debug level;
    for (int depth = 0; lua_getstack(lua, depth, &level); depth++) {
        lua_getinfo(lua, "Sl", &level);
        if (level.currentline > 0) {
            snprintf(place, capacity, "%s:%d", level.short_src, level.currentline);
            return;
        }
    }
}

// Lua says "attempt to call a nil value (method 'kik')".
static bool find_culprit(const char *message, const char *opening, orr_suggestion *suggestion) {
    const char *found = strstr(message, opening);
    if (found) {
        const char *name = found + strlen(opening);
        suggestion->wanted = (orr_string){name, (uint32_t)strcspn(name, "'")};
    }
    return found != NULL;
}

static void suggest(lua_State *lua, const char *message, orr_suggestion *suggestion) {
    if (find_culprit(message, "nil value (global '", suggestion)) {
        script__consider_variables(lua, suggestion);
    } else if (find_culprit(message, "nil value (method '", suggestion)) {
        script__push_slot(lua, SCRIPT__CLIENT_METHODS);
        script__consider_keys(lua, -1, suggestion);
    }
}

// Reading back what was only just spawned is the commonest way to come by a nil.
static const char *explain_nil(const script__state *script, const char *message) {
    bool was_empty = script->missed_serial == script->frame->serial &&
                     orr_alive(script->world, script->missed_entity) &&
                     !orr_next_component(script->world, script->missed_entity, 0);
    return was_empty && strstr(message, "attempt to index a nil value")
               ? "; world:get found its entity empty: what is spawned or set waits for the next "
                 "sync"
               : "";
}

int script__describe_error(lua_State *lua) {
    script__state *script = script__of(lua);
    script__frame *frame = script->frame;
    char place[sizeof frame->callback->place];
    memcpy(place, frame->callback->place, sizeof place);
    find_place(lua, place, sizeof place);
    if (script->budget.overrun) {
        script__blame_overrun(frame, place);
        return 0;
    }
    if (frame->rejected) {
        return 0;
    }
    const char *message = script__push_text(lua, 1);
    size_t size = place_size(message);
    if (size > 0) {
        snprintf(place, sizeof place, "%.*s", (int)size, message);
        message += size + 2;
    }
    if (frame->keeps_error) {
        orr_set_error(&frame->error, ORR_MISUSE, "%s: %s", place, message);
        return 0;
    }
    orr_suggestion suggestion = {0};
    suggest(lua, message, &suggestion);
    script__blame(
        frame, place,
        lua_pushfstring(lua, "%s%s%s", message, suggestion.hint, explain_nil(script, message)));
    return 0;
}
