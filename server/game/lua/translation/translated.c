// When a translation is used is a matter of speed alone, and never changes a result.
#include "translation/translated.h"

#include "calls/calls.h"
#include "translation/lookups.h"
#include "values/entities.h"
#include "values/stale.h"

#include <sim/profile.h>
#include <support/speculation.h>

#include <stdatomic.h>

// Checking a translation's lookups takes about as long as interpreting a call. It is needed after
// any other Lua, and so after each exit.
enum {
    MIN_CALLS_A_CHECK = 4,
    TRIAL_CALLS = 64,     // If these took too many checks,
    RESTING_CALLS = 2048, // the interpreter makes this many.
    MAX_TRANSLATIONS = 8, // of one function, as what it looks up changes
    MAX_EACH_FUNCTIONS = 256,
    MIN_PARALLEL_MATCHES = 256,
    SERIAL_RUNS = 16, // after a parallel one that was abandoned
};

struct script__translated {
    script__lookups lookups; // first, since it is the translation's context
    script__translated *next;
    orr_translation *translation;
    uint32_t translation_count;

    // What was current when the lookups were last checked.
    uint64_t serial;
    uint64_t tick;
    uint64_t random_key;

    uint32_t trial_calls;
    uint32_t trial_checks;
    uint32_t resting_calls;

    uint32_t serial_runs;
    atomic_size_t parallel_calls;

    orr_entity last_spawner;
    uint64_t uncounted_calls;
    orr_exit last_exit;
};

static bool is_forced(const script__state *script) {
    return script->game->translation == ORR_TRANSLATE_ALWAYS;
}

script__translated *script__add_translated(lua_State *lua) {
    script__state *script = script__of(lua);
    if (script->game->translation == ORR_TRANSLATE_NEVER) {
        return NULL;
    }
    script__translated *self = script__keep_memory(lua, sizeof *self);
    self->lookups.script = script;
    self->next = script->translated;
    script->translated = self;
    return self;
}

script__translated *script__find_translated(lua_State *lua, int function, int query) {
    script__state *script = script__of(lua);
    if (script->game->translation == ORR_TRANSLATE_NEVER || lua_iscfunction(lua, function)) {
        return NULL;
    }
    script__push_kept(lua, SCRIPT__TRANSLATED);
    script__push_bytecode(lua, function);
    lua_pushvalue(lua, query);
    lua_concat(lua, 2);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, -3);
    script__translated *self = lua_touserdata(lua, -1);
    if (!self && script->each_count < MAX_EACH_FUNCTIONS) {
        script->each_count++;
        self = script__add_translated(lua);
        lua_pushvalue(lua, -2);
        lua_pushlightuserdata(lua, self);
        lua_rawset(lua, -5);
    }
    lua_pop(lua, 3);
    return self;
}

void script__free_translations(script__state *script) {
    for (script__translated *self = script->translated; self; self = self->next) {
        orr_free_translation(self->translation);
    }
}

// Entering the script takes one serial number, so nothing else has run if that is the next.
void script__begin_translated(script__frame *frame) {
    script__translated *self = frame->translated;
    uint64_t tick = orr_current_tick(frame->chunk->world);
    if (!frame->outer && frame->serial == self->serial + 1 && tick == self->tick &&
        frame->chunk->random_key == self->random_key) {
        self->serial = frame->serial;
    }
    self->tick = tick;
}

// A system keeps only what the call for one entity has spawned.
static void begin_spawns(const script__frame *frame, orr_entity caller) {
    if (!frame->outer && caller != frame->translated->last_spawner) {
        frame->callback->script->chains.spawned.count = 0;
    }
    frame->translated->last_spawner = caller;
}

// As script__note_spawn, which may raise.
static void note_spawn(void *context, orr_entity caller, orr_entity spawned) {
    script__state *script = ((script__lookups *)context)->script;
    begin_spawns(script->frame, caller);
    if (spawned && !script->frame->callback->runs_once) {
        (void)ORR_PUSH(NULL, &script->chains.spawned, spawned);
    }
}

// What a system's call has used is forgotten with it, but world:each is part of a longer call.
static void note_use(void *context, orr_entity entity, orr_component component, orr_field_mask read,
                     orr_field_mask written) {
    script__note_use(((script__lookups *)context)->script->lua, entity, component, read, written);
}

