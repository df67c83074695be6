// game.system, which calls a function for each entity, and game.column_system, which traces one.
#include "api/api.h"
#include "columns/columns.h"
#include "translation/translated.h"

#include <support/speculation.h>
#include <support/storage.h>

#include <string.h>

#define NO_QUERY "it has no query"

enum {
    NAME = 1,
    QUERY,
    FUNCTION,
    OPTIONS,
    MAX_ERRORS_A_RUN = 1000, // An error takes a hundred times as long as a call that goes well.
};

typedef struct script__system {
    struct script__system *next;
    void (*run_chunk)(orr_chunk *chunk);
    script__callback run;
    script__callback react;
    script__callback pre_init;
    script__callback init;
    script__callback destroy;
    script__callback post_destroy;
    script__terms terms;
    script__translated *translated;
    orr_phase phase;
    uint32_t every;
    uint64_t random_key; // tells one run from the next
    uint32_t errors_left;
    bool takes_turns;
    script__frame frame; // of the run that is under way
} lua_system;

// The chunk's dt is a float, and a script would notice the rounding.
static double exact_dt(const lua_system *system, const script__state *script) {
    bool has_own_rate = system->phase == ORR_FIXED && script->fixed_rate_hz != 0;
    return system->every / (has_own_rate ? script->fixed_rate_hz : orr_rate(script->world));
}

static script__frame frame_for(lua_system *system, script__callback *callback) {
    return (script__frame){callback, .dt = exact_dt(system, callback->script),
                           .terms = &system->terms};
}

static void run_per_entity(orr_chunk *chunk) {
    lua_system *system = chunk->context;
    script__frame *frame = &system->frame;
    if (system->random_key != chunk->random_key || !frame->callback) {
        system->random_key = chunk->random_key;
        system->errors_left = MAX_ERRORS_A_RUN;
        system->run.script->edited = 0;
        *frame = frame_for(system, &system->run);
        frame->takes_turns = system->takes_turns;
        frame->translated = system->translated;
        if (system->translated) {
            script__begin_translated(system->translated);
        }
    }
    if (frame->turn_count >= ORR_CHUNK_ROWS) {
        frame->turn_count = 0;
        frame->seconds_spent = 0;
    }
    script__visit_chunk(frame, chunk, &system->errors_left);
}

static bool begin_parallel(void *context, size_t match_count) {
    lua_system *system = context;
    script__frame frame = frame_for(system, &system->run);
    frame.translated = system->translated;
    return system->translated && script__begin_parallel(&frame, match_count);
}

static void run_parallel(orr_chunk *chunk) {
    script__run_parallel(((lua_system *)chunk->context)->translated, chunk);
}

static void end_parallel(void *context, bool was_abandoned) {
    lua_system *system = context;
    script__end_parallel(system->translated, &system->run, was_abandoned);
}

static const orr_speculation speculation = {begin_parallel, run_parallel, end_parallel};

static void run_columns(orr_chunk *chunk) {
    lua_system *system = chunk->context;
    script__run_columns(&system->run, &system->terms, exact_dt(system, system->run.script), chunk);
}

static void run_once(orr_chunk *chunk) {
    lua_system *system = chunk->context;
    script__frame frame = frame_for(system, &system->run);
    script__count_interpreted(&system->run, (orr_exit){.reason = NO_QUERY});
    script__call(&frame, script__call_with_world);
}

static int call_with_lists(lua_State *lua) {
    const orr_entities *lists = script__of(lua)->frame->data;
    script__push_callback(lua);
    script__push_entities(lua, lists[0]);
    script__push_entities(lua, lists[1]);
    lua_call(lua, 3, 0);
    return 0;
}

static void react(orr_chunk *chunk, orr_entities added, orr_entities removed) {
    lua_system *system = chunk->context;
    script__frame frame = frame_for(system, &system->react);
    orr_entities lists[] = {added, removed};
    frame.data = lists;
    script__call(&frame, call_with_lists);
}

#define LIFECYCLE(name)                                                                            \
    static void name(orr_world *world, void *system) {                                             \
        (void)world;                                                                               \
        ((lua_system *)system)->name.runs_once = true;                                             \
        script__call(&(script__frame){&((lua_system *)system)->name}, script__call_with_world);    \
    }

LIFECYCLE(pre_init)
LIFECYCLE(init)
LIFECYCLE(destroy)
LIFECYCLE(post_destroy)

// The query and the function may be left out, and the options may come before the function.
static void arrange_arguments(lua_State *lua) {
    if (lua_istable(lua, QUERY) && lua_rawlen(lua, QUERY) > 0) {
        script__raise(lua, "a query is text, as in \"Position, const Velocity\", and not a list");
    }
    if (!lua_isnoneornil(lua, QUERY) && lua_type(lua, QUERY) != LUA_TSTRING) {
        lua_pushnil(lua);
        lua_insert(lua, QUERY);
    }
    lua_settop(lua, OPTIONS);
    if (lua_istable(lua, FUNCTION)) {
        lua_insert(lua, FUNCTION);
    }
}

