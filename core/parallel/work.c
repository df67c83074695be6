#include "world/world.h"

#include <support/prefetch.h>
#include <support/work.h>

#include <stdatomic.h>

typedef struct {
    _Alignas(ORR_CACHE_LINE_BYTES) _Atomic uint64_t next;
    uint32_t end;
} range;

typedef struct {
    const orr_work *work;
    uint32_t thread_count;
    atomic_uint arrived_count;
    range ranges[ORR_MAX_THREADS];
} shared_work;

orr_executor orr_executor_of(const orr_world *world) {
    return world->options.executor;
}

void orr_set_executor(orr_world *world, orr_executor executor) {
    ORR_ASSERT(world->parallel.role == ORR__SERIAL);
    world->options.executor = executor;
}

static void finish_range(const orr_work *work, range *items, uint32_t thread) {
    uint32_t batch_size = ORR_MAX(work->batch_size, 1);
    for (uint64_t first; (first = atomic_fetch_add(&items->next, batch_size)) < items->end;) {
        uint64_t end = ORR_MIN(first + batch_size, items->end);
        work->run(work->context, (uint32_t)first, (uint32_t)end, thread);
    }
}

static void take_part(void *context) {
    shared_work *shared = context;
    uint32_t thread = shared->arrived_count++;
    for (uint32_t i = 0; thread < shared->thread_count && i < shared->thread_count; i++) {
        finish_range(shared->work, &shared->ranges[(thread + i) % shared->thread_count], thread);
    }
}

void orr_share_work(orr_executor executor, const orr_work *work) {
    uint32_t thread_count = ORR_MIN(executor.thread_count, ORR_MAX_THREADS);
    thread_count = ORR_MIN(thread_count, ORR_MIN(work->thread_count, work->item_count));
    if (!executor.run || thread_count < 2) {
        work->run(work->context, 0, work->item_count, 0);
        return;
    }
    shared_work shared = {work, thread_count};
    for (uint64_t i = 0; i < thread_count; i++) {
        atomic_init(&shared.ranges[i].next, work->item_count * i / thread_count);
        shared.ranges[i].end = (uint32_t)(work->item_count * (i + 1) / thread_count);
    }
    executor.run(executor.context, thread_count - 1, take_part, &shared);
    take_part(&shared); // does any work that an executor has left undone
}
