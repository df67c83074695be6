// Runs jobs on a few threads, each job when it is due and on one thread at a time. The earliest
// goes first, and one that is always late queues behind the others, so it cannot starve them.
#pragma once

#include <orrery/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct orr__pool orr__pool;

typedef struct {
    uint64_t (*run)(void *context, uint64_t now_ns); // returns when it is next due
    void (*destroy)(void *context);
    void *context;

    // The pool's own.
    uint64_t due_ns;
    size_t place;
    bool running;
    bool woken;
    bool retired;
} orr__job;

// On the monotonic clock.
uint64_t orr__now_ns(void);

orr__pool *orr__start_pool(uint32_t thread_count, orr_error *error);

// Afterwards jobs can still be retired, as all must be before the pool is destroyed.
void orr__stop_workers(orr__pool *pool);
void orr__destroy_pool(orr__pool *pool);

// It is due at once. False when out of memory.
bool orr__add_job(orr__pool *pool, orr__job *job);
void orr__wake_job(orr__pool *pool, orr__job *job);

// Destroys it: now, or when it has finished running.
void orr__retire_job(orr__pool *pool, orr__job *job);
