#include "systems/clock.h"

#include "world/world.h"

#include <support/engine.h>

#include <math.h>

typedef struct {
    uint64_t tick; // the last that had a given length
    uint64_t fixed_steps_done;
    double fixed_remainder; // the part of a step that was left over
    orr_list periods;       // of uint32_t: the systems' values of `every`, other than 1
    orr_list elapsed;       // of double: for each period, the seconds since it last began
} clock_state;

static double whole_steps_by(const orr_world *world, double tick) {
    return floor(tick * world->schedule.fixed_rate_hz / orr_rate(world));
}

static uint64_t fixed_steps_by(const orr_world *world, double tick) {
    return (uint64_t)fmin(fmax(whole_steps_by(world, tick), 0), 0x1p63);
}

// The steps that are due follow from the tick's number, so there is no remainder to save.
orr__tick_time orr__time_by_rate(const orr_world *world) {
    if (world->schedule.fixed_rate_hz == 0) {
        return (orr__tick_time){0};
    }
    double tick = (double)world->counters.tick;
    double due = whole_steps_by(world, tick) - whole_steps_by(world, tick - 1);
    return (orr__tick_time){
        .fixed_steps_done = fixed_steps_by(world, tick - 1),
        .fixed_steps_due = (uint32_t)fmin(due, ORR_MAX_FIXED_STEPS),
    };
}

// NULL if the clock does not know the period.
static const double *find_elapsed(const clock_state *clock, uint32_t period) {
    const uint32_t *periods = clock->periods.items;
    for (uint32_t i = 0; i < ORR_MIN(clock->periods.count, clock->elapsed.count); i++) {
        if (periods[i] == period) {
            return (const double *)clock->elapsed.items + i;
        }
    }
    return NULL;
}

// The length of the period's ticks before this one. Those that the clock missed took 1 / rate.
static double elapsed_before(const orr_world *world, const clock_state *clock, uint32_t period) {
    uint64_t last_tick = world->counters.tick - 1;
    uint64_t tick_count = last_tick % period;
    uint64_t missed_count = last_tick - clock->tick;
    const double *known = missed_count < tick_count ? find_elapsed(clock, period) : NULL;
    return known ? *known + (double)missed_count / orr_rate(world)
                 : (double)tick_count / orr_rate(world);
}

static bool advance_periods(orr_world *world, const clock_state *before, double seconds,
                            clock_state *after) {
    uint32_t *periods = orr__scratch_array(world, world->schedule.count, sizeof *periods);
    double *elapsed = orr__scratch_array(world, world->schedule.count, sizeof *elapsed);
    if (!periods || !elapsed) {
        return false;
    }
    after->periods = (orr_list){periods};
    after->elapsed = (orr_list){elapsed};
    for (const orr__system *system = world->schedule.first; system; system = system->next) {
        uint32_t period = system->desc.every;
        if (period > 1 && system->status != ORR__REMOVED && !find_elapsed(after, period)) {
            periods[after->periods.count++] = period;
            elapsed[after->elapsed.count++] = elapsed_before(world, before, period) + seconds;
        }
    }
    return true;
}

static orr_component define_clock(orr_world *world) {
    const orr_component_desc desc = {
        "orrery.Clock",
        ORR_FIELDS({"tick", "u64"}, {"fixed_steps_done", "u64"}, {"fixed_remainder", "f64"},
                   {"periods", "u32[]"}, {"elapsed", "f64[]"}),
        sizeof(clock_state),
        .replicate = ORR_REPLICATE_NONE,
    };
    return orr_define_internal(world, &desc);
}

bool orr__advance_clock(orr_world *world, double seconds, orr__tick_time *time) {
    orr_component component = define_clock(world);
    orr_entity holder = component ? orr_component_entity(world, component) : 0;
    if (!holder) {
        return false;
    }
    const clock_state *stored = orr_get(world, holder, component);
    clock_state before = stored ? *stored : (clock_state){0};
    uint64_t tick = world->counters.tick;
    uint64_t done = before.fixed_steps_done + fixed_steps_by(world, (double)(tick - 1)) -
                    fixed_steps_by(world, (double)before.tick);
    double steps = before.fixed_remainder + seconds * world->schedule.fixed_rate_hz;
    double whole = floor(steps + 1e-9); // so that ten times 0.1 is 1
    uint32_t due = (uint32_t)fmin(fmax(whole, 0), ORR_MAX_FIXED_STEPS);
    clock_state after = {tick, done + due, steps - whole};
    if (!advance_periods(world, &before, seconds, &after) ||
        orr_set(world, holder, component, &after) != ORR_OK) {
        return false;
    }
    *time = (orr__tick_time){seconds, component, done, due};
    return true;
}

double orr__seconds_of(orr_world *world, const orr__tick_time *time, uint32_t every) {
    if (!time->clock) {
        return 1 / orr_rate(world) * every;
    }
    const clock_state *clock =
        orr_get(world, orr__component_at(world, time->clock)->entity, time->clock);
    const double *elapsed = clock ? find_elapsed(clock, every) : NULL;
    return elapsed ? *elapsed : time->seconds + (every - 1) / orr_rate(world);
}