static orr_system_desc read_options(lua_State *lua, lua_system *system, const char *label) {
    static const char *const orders[] = {"stored", "random", NULL};
    script__check_options(lua, OPTIONS, "phase", "every", "priority", "group", "disabled", "clears",
                          "react", "pre_init", "init", "destroy", "post_destroy", "was", "order",
                          "immediate", "parallel");
    system->phase = script__phase_option(lua, OPTIONS);
    system->every = (uint32_t)script__integer_option(lua, OPTIONS, "every", 1, UINT32_MAX, 1);
#define BOUND(name) (script__bind_option(lua, OPTIONS, #name, &system->name, label) ? (name) : NULL)
    return (orr_system_desc){
        .name = lua_tostring(lua, NAME),
        .query = lua_isnil(lua, QUERY) ? NULL : script__check_text(lua, QUERY),
        .context = system,
        .priority = script__priority_option(lua, OPTIONS),
        .group = script__text_option(lua, OPTIONS, "group"),
        .phase = system->phase,
        .every = system->every,
        .disabled = script__flag_option(lua, OPTIONS, "disabled"),
        .clears = script__component_option(lua, OPTIONS, "clears"),
        .react = BOUND(react),
        .pre_init = BOUND(pre_init),
        .init = BOUND(init),
        .destroy = BOUND(destroy),
        .post_destroy = BOUND(post_destroy),
        .was = script__text_option(lua, OPTIONS, "was"),
        .order = script__word_option(lua, OPTIONS, "order", orders),
        .immediate = script__flag_option(lua, OPTIONS, "immediate"),
    };
#undef BOUND
}

static void check_column_system(lua_State *lua, const lua_system *system, const char *label) {
    for (uint32_t i = 0; i < system->terms.count; i++) {
        if (system->terms.items[i].optional || system->terms.items[i].is_target) {
            script__raise(lua, "%s: a column system has no optional terms, | or \"each\"", label);
        }
    }
}

static int add_system(lua_State *lua, bool by_column) {
    orr_world *world = script__declaring(lua, "a system can be added")->world;
    const char *name = script__check_text(lua, NAME);
    if (by_column) {
        luaL_checktype(lua, QUERY, LUA_TSTRING);
        script__prepare_columns(lua);
    }
    arrange_arguments(lua);
    const char *label = lua_pushfstring(lua, "system \"%s\"", name);
    lua_system *system = script__keep_memory(lua, sizeof *system);
    orr_system_desc desc = read_options(lua, system, label);
    system->takes_turns = desc.order == ORR_RANDOM_ORDER || desc.immediate;
    if (by_column && system->takes_turns) {
        script__raise(lua,
                      "%s: a column system works on all its entities at once: for `order` or "
                      "`immediate`, use game.system",
                      label);
    }
    if (!lua_isnil(lua, FUNCTION) || lua_isnil(lua, OPTIONS)) {
        script__bind(lua, FUNCTION, &system->run, "%s", label);
        desc.run = !desc.query ? run_once : by_column ? run_columns : run_per_entity;
        system->translated = desc.run == run_per_entity ? script__add_translated(lua) : NULL;
    }
    bool is_parallel = script__flag_option(lua, OPTIONS, "parallel");
    if (by_column && is_parallel) {
        script__raise(lua, "%s: for `parallel`, use game.system", label);
    }
    orr_add_system(world, &desc);
    script__check(lua);
    if (is_parallel) {
        orr_speculate(world, desc.name, &speculation);
        script__check(lua);
    }
    script__read_terms(lua, desc.query ? desc.query : "", &system->terms);
    script__check_parameters(lua, &system->run, &system->terms, desc.query && !by_column ? 2 : 1);
    if (by_column) {
        check_column_system(lua, system, label);
    }
    system->run_chunk = desc.run;
    system->next = script__of(lua)->systems;
    script__of(lua)->systems = system;
    return 0;
}

static int remove_system(lua_State *lua) {
    script__state *script = script__declaring(lua, "a system can be removed");
    const char *name = script__check_text(lua, NAME);
    const char *label = lua_pushfstring(lua, "system \"%s\"", name);
    orr_remove_system(script->world, name);
    for (lua_system **link = &script->systems; *link; link = &(*link)->next) {
        if (strcmp((*link)->run.label, label) == 0) {
            *link = (*link)->next;
            break;
        }
    }
    return 0;
}

static void list_systems(void *context, orr_profile *profile) {
    for (const lua_system *system = context; system; system = system->next) {
        orr_call_counts *counts =
            system->run_chunk ? orr_find_call_counts(profile, system->run.place, system->run.label)
                              : NULL;
        if (counts && system->translated) {
            script__describe_translated(system->translated, counts);
        } else if (counts && system->run_chunk == run_once) {
            orr_remark_on_calls(counts, "would be interpreted", NULL, 0, NO_QUERY);
        } else if (counts) {
            orr_remark_on_calls(counts, "needs no translation", NULL, 0, "it works on columns");
        }
    }
}

void script__translate_systems(script__state *script) {
    lua_system *first = NULL; // The list is turned round, so that a profile has the game's order.
    while (script->systems) {
        lua_system *system = script->systems;
        script->systems = system->next;
        system->next = first;
        first = system;
        if (system->translated) {
            script__update_translation(&(script__frame){&system->run, .terms = &system->terms,
                                                        .translated = system->translated});
        }
    }
    if (script->game->translation != ORR_TRANSLATE_NEVER) {
        orr_on_new_profile(script->sim, list_systems, first);
    }
}

SCRIPT__VARIANT(declare_system, add_system, false)
SCRIPT__VARIANT(declare_column_system, add_system, true)

const luaL_Reg script__system_declarations[] = {{"system", declare_system},
                                                {"column_system", declare_column_system},
                                                {"remove_system", remove_system},
                                                {0}};
