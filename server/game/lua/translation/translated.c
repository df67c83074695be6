// When a translation is used is a matter of speed alone, and never changes a result.
#include "translation/translated.h"

#include "calls/calls.h"
#include "translation/lookups.h"
#include "values/entities.h"
#include "values/stale.h"

#include <sim/profile.h>
#include <support/speculation.h>

#include <stdatomic.h>

// An exit or a check costs time that only the translated calls between them make up for. The costs
// are in what one such call saves.
enum {
    EXIT_COST = 4,
    LOOKUPS_A_CALL = 8,
    TRIAL_CALLS = 64,     // If these have cost more than they saved,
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
    uint64_t serial; // the script's last, when the lookups were checked
    bool has_begun;  // The translation has the world's values for this run.

    uint32_t trial_calls;
    size_t trial_cost;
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
    if (self) {
        self->serial = 0;
        script__begin_translated(self);
    }
    return self;
}

void script__free_translations(script__state *script) {
    for (script__translated *self = script->translated; self; self = self->next) {
        orr_free_translation(self->translation);
    }
}

void script__begin_translated(script__translated *self) {
    self->has_begun = false;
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

static int check_or_translate(lua_State *lua) {
    const script__frame *frame = lua_touserdata(lua, 1);
    script__translated *self = frame->translated;
    script__begin_lookups(&self->lookups, frame->callback->function);
    if (self->translation && !orr_check_translation(self->translation, script__look_up)) {
        orr_free_translation(self->translation);
        self->translation = NULL;
        self->last_exit =
            (orr_exit){.reason = "a variable from outside the function keeps changing"};
    }
    if (!self->translation &&
        (self->translation_count < MAX_TRANSLATIONS || is_forced(script__of(lua)))) {
        self->translation_count++;
        self->translation = translate(frame);
        self->has_begun = false;
    }
    if (self->translation) {
        self->serial = script__of(lua)->last_serial;
        self->trial_cost += orr_lookup_count(self->translation) / LOOKUPS_A_CALL;
    } else {
        self->resting_calls = UINT32_MAX;
    }
    return 0;
}

bool script__update_translation(const script__frame *frame) {
    const script__state *script = frame->callback->script;
    lua_State *lua = script->lua;
    if (frame->translated->serial != script->last_serial && lua_checkstack(lua, 2)) {
        lua_pushcfunction(lua, check_or_translate);
        lua_pushlightuserdata(lua, (void *)frame);
        if (lua_pcall(lua, 1, 0, 0) != LUA_OK) {
            lua_pop(lua, 1);
        }
    }
    return frame->translated->serial == script->last_serial;
}

// Within a world:each, `world.dt` stays that of the outer call.
static bool prepare(const script__frame *frame) {
    script__translated *self = frame->translated;
    if (!script__update_translation(frame)) {
        return false;
    }
    if (!self->has_begun) {
        orr_begin_translated_run(self->translation,
                                 frame->outer ? frame->callback->script->dt : frame->dt);
        self->has_begun = true;
    }
    return true;
}

static void judge_trial(script__translated *self, uint32_t call_count) {
    self->trial_calls += call_count;
    if (self->trial_calls >= TRIAL_CALLS) {
        bool pays = self->trial_cost <= self->trial_calls;
        self->resting_calls = pays || is_forced(self->lookups.script) ? 0 : RESTING_CALLS;
        self->trial_calls = 0;
        self->trial_cost = 0;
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

void script__describe_translated(const script__translated *self, orr_call_counts *counts) {
    orr_exit why = self->translation ? orr_first_obstacle(self->translation) : self->last_exit;
    if (why.reason) {
        orr_remark_on_calls(counts, "would be interpreted", why.file, why.line, why.reason);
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

bool script__run_translated(script__frame *frame) {
    script__translated *self = frame->translated;
    const orr_chunk *chunk = frame->chunk;
    frame->logged_count = 0;
    self->last_spawner = 0;
    if (self->resting_calls > 0) {
        self->resting_calls--;
    } else if (prepare(frame)) {
        uint32_t row = orr_run_translation(self->translation, chunk, frame->row);
        bool has_exited = row < chunk->count;
        self->uncounted_calls += row - frame->row;
        self->trial_cost += has_exited ? EXIT_COST : 0;
        judge_trial(self, row - frame->row + has_exited);
        frame->row = has_exited ? row : row - 1;
        if (!has_exited) {
            return true;
        }
        self->last_exit = orr_last_exit(self->translation);
        frame->logged_count = orr_logged_call_count(self->translation);
        frame->logged_given = 0;
    }
    begin_spawns(frame, chunk->entities[frame->row]);
    script__count_interpreted(frame->callback, self->last_exit);
    return false;
}

static bool prepare_parallel(script__frame *frame) {
    prepare(frame);
    return true;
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
    script__begin_translated(self);
    frame->shortcut = prepare_parallel;
    return script__call(frame, NULL) && self->has_begun;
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
