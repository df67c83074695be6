#include "run/profile.h"

#include <inttypes.h>

enum {
    MAX_PRINTED_LINES = 20
};

static void on_stage(orr_world *world, orr_stage stage, void *profile) {
    (void)world;
    orr_charge_stage(profile, stage);
}

void tools__run_profiled_tick(orr_live *live, orr_profile *profile) {
    orr_sim *sim = orr_live_sim(live);
    orr_watch_stages(orr_sim_world(sim), on_stage, profile);
    orr_begin_profiled_tick(sim, profile);
    orr_live_begin_tick(live);
    orr_charge(profile, ORR_COST_ENGINE, "(inputs)");
    orr_live_finish_tick(live);
    orr_charge(profile, ORR_COST_ENGINE, "(the rest of the tick)");
    orr_end_profiled_tick(sim);
    orr_watch_stages(orr_sim_world(sim), NULL, NULL);
}

static void print_table(FILE *out, const orr_profile *profile, bool of_lines) {
    size_t most = of_lines ? MAX_PRINTED_LINES : profile->rows.count;
    size_t printed = 0;
    for (size_t i = 0; i < profile->rows.count && printed < most; i++) {
        const orr_cost *row = &profile->rows.items[i];
        if ((row->kind == ORR_COST_LINE) != of_lines) {
            continue;
        }
        if (printed++ == 0) {
            fprintf(out, "\n%10s %7s %9s\n", "ms a tick", "share", of_lines ? "samples" : "runs");
        }
        fprintf(out, "%10.3f %6.1f%% %9" PRIu64 "  %s %s\n",
                (double)row->total_ns * 1e-6 / (double)ORR_MAX(profile->tick_count, 1),
                100 * (double)row->total_ns / (double)ORR_MAX(profile->total_ns, 1), row->count,
                orr_cost_kind_name(row->kind), row->name);
    }
}

static void print_functions(FILE *out, const orr_profile *profile) {
    if (profile->functions.count > 0) {
        fprintf(out, "\n%10s %17s\n", "translated", "calls");
    }
    for (size_t i = 0; i < profile->functions.count; i++) {
        const orr_call_counts *counts = &profile->functions.items[i];
        uint64_t total = counts->translated + counts->interpreted;
        if (total > 0) {
            fprintf(out, "%9.1f%%", 100 * (double)counts->translated / (double)total);
        } else {
            fprintf(out, "%10s", "-");
        }
        fprintf(out, " %17" PRIu64 "  %s\n", total, orr_describe_calls(counts).message);
    }
}

void tools__print_profile(FILE *out, orr_profile *profile) {
    double total_ms = (double)profile->total_ns * 1e-6;
    fprintf(out, "%" PRIu64 " tick%s took %.1f ms of CPU time, or %.3f ms a tick\n",
            profile->tick_count, profile->tick_count == 1 ? "" : "s", total_ms,
            total_ms / (double)ORR_MAX(profile->tick_count, 1));
    orr_sort_profile(profile);
    print_table(out, profile, false);
    print_table(out, profile, true);
    print_functions(out, profile);
    fputc('\n', out);
}
