// Running a system on several threads.
//
// While the system runs, the world is lent: it does not change, and refuses every call but a plain
// read. Each thread has a shallow copy of the world, with its own scratch memory, queries and
// error. The matches are cut into slices, which the threads share out. A thread writes to drafts
// of the columns, and defers its commands, events and errors. At the end, the drafts and the
// deferred calls take effect in order of slice, so it cannot matter which thread had which.
#pragma once

#include "world/world.h"

#include <pthread.h>
#include <stdatomic.h>

// Neighbouring rows that match.
typedef struct {
    uint32_t table;
    uint32_t row;
    uint32_t count;
} orr__row_range;

// One term's values for one chunk, as the system leaves them.
typedef struct orr__draft {
    struct orr__draft *next;
    orr__row_range rows;
    orr_component component;
    orr_entity target;
    void *stored;
    _Alignas(max_align_t) char values[];
} orr__draft;

typedef struct orr__deferred orr__deferred;

typedef struct {
    uint32_t range;   // the range that the slice starts in
    uint32_t skipped; // how many of that range's rows come before the slice
    uint32_t count;
    bool ran_short; // memory ran out, and an error of the slice was lost
    orr__draft *drafts;
    orr__deferred *calls;
} orr__slice;

struct orr__thread {
    orr_world world;
    orr__scratch arena; // drafts and deferred calls
    orr_allocator arena_allocator;
    orr__slice *slice;
    orr__deferred **next_call;
    bool has_index;
};

struct orr__parallel_job {
    ORR_ARRAY_OF(orr__thread *) threads;
    ORR_ARRAY_OF(orr__row_range) ranges;
    ORR_ARRAY_OF(orr__slice) slices;

    const orr_query *query;
    const orr__walk *walk;
    size_t row_count;
    uint32_t thread_count;  // how many of `threads` are in use
    size_t queued_capacity; // the lent world's, which is 0 meanwhile
    atomic_bool abandoned;
    atomic_bool called_lent_world; // the system used the real world, and not its thread's copy

    pthread_mutex_t allocator_lock;
    orr_allocator allocator; // the world's, which need not be safe for threads

    pthread_mutex_t index_lock;
    orr__space index; // the first search brings it up to date, for all
    bool has_index;
};

// Both return false when out of memory. The world keeps its job from one system to the next.
bool orr__start_parallel_job(orr_world *world);
bool orr__lend(orr_world *world, uint32_t thread_count);
void orr__take_back(orr_world *world);

// The memory lasts until the system ends. Returns NULL, and sets the thread's error, on failure.
void *orr__arena_allocate(orr__thread *thread, size_t size);

// Makes the deferred calls on the real world. Each failure is reported as the call's own.
void orr__run_deferred(orr_world *world, const orr__deferred *calls);