static orr_lua_parameter describe_term(const script__term *term) {
    orr_lua_argument gives = term->has_values  ? ORR_GIVES_VALUE
                             : term->is_target ? ORR_GIVES_TARGET
                                               : ORR_GIVES_PRESENCE;
    return (orr_lua_parameter){gives,
                               term->shape->component,
                               term->column,
                               term->has_values && term->writable,
                               term->optional || term->source != ORR_FROM_SELF,
                               term->source,
                               term->target};
}

static orr_translation *translate(const script__frame *frame) {
    script__state *script = frame->callback->script;
    orr_lua_parameter parameters[ORR_MAX_TERMS + 2] = {{ORR_GIVES_WORLD}};
    uint32_t count = frame->outer ? 0 : 1;
    parameters[count++] = (orr_lua_parameter){ORR_GIVES_ENTITY};
    for (uint32_t i = 0; i < frame->terms->count; i++) {
        parameters[count++] = describe_term(&frame->terms->items[i]);
    }
    return orr_translate(&(orr_translation_desc){
        script->sim, &script->failure, &script->budget.armed, &script->edited, script__try_lookup,
        note_spawn, &frame->translated->lookups, frame->outer ? note_use : NULL, parameters,
        count});
}

// Returns whether there is a translation that fits what the function would find now.
static bool bring_up_to_date(const script__frame *frame, int function) {
    script__translated *self = frame->translated;
    const script__state *script = frame->callback->script;
    script__begin_lookups(&self->lookups, function);
    if (self->translation && !orr_check_translation(self->translation, script__look_up)) {
        orr_free_translation(self->translation);
        self->translation = NULL;
        self->last_exit =
            (orr_exit){.reason = "a variable from outside the function keeps changing"};
    }
    if (!self->translation && (self->translation_count < MAX_TRANSLATIONS || is_forced(script))) {
        self->translation_count++;
        self->translation = translate(frame);
    }
    if (!self->translation) {
        self->resting_calls = UINT32_MAX;
        return false;
    }
    return true;
}

static bool is_ready(const script__frame *frame, int function) {
    script__translated *self = frame->translated;
    const script__state *script = frame->callback->script;
    if (self->resting_calls > 0) {
        self->resting_calls--;
        return false;
    }
    if (self->serial == script->last_serial) {
        return true;
    }
    if (!is_forced(script) && !frame->takes_turns &&
        frame->chunk->count - frame->row < MIN_CALLS_A_CHECK) {
        self->last_exit.reason =
            self->last_exit.reason ? self->last_exit.reason : "it has few entities";
        return false;
    }
    if (!bring_up_to_date(frame, function)) {
        return false;
    }
    self->serial = script->last_serial;
    self->random_key = frame->chunk->random_key;
    self->trial_checks++;
    return true;
}

static void judge_trial(script__translated *self, uint32_t call_count) {
    self->trial_calls += call_count;
    if (self->trial_calls >= TRIAL_CALLS) {
        bool pays = self->trial_checks <= self->trial_calls / MIN_CALLS_A_CHECK;
        self->resting_calls = pays || is_forced(self->lookups.script) ? 0 : RESTING_CALLS;
        self->trial_calls = 0;
        self->trial_checks = 0;
    }
}

// NULL unless this tick is profiled.
static orr_call_counts *find_counts(const script__callback *callback) {
    orr_profile *profile = orr_sim_profile(callback->script->sim);
    return profile ? orr_find_call_counts(profile, callback->place, callback->label) : NULL;
}

void script__count_interpreted(const script__callback *callback, orr_exit why) {
    orr_call_counts *counts =
        callback->script->game->translation == ORR_TRANSLATE_NEVER ? NULL : find_counts(callback);
    if (counts) {
        orr_count_interpreted_call(counts, why.file, why.line,
                                   why.reason ? why.reason : "other Lua runs between its calls");
    }
}

