// When ticks are due. Each is reckoned from one origin, so no error adds up.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double interval_ns;
    uint64_t origin_ns;
    uint64_t count; // of ticks since the origin, run or dropped
    uint64_t dropped_count;
} orr__pacer;

void orr__restart_pacer(orr__pacer *pacer, uint64_t now_ns);
uint64_t orr__next_due_ns(const orr__pacer *pacer);

// Whether a tick is due. If so it is counted, and all but a few of those after it are dropped.
bool orr__take_tick(orr__pacer *pacer, uint64_t now_ns);
