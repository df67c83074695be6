// Running the schedule.
#include "commands/queue.h"
#include "commands/round.h"
#include "layers/layer.h"
#include "queries/walk.h"
#include "systems/clock.h"

// One walk over the tree.
typedef struct {
    orr_phase phase;
    uint64_t number;            // of the tick, or of the fixed step
    const orr__tick_time *time; // NULL for a step at the fixed phase's own rate
} pass;

uint64_t orr__random_key(const orr_world *world, uint64_t stream) {
    return orr__mix(orr__mix(orr__mix(world->counters.seed) + world->counters.tick) + stream);
}

void orr_set_clock(orr_world *world, uint64_t (*now_ns)(void *context), void *context) {
    if (orr__require_serial(world, "set the clock")) {
        world->schedule.now_ns = now_ns;
        world->schedule.clock_context = context;
    }
}

static uint64_t now_ns(const orr_world *world) {
    return world->schedule.now_ns ? world->schedule.now_ns(world->schedule.clock_context) : 0;
}

orr_status orr_set_fixed_rate(orr_world *world, double rate_hz) {
    if (!orr__check_serial(world, "set the fixed rate")) {
        return orr__report(world);
    }
    if (rate_hz != 0 &&
        !(orr__is_rate(rate_hz) && rate_hz <= orr_rate(world) * ORR_MAX_FIXED_STEPS)) {
        orr_set_error(&world->error, ORR_BAD_ARGS,
                      "a fixed rate is positive, and at most %d times the world's, not %g",
                      ORR_MAX_FIXED_STEPS, rate_hz);
        return orr__report(world);
    }
    world->schedule.fixed_rate_hz = rate_hz;
    return ORR_OK;
}

void orr_watch_stages(orr_world *world,
                      void (*watch)(orr_world *world, orr_stage stage, void *context),
                      void *context) {
    world->stages.watch = watch;
    world->stages.context = context;
}

orr_stage orr_running_stage(const orr_world *world) {
    return world->stages.running;
}

orr_stage orr__begin_stage(orr_world *world, orr_stage_kind kind, const char *name) {
    orr_stage outer = world->stages.running;
    world->stages.running = (orr_stage){kind, name};
    return outer;
}

void orr__end_stage(orr_world *world, orr_stage outer) {
    orr_stage ended = world->stages.running;
    world->stages.running = outer;
    if (world->stages.watch) {
        world->stages.watch(world, ended, world->stages.context);
    }
}

// Internal entities, such as prefabs, keep the component.
static bool clear_component(orr_world *world, orr_component component) {
    for (uint32_t i = 0; i < world->storage.tables.count; i++) {
        const orr__table *table = orr__table_at(world, i);
        uint32_t count = orr__column_of(table, component) && !table->internal ? table->count : 0;
        for (uint32_t row = 0; row < count; row++) {
            if (!orr__push_erase(world, orr__entities_of(table)[row],
                                 orr__component_at(world, component))) {
                return false;
            }
        }
    }
    return true;
}

static bool react(orr_world *world, orr__system *system, orr_chunk *chunk) {
    orr_entities added;
    orr_entities removed;
    if (!orr__list_turnover(world, &system->state.tracker, &added, &removed)) {
        return false;
    }
    orr__clear_turnover(&system->state.tracker);
    world->iterating++;
    system->desc.react(chunk, added, removed);
    world->iterating--;
    return true;
}

static bool begins_to_speculate(const orr_world *world, const orr__system *system) {
    const orr_query *query = system->query;
    const orr_executor *executor = &world->options.executor;
    return system->speculation && executor->run && executor->thread_count > 1 && !query->changed &&
           !query->parent_terms && !query->each_term &&
           system->speculation->begin(system->desc.context, orr__count_rows(query));
}

static bool call_system(orr_world *world, orr__system *system, const pass *current) {
    orr__tracker *tracker = &system->state.tracker;
    uint32_t every = system->desc.every;
    orr_chunk chunk = {
        .world = world,
        .dt = (float)(current->time ? orr__seconds_of(world, current->time, every)
                                    : 1 / world->schedule.fixed_rate_hz * every),
        .context = system->desc.context,
        .random_key = orr__random_key(world, orr__mix(system->key + current->number)),
    };
    if (tracker->turnover.count > 0 && !react(world, system, &chunk)) {
        return false;
    }
    if (!system->desc.run) {
        return true;
    }
    if (!system->query) {
        system->desc.run(&chunk);
        return true;
    }
    orr__walk walk = {system->desc.run, &chunk, tracker->flags ? tracker : NULL};
    if (orr__takes_turns(&system->desc)) {
        return orr__walk_in_turns(system->query, &walk, &system->desc);
    }
    if (begins_to_speculate(world, system)) {
        bool ran =
            orr__walk_in_parallel(system->query, &(orr__walk){system->speculation->run, &chunk});
        bool was_abandoned = ran && orr__was_abandoned(world);
        system->speculation->end(chunk.context, was_abandoned);
        if (!was_abandoned) {
            return ran;
        }
    }
    return system->desc.parallel ? orr__walk_in_parallel(system->query, &walk)
                                 : orr__walk_query(system->query, &walk);
}

static orr_stage begin_clearing(orr_world *world) {
    return orr__begin_stage(world, ORR_STAGE_CLEARING, "one-frame components");
}