// The machine runs no hook, so its samples go to the line where the function starts.
void script__count_translated(script__frame *frame) {
    script__state *script = frame->callback->script;
    script__translated *self = frame->translated;
    orr_call_counts *counts =
        script->budget.sampler && self->uncounted_calls > 0 ? find_counts(frame->callback) : NULL;
    if (counts) {
        counts->translated += self->uncounted_calls;
    }
    if (counts && script->budget.sample_count > 0) {
        script__charge_samples(script, frame->callback->place);
        script__end_sample(&script->budget);
    }
    self->uncounted_calls = 0;
}

bool script__run_translated(script__frame *frame, int function) {
    script__translated *self = frame->translated;
    const orr_chunk *chunk = frame->chunk;
    frame->logged_count = 0;
    self->last_spawner = 0;
    if (is_ready(frame, function)) {
        uint32_t row = orr_run_translation(self->translation, chunk, frame->row);
        self->uncounted_calls += row - frame->row;
        judge_trial(self, row - frame->row + (row < chunk->count));
        frame->row = ORR_MIN(row, chunk->count - 1);
        frame->entity = chunk->entities[frame->row];
        if (row == chunk->count) {
            return true;
        }
        self->last_exit = orr_last_exit(self->translation);
        frame->logged_count = orr_logged_call_count(self->translation);
        frame->logged_given = 0;
    }
    begin_spawns(frame, frame->entity);
    script__count_translated(frame);
    script__count_interpreted(frame->callback, self->last_exit);
    return false;
}

static int prepare_parallel(lua_State *lua) {
    script__push_callback(lua);
    bring_up_to_date(script__of(lua)->frame, lua_gettop(lua) - 1);
    return 0;
}

bool script__begin_parallel(script__frame *frame, size_t match_count) {
    script__translated *self = frame->translated;
    script__state *script = frame->callback->script;
    if (!is_forced(script) && (match_count < MIN_PARALLEL_MATCHES || self->serial_runs > 0)) {
        self->serial_runs -= self->serial_runs > 0;
        return false;
    }
    script->edited = 0;
    self->parallel_calls = 0;
    return script__call(frame, prepare_parallel) && self->translation;
}

void script__run_parallel(script__translated *self, const orr_chunk *chunk) {
    if (orr_run_translation_in_parallel(self->translation, chunk)) {
        self->parallel_calls += chunk->count;
    } else {
        orr_abandon_speculation(chunk);
    }
}

void script__end_parallel(script__translated *self, const script__callback *callback,
                          bool was_abandoned) {
    orr_call_counts *counts = was_abandoned ? NULL : find_counts(callback);
    if (counts) {
        counts->translated += self->parallel_calls;
        counts->parallel += self->parallel_calls;
    }
    self->serial_runs = was_abandoned ? SERIAL_RUNS : 0;
}

static void push_result(lua_State *lua, const orr_logged_call *call, orr_lua_value result) {
    switch (result.type) {
    case ORR_LUA_BOOLEAN:
        lua_pushboolean(lua, result.word.integer != 0);
        break;
    case ORR_LUA_INTEGER:
        lua_pushinteger(lua, result.word.integer);
        break;
    case ORR_LUA_FLOAT:
        lua_pushnumber(lua, result.word.number);
        break;
    case ORR_LUA_STRING:
        lua_pushstring(lua, result.word.pointer);
        break;
    case ORR_LUA_LIST:
        script__push_entities(lua, call->list);
        break;
    case ORR_LUA_HANDLE:
        script__push_whole(lua, SCRIPT__FROM_EDIT, script__shape_of(lua, call->component),
                           call->entity, 0);
        break;
    default:
        lua_pushnil(lua);
    }
}

int script__push_logged(lua_State *lua) {
    script__frame *frame = script__of(lua)->frame;
    if (frame->logged_given >= frame->logged_count) {
        return -1;
    }
    orr_logged_call call =
        orr_read_logged_call(frame->translated->translation, frame->logged_given++);
    if (call.kind == ORR_LOGGED_GET) {
        return -1;
    }
    if (call.kind == ORR_LOGGED_EDIT) {
        script__of(lua)->edited |= (uint64_t)1 << call.component % 64;
    } else if (call.kind == ORR_LOGGED_SET) {
        script__note_use(lua, call.entity, call.component, 0, call.fields);
    }
    for (uint32_t i = 0; i < call.count; i++) {
        push_result(lua, &call, call.results[i]);
    }
    return (int)call.count;
}
