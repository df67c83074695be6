// Running a system on several threads.
//
// While it runs, the world is lent: it does not change, and refuses every call but a plain read.
// Each thread has a lane, whose world is a shallow copy with its own scratch memory, queries and
// error. The matches are cut into slices, which lanes take in turn. A lane writes to drafts of the
// columns, and puts off its commands, events and errors. At the end, all of those are carried out
// in order of slice, so it cannot matter which lane had which.
#pragma once

#include "queries/walk.h"
#include "world/world.h"

#include <pthread.h>
#include <stdatomic.h>

// Neighbouring rows that match.
typedef struct {
    uint32_t table;
    uint32_t row;
    uint32_t count;
} orr__stretch;

// One term's values for one chunk, as the system leaves them.
typedef struct orr__draft {
    struct orr__draft *next;
    orr__stretch rows;
    orr_component component;
    orr_entity target;
    void *stored;
    _Alignas(max_align_t) char values[];
} orr__draft;

typedef struct orr__deferred orr__deferred;

typedef struct {
    uint32_t stretch; // where it starts
    uint32_t skipped; // of that stretch's rows
    uint32_t count;
    bool starved; // memory ran out, and something of it was lost
    orr__draft *drafts;
    orr__deferred *calls;
} orr__slice;

struct orr__lane {
    orr_world world;
    orr__scratch kept; // drafts and deferred calls
    orr_allocator keeper;
    orr__slice *slice;
    orr__deferred **next_call;
    bool has_index;
};

struct orr__crew {
    ORR_ARRAY_OF(orr__lane *) lanes;
    ORR_ARRAY_OF(orr__stretch) stretches;
    ORR_ARRAY_OF(orr__slice) slices;

    const orr_query *query;
    const orr__walk *walk;
    size_t row_count;
    uint32_t lane_count;    // of those in use
    size_t queued_capacity; // the lent world's, which is 0 meanwhile
    atomic_uint next_lane;
    atomic_size_t next_slice;
    atomic_bool trespassed; // the system called the lent world

    pthread_mutex_t allocator_lock;
    orr_allocator allocator; // the world's, which need not be safe for threads

    pthread_mutex_t index_lock;
    orr__space index; // the first search brings it up to date, for all
    bool has_index;
};

// lanes.c. False when out of memory.
bool orr__start_crew(orr_world *world);
bool orr__lend(orr_world *world, uint32_t lane_count);
void orr__take_back(orr_world *world);

// In `kept`. NULL, with the reason noted, on failure.
void *orr__keep(orr__lane *lane, size_t size);

// deferred.c. Each failure is reported as the call's own.
void orr__carry_out(orr_world *world, const orr__deferred *calls);
