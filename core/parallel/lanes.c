// Lending a world to its lanes, and what they share meanwhile: the allocator and the spatial index.
#include "parallel/crew.h"

#include <support/engine.h>

#include <sched.h>

enum {
    CACHE_LINE_BYTES = 64,
    MOST_YIELDS = 1000,
};

#define MAX_KEPT_BYTES ((size_t)2 << 30)

static void *resize_locked(void *context, void *block, size_t old_size, size_t new_size) {
    orr__crew *crew = context;
    pthread_mutex_lock(&crew->allocator_lock);
    block = crew->allocator.resize(crew->allocator.context, block, old_size, new_size);
    pthread_mutex_unlock(&crew->allocator_lock);
    return block;
}

void *orr__keep(orr__lane *lane, size_t size) {
    orr_world *world = &lane->world;
    if (lane->kept.position > MAX_KEPT_BYTES) {
        orr_set_error(&world->error, ORR_FULL,
                      "one thread of a parallel system has 2 GiB of writes and commands waiting");
        return NULL;
    }
    void *block = orr__take_scratch(&world->allocator, &lane->kept, size);
    if (!block) {
        (void)ORR_FAIL_MEMORY(&world->error);
    }
    return block;
}

// For copies of values, which are never resized, and go all at once.
static void *resize_kept(void *context, void *block, size_t old_size, size_t new_size) {
    (void)block, (void)old_size;
    return new_size ? orr__keep(context, new_size) : NULL;
}

bool orr__start_crew(orr_world *world) {
    if (world->parallel.crew) {
        return true;
    }
    orr__crew *crew = orr_allocate(&world->allocator, sizeof *crew);
    if (!crew) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    pthread_mutex_init(&crew->allocator_lock, NULL);
    pthread_mutex_init(&crew->index_lock, NULL);
    crew->allocator = world->allocator;
    world->parallel.crew = crew;
    return true;
}

// The padding keeps two threads from writing to one line of the cache.
static size_t lane_size(void) {
    return sizeof(orr__lane) + CACHE_LINE_BYTES;
}

static bool add_lane(orr__crew *crew) {
    orr__lane *lane = orr_allocate(&crew->allocator, lane_size());
    if (!lane || !ORR_PUSH(&crew->allocator, &crew->lanes, lane)) {
        orr_release(&crew->allocator, lane, lane_size());
        return false;
    }
    lane->world.pool.source = (orr_allocator){resize_locked, crew};
    lane->keeper = (orr_allocator){resize_kept, lane};
    return true;
}

// All but what is the lane's own, and has memory that it keeps from run to run.
static void copy_world(orr__lane *lane, const orr_world *world) {
    orr_world *copy = &lane->world;
    orr__pool pool = copy->pool;
    orr__scratch scratch = copy->scratch;
    orr__queries queries = copy->queries;
    orr_indices found = copy->space.found;
    *copy = *world;
    copy->pool = pool;
    copy->scratch = scratch;
    copy->queries = queries;
    copy->space.found = found;
    copy->allocator = pool.source;
    copy->heap = orr__pool_allocator(&copy->pool);
    copy->parallel.role = ORR__LANE;
    copy->parallel.lane = lane;
    copy->queued.words.capacity = 0; // which turns every command off its fast path
}

bool orr__lend(orr_world *world, uint32_t lane_count) {
    orr__crew *crew = world->parallel.crew;
    while (crew->lanes.count < lane_count) {
        if (!add_lane(crew)) {
            return ORR_FAIL_MEMORY(&world->error);
        }
    }
    for (uint32_t i = 0; i < lane_count; i++) {
        orr__lane *lane = crew->lanes.items[i];
        copy_world(lane, world);
        lane->kept.position = 0;
        lane->has_index = false;
    }
    crew->lane_count = lane_count;
    crew->index = world->space;
    crew->has_index = false;
    crew->trespassed = false;
    crew->queued_capacity = world->queued.words.capacity;
    world->queued.words.capacity = 0;
    world->parallel.role = ORR__LENT;
    return true;
}

static void copy_index(orr__space *to, const orr__space *from) {
    orr_indices found = to->found;
    *to = *from;
    to->found = found;
}

void orr__take_back(orr_world *world) {
    orr__crew *crew = world->parallel.crew;
    world->parallel.role = ORR__SERIAL;
    world->queued.words.capacity = crew->queued_capacity;
    copy_index(&world->space, &crew->index);
    for (uint32_t i = 0; i < crew->lane_count; i++) {
        const orr__lane *lane = crew->lanes.items[i];
        if (lane->has_index) {
            world->space.narrowest = ORR_MIN(world->space.narrowest, lane->world.space.narrowest);
        }
    }
}

// A small index is built sooner than a thread that slept on the lock could be woken.
static void lock_index(orr__crew *crew) {
    for (int i = 0; i < MOST_YIELDS; i++) {
        if (pthread_mutex_trylock(&crew->index_lock) == 0) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(&crew->index_lock);
}

// No later search can rebuild the index, so the first has it tuned for the narrowest of last time,
// and for a search by every row.
bool orr__share_index(orr_world *world, double width) {
    orr__crew *crew = world->parallel.crew;
    orr__lane *lane = world->parallel.lane;
    orr__space *space = &world->space;
    if (!lane->has_index) {
        lock_index(crew);
        copy_index(space, &crew->index);
        if (!crew->has_index) {
            crew->has_index =
                orr__ready_space(world, ORR_MIN(width, space->narrowest), crew->row_count);
            copy_index(&crew->index, space);
        }
        lane->has_index = crew->has_index;
        pthread_mutex_unlock(&crew->index_lock);
    }
    space->narrowest = ORR_MIN(space->narrowest, width);
    return lane->has_index;
}

bool orr__refuse_in_parallel(orr_world *world, const char *action) {
    return world->parallel.role == ORR__LANE &&
           ORR_FAIL(&world->error, ORR_MISUSE, "a parallel system cannot %s", action);
}

bool orr_refuse_if_lent(orr_world *world) {
    return orr__is_lent(world) && orr__report(world) != ORR_OK;
}

static void free_lane(orr__crew *crew, orr__lane *lane) {
    orr_world *world = &lane->world;
    world->allocator = crew->allocator;
    orr__free_queries(world);
    orr__free_pool(&world->pool);
    orr__free_scratch(&crew->allocator, &world->scratch);
    orr__free_scratch(&crew->allocator, &lane->kept);
    ORR_FREE_ARRAY(&crew->allocator, &world->space.found);
    orr_release(&crew->allocator, lane, lane_size());
}

void orr__free_crew(orr_world *world) {
    orr__crew *crew = world->parallel.crew;
    if (!crew) {
        return;
    }
    for (size_t i = 0; i < crew->lanes.count; i++) {
        free_lane(crew, crew->lanes.items[i]);
    }
    ORR_FREE_ARRAY(&world->allocator, &crew->lanes);
    ORR_FREE_ARRAY(&world->allocator, &crew->stretches);
    ORR_FREE_ARRAY(&world->allocator, &crew->slices);
    pthread_mutex_destroy(&crew->allocator_lock);
    pthread_mutex_destroy(&crew->index_lock);
    orr_release(&world->allocator, crew, sizeof *crew);
}
