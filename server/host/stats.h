// What the `stats` control reports.
#pragma once

#include <host/host.h>
#include <support/memory.h>

typedef struct {
    char name[ORR_MAX_NAME_BYTES + 1];
    uint64_t total_ns;
    orr_step_meter *meter;
} host__timed_step;

typedef struct {
    orr_meters *meters;
    uint64_t sent_bytes;
    uint64_t wanted_until_ns;
    uint64_t timed_tick_count;
    uint64_t total_ns;
    ORR_ARRAY_OF(host__timed_step) steps;
    size_t last_found;
    uint64_t tick_start_ns; // 0 unless a tick is being timed
    uint64_t step_start_ns;
} host__stats;

// Around a live tick, its publishing included.
void host__begin_timing(orr_host *host);
void host__end_timing(orr_host *host);

// Puts the time since the last step down to this one.
void host__time_step(host__stats *stats, const char *name);

void host__pack_stats(orr_buffer *out, orr_host *host);