static bool run_system(orr_world *world, orr__system *system, const pass *current) {
    uint64_t start_ns = now_ns(world);
    orr_stage outer = orr__begin_stage(world, ORR_STAGE_SYSTEM, system->state.name);
    world->layer = orr__layer_around(world, system);
    bool ran = call_system(world, system, current);
    world->layer = 0;
    if (world->transaction.open) {
        orr_rollback(world);
        ran = ORR_FAIL(&world->error, ORR_MISUSE, "it left a transaction open");
    }
    ran &= orr__sync(world);
    orr__end_stage(world, outer);
    if (system->desc.clears) {
        begin_clearing(world);
        ran &= clear_component(world, system->desc.clears);
        ran &= orr__sync(world);
        orr__end_stage(world, outer);
    }
    system->runs++;
    system->last_ns = now_ns(world) - start_ns;
    system->total_ns += system->last_ns;
    return ran || ORR_FAIL_IN(&world->error, "system \"%s\"", system->state.name);
}

// Every failure is reported, and the first is kept.
static void note(orr_world *world, bool succeeded, orr_error *first) {
    if (!succeeded) {
        *first = first->code == ORR_OK ? world->error : *first;
        orr__report(world);
    }
}

static void run_pass(orr_world *world, pass current, orr_error *first) {
    for (orr__system *system = world->schedule.first; system; system = system->next) {
        if (!system->is_group && system->desc.phase == current.phase &&
            system->status == ORR__STARTED && current.number % system->desc.every == 0 &&
            orr__runs(world, system)) {
            note(world, run_system(world, system, &current), first);
        }
    }
}

static void run_fixed_steps(orr_world *world, const orr__tick_time *time, orr_error *first) {
    if (world->schedule.fixed_rate_hz == 0) {
        run_pass(world, (pass){ORR_FIXED, world->counters.tick, time}, first);
        return;
    }
    for (uint32_t i = 1; i <= time->fixed_steps_due; i++) {
        run_pass(world, (pass){ORR_FIXED, time->fixed_steps_done + i}, first);
    }
}

static bool is_cleared_by_a_system(const orr_world *world, orr_component component) {
    for (const orr__system *system = world->schedule.first; system; system = system->next) {
        if (system->desc.clears == component && orr__runs(world, system)) {
            return true;
        }
    }
    return false;
}

static bool clear_one_frame(orr_world *world) {
    if (world->components.one_frame_count == 0) {
        return true;
    }
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        if (orr__component_at(world, number)->info.options.one_frame &&
            !is_cleared_by_a_system(world, number) && !clear_component(world, number)) {
            return false;
        }
    }
    return true;
}

static bool check_can_tick(orr_world *world) {
    return orr__check_idle(world, "tick") &&
           (world->schedule.walking == 0 ||
            ORR_FAIL(&world->error, ORR_MISUSE, "cannot tick inside a system"));
}

static void fire_timers(orr_world *world, orr_error *first) {
    note(world, orr__list_due_timers(world), first);
    for (size_t i = 0; i < world->signals.due.count; i++) {
        note(world, orr__fire_timer(world, world->signals.due.items[i].timer), first);
    }
}

static void finish_tick(orr_world *world, const orr__tick_time *time, orr_error *first) {
    orr__hold_systems(world);
    note(world, orr__sync(world), first);
    fire_timers(world, first);
    run_fixed_steps(world, time, first);
    run_pass(world, (pass){ORR_UPDATE, world->counters.tick, time}, first);
    run_pass(world, (pass){ORR_LATE, world->counters.tick, time}, first);
    orr_stage outer = begin_clearing(world);
    note(world, clear_one_frame(world), first);
    note(world, orr__sync(world), first);
    orr__end_stage(world, outer);
    fire_timers(world, first);
    orr__release_systems(world);
}

// `seconds` is NULL for a tick of 1 / rate.
static orr_status run_halves(orr_world *world, bool begins, bool finishes, const double *seconds) {
    if (!check_can_tick(world)) {
        return orr__report(world);
    }
    orr_error first; // Its message is too long to clear for nothing.
    first.code = ORR_OK;
    if (begins) {
        note(world, orr__start_systems(world), &first);
        note(world, orr__sync(world), &first);
        world->counters.tick++;
    }
    if (finishes) {
        orr__tick_time time = orr__time_by_rate(world);
        note(world, !seconds || orr__advance_clock(world, *seconds, &time), &first);
        finish_tick(world, &time, &first);
    }
    if (first.code != ORR_OK) {
        world->error = first;
    }
    return first.code;
}

orr_status orr_begin_tick(orr_world *world) {
    return run_halves(world, true, false, NULL);
}

orr_status orr_finish_tick(orr_world *world) {
    return run_halves(world, false, true, NULL);
}

orr_status orr_tick(orr_world *world) {
    return run_halves(world, true, true, NULL);
}

orr_status orr_tick_by(orr_world *world, double seconds) {
    if (!(seconds >= 0 && seconds <= 1e9) && orr__check_serial(world, "tick")) {
        orr_set_error(&world->error, ORR_BAD_ARGS, "a tick takes 0 to 1e9 seconds, not %g",
                      seconds);
        return orr__report(world);
    }
    return run_halves(world, true, true, &seconds);
}
