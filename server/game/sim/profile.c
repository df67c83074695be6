#include "state.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

uint64_t orr_thread_cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

void orr_free_profile(orr_profile *profile) {
    ORR_FREE_ARRAY(NULL, &profile->rows);
    ORR_FREE_ARRAY(NULL, &profile->functions);
    *profile = (orr_profile){0};
}

void orr_begin_profiled_tick(orr_sim *sim, orr_profile *profile) {
    sim->profile = profile;
    if (profile->tick_count++ == 0 && sim->list_functions) {
        sim->list_functions(sim->list_context, profile);
    }
    profile->lap_start_ns = orr_thread_cpu_ns();
}

void orr_end_profiled_tick(orr_sim *sim) {
    sim->profile = NULL;
}

void orr_on_new_profile(orr_sim *sim, void (*list)(void *context, orr_profile *profile),
                        void *context) {
    sim->list_functions = list;
    sim->list_context = context;
}

orr_profile *orr_sim_profile(const orr_sim *sim) {
    return sim->profile;
}

// Rows come in much the same order every tick, so the search starts at the last one found.
static void add(orr_profile *profile, orr_cost_kind kind, const char *name, uint64_t count,
                uint64_t duration_ns) {
    for (size_t i = 0; i < profile->rows.count; i++) {
        size_t index = (profile->last_found + i) % profile->rows.count;
        orr_cost *row = &profile->rows.items[index];
        if (row->kind == kind && strncmp(row->name, name, ORR_MAX_PROFILE_NAME_BYTES) == 0) {
            row->total_ns += duration_ns;
            row->count += count;
            profile->last_found = index;
            return;
        }
    }
    if (profile->rows.count < ORR_MAX_PROFILE_ROWS) {
        orr_cost row = {kind, .total_ns = duration_ns, .count = count};
        snprintf(row.name, sizeof row.name, "%s", name);
        (void)ORR_PUSH(NULL, &profile->rows, row); // At worst the row is missing.
    }
}

void orr_charge(orr_profile *profile, orr_cost_kind kind, const char *name) {
    if (profile) {
        uint64_t duration_ns = orr_thread_cpu_ns() - profile->lap_start_ns;
        add(profile, kind, name, 1, duration_ns);
        profile->total_ns += duration_ns;
        profile->lap_start_ns += duration_ns;
    }
}

void orr_charge_stage(orr_profile *profile, orr_stage stage) {
    static const orr_cost_kind kinds[] = {
        [ORR_STAGE_NONE] = ORR_COST_ENGINE,      [ORR_STAGE_SYSTEM] = ORR_COST_SYSTEM,
        [ORR_STAGE_LIFECYCLE] = ORR_COST_SYSTEM, [ORR_STAGE_EVENT] = ORR_COST_SIGNAL,
        [ORR_STAGE_CLEARING] = ORR_COST_ENGINE,
    };
    orr_charge(profile, kinds[stage.kind], stage.name ? stage.name : "(the rest of the tick)");
}

void orr_add_samples(orr_profile *profile, const char *line, uint64_t count, uint64_t period_ns) {
    add(profile, ORR_COST_LINE, line, count, count * period_ns);
}

orr_call_counts *orr_find_call_counts(orr_profile *profile, const char *place, const char *label) {
    for (size_t i = 0; i < profile->functions.count; i++) {
        orr_call_counts *counts = &profile->functions.items[i];
        if (strncmp(counts->place, place, ORR_MAX_PROFILE_NAME_BYTES) == 0 &&
            strncmp(counts->label, label, ORR_MAX_PROFILE_NAME_BYTES) == 0) {
            return counts;
        }
    }
    orr_call_counts counts = {0};
    snprintf(counts.place, sizeof counts.place, "%s", place);
    snprintf(counts.label, sizeof counts.label, "%s", label);
    bool added = profile->functions.count < ORR_MAX_PROFILE_ROWS &&
                 ORR_PUSH(NULL, &profile->functions, counts);
    return added ? &profile->functions.items[profile->functions.count - 1] : NULL;
}

void orr_remark_on_calls(orr_call_counts *counts, const char *verdict, const char *file, int line,
                         const char *reason) {
    if (file && line > 0) {
        snprintf(counts->remark, sizeof counts->remark, "%s: %s:%d: %s", verdict, file, line,
                 reason);
    } else {
        snprintf(counts->remark, sizeof counts->remark, "%s: %s", verdict, reason);
    }
}

// Formatting takes as long as a call, so the remark is renewed ever more seldom.
void orr_count_interpreted_call(orr_call_counts *counts, const char *file, int line,
                                const char *reason) {
    counts->interpreted++;
    if ((counts->interpreted & (counts->interpreted - 1)) == 0) {
        orr_remark_on_calls(counts, "interpreted", file, line, reason);
    }
}

orr_error orr_describe_calls(const orr_call_counts *counts) {
    orr_error text; // A file's name may hold anything, and an error's message is printable.
    char parallel[48] = "";
    if (counts->parallel > 0) {
        snprintf(parallel, sizeof parallel, "; %.0f%% in parallel",
                 100 * (double)counts->parallel /
                     (double)(counts->translated + counts->interpreted));
    }
    orr_set_error(&text, ORR_OK, "%s: %s%s; %s", counts->place, counts->label, parallel,
                  counts->remark[0] ? counts->remark : "translated");
    return text;
}

static int compare_costs(const void *left, const void *right) {
    const orr_cost *a = left;
    const orr_cost *b = right;
    if (a->total_ns != b->total_ns) {
        return a->total_ns > b->total_ns ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

void orr_sort_profile(orr_profile *profile) {
    if (profile->rows.count > 0) {
        qsort(profile->rows.items, profile->rows.count, sizeof(orr_cost), compare_costs);
    }
}

const char *orr_cost_kind_name(orr_cost_kind kind) {
    static const char *const names[] = {"system", "command", "signal", "engine", "line"};
    return names[kind];
}
