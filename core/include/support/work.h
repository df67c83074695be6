// Sharing a loop among an executor's threads.
#pragma once

#include <orrery/executor.h>
#include <orrery/world.h>

// The executor that the world was lent, for other work between its ticks.
orr_executor orr_executor_of(const orr_world *world);

// For a world that was made without one.
void orr_set_executor(orr_world *world, orr_executor executor);

typedef struct {
    uint32_t item_count;
    uint32_t batch_size;   // How many items a thread takes at once; 0 means 1.
    uint32_t thread_count; // The most that are worth using.

    // Does the items from `first` up to `end`. No two calls at once have the same `thread`, which
    // is below `thread_count`.
    void (*run)(void *context, uint32_t first, uint32_t end, uint32_t thread);
    void *context;
} orr_work;

// Returns when every item has been done, once. Each thread starts on a range of its own, so a loop
// that is repeated finds its data in the same cache, and then helps with the others' ranges.
void orr_share_work(orr_executor executor, const orr_work *work);
