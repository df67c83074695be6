// When ticks are due. Each is reckoned from one origin, so no error adds up.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double interval_ns;
    uint64_t origin_ns;
    uint64_t count; // of ticks since the origin, run or dropped
    uint64_t dropped_count;
} host__pacer;

void host__restart_pacer(host__pacer *pacer, uint64_t now_ns);
uint64_t host__next_due_ns(const host__pacer *pacer);

// Whether a tick is due. If so it is counted, and all but a few of those after it are dropped.
bool host__take_tick(host__pacer *pacer, uint64_t now_ns);
