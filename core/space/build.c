// Building the index from the tables, by counting sort.
#include "world/world.h"

#include <support/prefetch.h>

enum {
    LEAST_MOVED = 16,
    CREDIT_PER_ITEM = 4, // placing an item costs about as much as testing this many
    PREFETCH_DISTANCE = 24,
};

// `buckets` can be read past its end, as far as the prefetch looks.
ORR__INLINE void place_rows(orr__placed rows, orr__point_format format, const uint32_t *buckets,
                            uint32_t *next, orr__point *points) {
    for (size_t row = 0; row < rows.count; row++) {
        orr_prefetch(&points[next[buckets[row + PREFETCH_DISTANCE]]]);
        points[next[buckets[row]]++] = orr__point_at(&rows, format, row);
    }
}

static void place_points(orr_world *world, orr__sample sample) {
    orr__space *space = &world->space;
    orr__grid *grid = &space->point_grid;
    uint32_t *buckets = space->buckets.items;
    orr__point *points = space->points.items;
    sample.stride = orr__sample_stride(grid->count);
    orr__sample_items(world, ORR__POINTS, &sample);
    orr__tune_grid(grid, sample, space->places.layouts[ORR__POSITION].dimensions,
                   space->least_cell);
    for (orr__cursor at = {world, ORR__POINTS}; orr__advance_cursor(&at);) {
        orr__find_buckets(grid, &at, buckets + at.passed);
    }
    memset(points + grid->count, 0, ORR__POINT_GROUP * sizeof *points);
    memset(buckets + grid->count, 0, PREFETCH_DISTANCE * sizeof *buckets);
    uint32_t *next = orr__count_buckets(grid, buckets);
    for (orr__cursor at = {world, ORR__POINTS}; orr__advance_cursor(&at);) {
        orr__point_format format = orr__format_of(&at);
        if (orr__is_plain_xy(format)) {
            place_rows(at.rows, ORR__PLAIN_XY, buckets + at.passed, next, points);
        } else {
            place_rows(at.rows, format, buckets + at.passed, next, points);
        }
    }
}

uint32_t orr__level_of(const orr__box *box) {
    double half = ORR_MAX(box->half[0], ORR_MAX(box->half[1], box->half[2]));
    int exponent = half > 0x1p-16 ? ilogb(half) + 16 : 0;
    return ORR_MIN((uint32_t)exponent / 2, ORR__LEVELS - 1);
}

// Leaves the boxes in `spare_boxes`.
static void sort_by_level(orr_world *world) {
    orr__space *space = &world->space;
    for (orr__cursor at = {world, ORR__BOXES}; orr__advance_cursor(&at);) {
        for (uint32_t row = 0; row < at.rows.count; row++) {
            orr__box box = orr__box_at(world, &at.rows, row);
            box.level = orr__level_of(&box);
            orr__grid *grid = &space->levels[box.level];
            grid->count++;
            for (int axis = 0; axis < 3; axis++) {
                grid->reach[axis] = ORR_MAX(grid->reach[axis], box.half[axis]);
            }
            space->used_levels |= 1U << box.level;
            space->boxes.items[at.passed + row] = box;
        }
    }
    uint32_t next[ORR__LEVELS];
    for (uint32_t level = 0, first = 0; level < ORR__LEVELS; level++) {
        next[level] = space->levels[level].first = first;
        first += space->levels[level].count;
    }
    for (size_t i = 0; i < space->boxes.count; i++) {
        space->spare_boxes.items[next[space->boxes.items[i].level]++] = space->boxes.items[i];
    }
}

static void build_level(orr__space *space, orr__grid *grid, orr__sample sample) {
    const orr__box *boxes = space->spare_boxes.items + grid->first;
    uint32_t *buckets = space->buckets.items;
    sample.stride = orr__sample_stride(grid->count);
    for (uint32_t item; (item = orr__sampled_item(sample.count, sample.stride)) < grid->count;) {
        memcpy(sample.points[sample.count++], boxes[item].center, sizeof boxes->center);
    }
    double reach = ORR_MAX(grid->reach[0], ORR_MAX(grid->reach[1], grid->reach[2]));
    orr__tune_grid(grid, sample, space->places.layouts[ORR__POSITION].dimensions,
                   ORR_MAX(space->least_cell, reach / 2));
    for (uint32_t i = 0; i < grid->count; i++) {
        buckets[i] = orr__bucket_of(grid, boxes[i].center);
    }
    uint32_t *next = orr__count_buckets(grid, buckets);
    for (uint32_t i = 0; i < grid->count; i++) {
        space->boxes.items[next[buckets[i]]++] = boxes[i];
    }
}

static bool reserve(orr_world *world, size_t point_count, size_t box_count) {
    orr__space *space = &world->space;
    const orr_allocator *allocator = &world->allocator;
    size_t count = point_count + box_count;
    size_t starts = orr__most_starts(count) + ORR__LEVELS * orr__most_starts(0);
    return (ORR_RESERVE(allocator, &space->points, point_count + ORR__POINT_GROUP) &&
            ORR_RESERVE(allocator, &space->boxes, box_count) &&
            ORR_RESERVE(allocator, &space->spare_boxes, box_count) &&
            ORR_RESERVE(allocator, &space->buckets, count + PREFETCH_DISTANCE) &&
            ORR_RESERVE(allocator, &space->starts, starts) &&
            ORR_RESERVE(allocator, &space->moved, LEAST_MOVED + (size_t)sqrt((double)count))) ||
           ORR_FAIL_MEMORY(&world->error);
}

bool orr__build_space(orr_world *world) {
    orr__space *space = &world->space;
    space->current = false;
    uint32_t point_count = orr__count_items(world, ORR__POINTS);
    uint32_t box_count = orr__count_items(world, ORR__BOXES);
    size_t position = world->scratch.position;
    size_t sample_count = ORR_MIN(point_count + box_count, ORR__MAX_SAMPLE);
    orr__sample sample = {reserve(world, point_count, box_count)
                              ? orr__scratch_array(world, sample_count, sizeof *sample.points)
                              : NULL};
    if (!sample.points) {
        return false;
    }
    space->boxes.count = box_count;
    space->moved.count = space->located_count = 0;
    space->credit = ((size_t)point_count + box_count + LEAST_MOVED) * CREDIT_PER_ITEM;
    space->used_levels = 0;
    memset(space->levels, 0, sizeof space->levels);
    space->point_grid = (orr__grid){.starts = space->starts.items, .count = point_count};
    place_points(world, sample);
    space->current = true;

    sort_by_level(world);
    uint32_t *starts = space->starts.items + orr__most_starts(point_count);
    for (uint32_t rest = space->used_levels; rest; rest &= rest - 1) {
        orr__grid *grid = &space->levels[__builtin_ctz(rest)];
        grid->starts = starts;
        starts += orr__most_starts(grid->count);
        build_level(space, grid, sample);
    }
    world->scratch.position = position;
    return true;
}
