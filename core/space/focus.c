// When everything moves and the searches cover little of the world, sorting the points that no
// search will reach is most of a tick. So the index can be built for expected searches alone.
#include "world/world.h"

enum {
    // Only a whole index can follow small changes, so one is tried this often: the world may have
    // come to rest.
    BUILDS_PER_WHOLE = 64
};

bool orr_expect_box(orr_world *world, const double min[3], const double max[3]) {
    orr__bounds bounds = {0};
    for (uint32_t axis = 0; axis < (orr__has_z(&world->space) ? 3 : 2); axis++) {
        if (!(min[axis] <= max[axis])) {
            return true;
        }
        bounds.min[axis] = min[axis];
        bounds.max[axis] = max[axis];
    }
    return ORR_PUSH(&world->allocator, &world->space.expected, bounds);
}

bool orr_expect_near(orr_world *world, const double center[3], double radius) {
    double reach = orr__reach_of(radius);
    return orr_expect_box(world,
                          (double[]){center[0] - reach, center[1] - reach, center[2] - reach},
                          (double[]){center[0] + reach, center[1] + reach, center[2] + reach});
}

bool orr__watch_buckets(orr_world *world) {
    orr__space *space = &world->space;
    size_t bucket_count = orr__bucket_count(&space->point_grid);
    space->watched.count = 0;
    if (!ORR_EXTEND(&world->allocator, &space->watched, bucket_count / 64 + 1)) {
        return false;
    }
    size_t watched_count = 0;
    for (size_t i = 0; i < space->expected.count && watched_count <= bucket_count / 2; i++) {
        orr__sweep sweep;
        orr__start_sweep(&sweep, &space->point_grid, &space->expected.items[i]);
        for (orr__range buckets; orr__next_buckets(&sweep, &buckets);) {
            watched_count += buckets.end - buckets.first;
            for (uint32_t bucket = buckets.first; bucket < buckets.end; bucket++) {
                space->watched.items[bucket / 64] |= (uint64_t)1 << bucket % 64;
            }
        }
    }
    return watched_count <= bucket_count / 2;
}

bool orr_focus_space(orr_world *world) {
    orr__space *space = &world->space;
    if (!space->current && space->expected.count > 0 && space->focus_count++ % BUILDS_PER_WHOLE) {
        orr__build_space(world, true); // if that fails, so will the searches
    }
    return space->focused;
}

void orr_unfocus_space(orr_world *world) {
    world->space.focused = false;
    world->space.expected.count = 0;
}
