// Where the processor time of a sim's ticks goes. A profile only watches: nothing in a tick depends
// on it, and a sim that has none reads no clock.
#pragma once

#include <sim/sim.h>
#include <support/engine.h>
#include <support/memory.h>

enum {
    ORR_MAX_PROFILE_ROWS = 4096, // Time that would need another row is only in the total.
    ORR_MAX_PROFILE_NAME_BYTES = 95,
};

// The rows of all kinds but the last add up to the total. A line's time is also in one of those.
typedef enum {
    ORR_COST_SYSTEM,
    ORR_COST_COMMAND,
    ORR_COST_SIGNAL, // its receivers
    ORR_COST_ENGINE,
    ORR_COST_LINE, // of a script, as "game.lua:12"
} orr_cost_kind;

typedef struct {
    orr_cost_kind kind;
    char name[ORR_MAX_PROFILE_NAME_BYTES + 1];
    uint64_t total_ns;
    uint64_t count; // of runs; for a line, of samples
} orr_cost;

// How a script's function was run for its entities.
typedef struct {
    char place[ORR_MAX_PROFILE_NAME_BYTES + 1]; // "game.lua:12"
    char label[ORR_MAX_PROFILE_NAME_BYTES + 1]; // `system "move"`
    uint64_t translated;
    uint64_t interpreted;
    uint64_t parallel;                           // of the translated ones
    char remark[3 * ORR_MAX_PROFILE_NAME_BYTES]; // why a call was interpreted, or would be
} orr_call_counts;

// Empty when zeroed.
typedef struct {
    uint64_t tick_count;
    uint64_t total_ns;
    ORR_ARRAY_OF(orr_cost) rows;
    ORR_ARRAY_OF(orr_call_counts) functions;
    size_t last_found;
    uint64_t lap_start_ns;
} orr_profile;

// Leaves it empty.
void orr_free_profile(orr_profile *profile);

// Put them around a tick, on the thread that runs it. The caller watches the world's stages, and
// passes each to orr_charge_stage.
void orr_begin_profiled_tick(orr_sim *sim, orr_profile *profile);
void orr_end_profiled_tick(orr_sim *sim);

// Has `list` called as each profile begins, so that it can add the functions that have yet to run.
void orr_on_new_profile(orr_sim *sim, void (*list)(void *context, orr_profile *profile),
                        void *context);

// NULL outside a profiled tick.
orr_profile *orr_sim_profile(const orr_sim *sim);

// Each puts the time since the last charge down to one row. `profile` may be NULL.
void orr_charge(orr_profile *profile, orr_cost_kind kind, const char *name);
void orr_charge_stage(orr_profile *profile, orr_stage stage);

void orr_add_samples(orr_profile *profile, const char *line, uint64_t count, uint64_t period_ns);

// Returns NULL if there is no room for another function. `file` is NULL if no line is to blame.
orr_call_counts *orr_find_call_counts(orr_profile *profile, const char *place, const char *label);
void orr_count_interpreted_call(orr_call_counts *counts, const char *file, int line,
                                const char *reason);
void orr_remark_on_calls(orr_call_counts *counts, const char *verdict, const char *file, int line,
                         const char *reason);

// The message says which function it is, and whether it is translated.
orr_error orr_describe_calls(const orr_call_counts *counts);

// Puts the dearest rows first.
void orr_sort_profile(orr_profile *profile);

// "system", "command", "signal", "engine" or "line".
const char *orr_cost_kind_name(orr_cost_kind kind);

// The processor time that this thread has had.
uint64_t orr_thread_cpu_ns(void);
