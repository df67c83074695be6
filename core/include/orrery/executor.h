// Threads that the caller lends to a world, for its parallel systems. <orrery/threads.h> has some.
#pragma once

#include <stdint.h>

enum {
    ORR_MAX_THREADS = 64 // a world uses no more of an executor's
};

// Zeroed, it means the calling thread alone.
typedef struct {
    // Calls `work` on the calling thread, and meanwhile on at most `helper_count` others. Returns
    // once every call that began has returned. Any one call finishes the job if it is left alone,
    // so there is no need to wait for a helper that is busy.
    void (*run)(void *context, uint32_t helper_count, void (*work)(void *job), void *job);
    void *context;
    uint32_t thread_count; // the caller's included
} orr_executor;
