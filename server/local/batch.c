#include "batch.h"
#include "ticks.h"

#include <support/work.h>
#include <threads/clock.h>
#include <threads/lock.h>

enum {
    SLICE_NS = 50000000
};

typedef struct {
    orr_local_batch *batch;
    local__job job;
    void *context;
    atomic_bool has_failed;
    pthread_mutex_t lock; // over the batch's error
} shared_work;

static void note_failure(shared_work *work, uint32_t index, const orr_error *error) {
    ORR_LOCK_SCOPE(&work->lock);
    if (!work->has_failed || index < work->batch->failed_world) {
        work->batch->failed_world = index;
        work->batch->error = *error;
    }
    work->has_failed = true;
}

static bool run_job(const shared_work *work, uint32_t index, orr_error *error) {
    orr_local *local = work->batch->worlds[index];
    if (!local__claim(local, error)) {
        return false;
    }
    bool done = local__check_open(local, error) && work->job(local, index, work->context, error);
    local__release(local);
    return done;
}

static void run_jobs(void *context, uint32_t first, uint32_t end, uint32_t thread) {
    (void)thread;
    shared_work *work = context;
    orr_error error;
    for (uint32_t index = first; index < end && !work->has_failed; index++) {
        if (!run_job(work, index, &error)) {
            note_failure(work, index, &error);
        }
    }
}

bool local__run_batch(orr_local_batch *batch, local__job job, void *context) {
    orr_executor executor =
        batch->threads ? orr_threads_executor(batch->threads) : (orr_executor){0};
    shared_work work = {batch, job, context, .lock = PTHREAD_MUTEX_INITIALIZER};
    orr_share_work(executor, &(orr_work){batch->world_count, 1, ORR_MAX_THREADS, run_jobs, &work});
    return !work.has_failed;
}

typedef struct {
    uint64_t *ticks_left;
    uint64_t end_ns;
} slice;

static bool run_slice(orr_local *local, uint32_t index, void *context, orr_error *error) {
    const slice *step = context;
    uint64_t left = step->ticks_left[index]; // Its neighbours in memory belong to other threads.
    bool ticked = true;
    while (ticked && left > 0 && local__can_tick(local) && orr_monotonic_ns() < step->end_ns) {
        ticked = local__tick(local, error);
        left--;
    }
    step->ticks_left[index] = local__can_tick(local) ? left : 0;
    return ticked;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the jobs write through it
bool orr_step_locals(orr_local_batch *batch, uint64_t *ticks_left) {
    return local__run_batch(batch, run_slice, &(slice){ticks_left, orr_monotonic_ns() + SLICE_NS});
}
