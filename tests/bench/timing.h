// The clocks that the benchmarks are timed by, and sorting their times to find a median.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static inline uint64_t read_clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// The calling thread's processor time, which leaves out what other programs take.
static inline double cpu_ns(void) {
    return (double)read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static inline double cpu_ms(void) {
    return cpu_ns() / 1e6;
}

static inline double wall_ms(void) {
    return (double)read_clock_ns(CLOCK_MONOTONIC) / 1e6;
}

static inline int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline void sort_times(double *times, size_t count) {
    qsort(times, count, sizeof *times, compare_times);
}
