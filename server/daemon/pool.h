// Runs jobs on a few threads, each job when it is due and on one thread at a time. The earliest
// goes first, and one that is always late queues behind the others, so it cannot starve them.
#pragma once

#include <orrery/error.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct daemon__pool daemon__pool;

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
} daemon__job;

// On the monotonic clock.
uint64_t daemon__now_ns(void);

daemon__pool *daemon__start_pool(uint32_t thread_count, orr_error *error);

// Adds a worker if a job is due, and all have been held by other jobs for half a second. Call it
// now and then, on the thread that started the pool.
void daemon__unblock_pool(daemon__pool *pool);

// Afterwards jobs can still be retired, as all must be before the pool is destroyed.
void daemon__stop_workers(daemon__pool *pool);
void daemon__destroy_pool(daemon__pool *pool);

// It is due at once. False when out of memory.
bool daemon__add_job(daemon__pool *pool, daemon__job *job);
void daemon__wake_job(daemon__pool *pool, daemon__job *job);

// Destroys it: now, or when it has finished running.
void daemon__retire_job(daemon__pool *pool, daemon__job *job);
