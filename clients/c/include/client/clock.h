// The time, for timeouts and measurements.
#pragma once

#include <stdint.h>
#include <time.h>

// From an arbitrary start. It never goes back.
static inline uint64_t orr_clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static inline uint64_t orr_clock_ms(void) {
    return orr_clock_us() / 1000;
}

static inline double orr_clock_s(void) {
    return (double)orr_clock_us() / 1e6;
}
