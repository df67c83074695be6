// Lends a world to its threads, which share only the allocator and the spatial index.
#include "parallel/job.h"

#include <support/prefetch.h>

#include <sched.h>

enum {
    // The padding keeps two threads from writing to one line of the cache.
    THREAD_BYTES = sizeof(orr__thread) + ORR_CACHE_LINE_BYTES,
    MOST_YIELDS = 1000,
};

#define MAX_ARENA_BYTES ((size_t)2 << 30)

static void *resize_locked(void *context, void *block, size_t old_size, size_t new_size) {
    orr__parallel_job *job = context;
    pthread_mutex_lock(&job->allocator_lock);
    block = job->allocator.resize(job->allocator.context, block, old_size, new_size);
    pthread_mutex_unlock(&job->allocator_lock);
    return block;
}

void *orr__arena_allocate(orr__thread *thread, size_t size) {
    orr_world *world = &thread->world;
    if (thread->arena.position > MAX_ARENA_BYTES) {
        orr_set_error(&world->error, ORR_FULL,
                      "one thread of a parallel system has 2 GiB of writes and commands waiting");
        return NULL;
    }
    void *block = orr__take_scratch(&world->allocator, &thread->arena, size);
    if (!block) {
        (void)ORR_FAIL_MEMORY(&world->error);
    }
    return block;
}

// The arena holds copies of values, which are never resized, and are freed all at once.
static void *resize_in_arena(void *context, void *block, size_t old_size, size_t new_size) {
    (void)block, (void)old_size;
    return new_size ? orr__arena_allocate(context, new_size) : NULL;
}

bool orr__start_parallel_job(orr_world *world) {
    if (world->parallel.job) {
        return true;
    }
    orr__parallel_job *job = orr_allocate(&world->allocator, sizeof *job);
    if (!job) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    pthread_mutex_init(&job->allocator_lock, NULL);
    pthread_mutex_init(&job->index_lock, NULL);
    job->allocator = world->allocator;
    world->parallel.job = job;
    return true;
}

static bool add_thread(orr__parallel_job *job) {
    orr__thread *thread = orr_allocate(&job->allocator, THREAD_BYTES);
    if (!thread || !ORR_PUSH(&job->allocator, &job->threads, thread)) {
        orr_release(&job->allocator, thread, THREAD_BYTES);
        return false;
    }
    thread->world.pool.source = (orr_allocator){resize_locked, job};
    thread->arena_allocator = (orr_allocator){resize_in_arena, thread};
    return true;
}

// Copies all but the thread's own parts, whose memory it keeps from run to run.
static void copy_world(orr__thread *thread, const orr_world *world) {
    orr_world *copy = &thread->world;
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
    copy->parallel.role = ORR__COPY;
    copy->parallel.thread = thread;
    copy->queued.words.capacity = 0; // this turns every command off its fast path
}

bool orr__lend(orr_world *world, uint32_t thread_count) {
    orr__parallel_job *job = world->parallel.job;
    ORR_ASSERT(world->parallel.role == ORR__SERIAL);
    while (job->threads.count < thread_count) {
        if (!add_thread(job)) {
            return ORR_FAIL_MEMORY(&world->error);
        }
    }
    for (uint32_t i = 0; i < thread_count; i++) {
        orr__thread *thread = job->threads.items[i];
        copy_world(thread, world);
        thread->arena.position = 0;
        thread->has_index = false;
    }
    job->thread_count = thread_count;
    job->index = world->space;
    job->has_index = false;
    job->called_lent_world = false;
    job->queued_capacity = world->queued.words.capacity;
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
    orr__parallel_job *job = world->parallel.job;
    ORR_ASSERT(world->parallel.role == ORR__LENT && world->queued.words.capacity == 0);
    world->parallel.role = ORR__SERIAL;
    world->queued.words.capacity = job->queued_capacity;
    copy_index(&world->space, &job->index);
    for (uint32_t i = 0; i < job->thread_count; i++) {
        const orr__thread *thread = job->threads.items[i];
        if (thread->has_index) {
            world->space.narrowest = ORR_MIN(world->space.narrowest, thread->world.space.narrowest);
        }
    }
}

// A small index is built sooner than a thread that slept on the lock could be woken.
static void lock_index(orr__parallel_job *job) {
    for (int i = 0; i < MOST_YIELDS; i++) {
        if (pthread_mutex_trylock(&job->index_lock) == 0) {
            return;
        }
        sched_yield();
    }
    pthread_mutex_lock(&job->index_lock);
}

// No later search can rebuild the index, so the first has it tuned for the narrowest search of the
// last run, and for a search by every row.
bool orr__share_index(orr_world *world, double width) {
    orr__parallel_job *job = world->parallel.job;
    orr__thread *thread = world->parallel.thread;
    orr__space *space = &world->space;
    if (!thread->has_index) {
        lock_index(job);
        copy_index(space, &job->index);
        if (!job->has_index) {
            job->has_index =
                orr_ready_searches(world, ORR_MIN(width, space->narrowest), job->row_count);
            copy_index(&job->index, space);
        }
        thread->has_index = job->has_index;
        pthread_mutex_unlock(&job->index_lock);
    }
    space->narrowest = ORR_MIN(space->narrowest, width);
    return thread->has_index;
}

bool orr__refuse_in_parallel(orr_world *world, const char *action) {
    return world->parallel.role == ORR__COPY &&
           ORR_FAIL(&world->error, ORR_MISUSE, "a parallel system cannot %s", action);
}

bool orr_refuse_if_lent(orr_world *world) {
    return orr__is_lent(world) && orr__report(world) != ORR_OK;
}

static void free_thread(orr__parallel_job *job, orr__thread *thread) {
    orr_world *world = &thread->world;
    world->allocator = job->allocator;
    orr__free_queries(world);
    orr__free_pool(&world->pool);
    orr__free_scratch(&job->allocator, &world->scratch);
    orr__free_scratch(&job->allocator, &thread->arena);
    ORR_FREE_ARRAY(&job->allocator, &world->space.found);
    orr_release(&job->allocator, thread, THREAD_BYTES);
}

void orr__free_parallel_job(orr_world *world) {
    orr__parallel_job *job = world->parallel.job;
    if (!job) {
        return;
    }
    for (size_t i = 0; i < job->threads.count; i++) {
        free_thread(job, job->threads.items[i]);
    }
    ORR_FREE_ARRAY(&world->allocator, &job->threads);
    ORR_FREE_ARRAY(&world->allocator, &job->ranges);
    ORR_FREE_ARRAY(&world->allocator, &job->slices);
    pthread_mutex_destroy(&job->allocator_lock);
    pthread_mutex_destroy(&job->index_lock);
    orr_release(&world->allocator, job, sizeof *job);
}
