// A grid that wraps around on every axis, so that it covers all of space with a bounded number of
// buckets. Its items lie sorted by bucket, which makes each row of cells one range, or two.
//
// How a grid is tuned changes how long a search takes, and never what it finds.
#pragma once

#include "memory/words.h"

#include <support/space.h>

enum {
    ORR__MAX_SAMPLE = 4096
};

typedef struct {
    float origin[3];
    float cells_per_unit;
    double dense_cell; // the size that density alone asks for
    double reach[3];   // the largest half-size of an item
    uint32_t mask[3];  // 1 less than the cells along an axis, which are a power of two
    uint32_t shift[3];
    uint32_t *starts; // by bucket, and one more: where its items begin
    uint32_t first;   // of its items
    uint32_t count;
} orr__grid;

// Some of a grid's items, taken evenly.
typedef struct {
    double (*points)[3];
    uint32_t count;
    uint32_t stride; // how many items each stands for
} orr__sample;

uint32_t orr__sample_stride(uint32_t item_count);

// The item that stands for those from `number * stride` on. A fixed step would be fooled by items
// that were spawned as a lattice.
static inline uint32_t orr__sampled_item(uint32_t number, uint32_t stride) {
    return number * stride + (uint32_t)((orr__mix(number) >> 32) * stride >> 32);
}

// How many `starts` a grid of so many items may need.
static inline size_t orr__most_starts(size_t item_count) {
    return item_count / 2 + 3;
}

// Inserts into `count` ascending values, with room for one more.
void orr__insert_in_order(double *values, uint32_t count, double value);

void orr__keep_finite(orr__sample *sample);

// Gives the grid cells of this size, and enough of them to cover a finite sample if it may.
void orr__lay_out_grid(orr__grid *grid, orr__sample sample, double cell, uint32_t most_buckets);

// Lays it out for its items' density. Cells are at least `least_cell` wide.
void orr__tune_grid(orr__grid *grid, orr__sample sample, uint32_t dimensions, double least_cell);

static inline uint32_t orr__bucket_count(const orr__grid *grid) {
    return (grid->mask[2] + 1) << grid->shift[2];
}

// From an offset from the origin. It never decreases as that grows, and NaN counts as very low.
ORR__INLINE uint32_t orr__cell_at(const orr__grid *grid, float offset) {
    float cell = offset * grid->cells_per_unit;
    cell = cell > -0x1p30F ? cell : -0x1p30F;
    cell = cell < 0x1p30F ? cell : 0x1p30F;
    return (uint32_t)(int32_t)cell + (1U << 30);
}

// For a coordinate that is a float, subtracting in floats gives the very same offset.
static inline float orr__offset_along(const orr__grid *grid, int axis, double coordinate) {
    return (float)(coordinate - grid->origin[axis]);
}

ORR__INLINE uint32_t orr__bucket_along(const orr__grid *grid, int axis, float offset) {
    return (orr__cell_at(grid, offset) & grid->mask[axis]) << grid->shift[axis];
}

static inline uint32_t orr__bucket_of(const orr__grid *grid, const double point[3]) {
    uint32_t bucket = 0;
    for (int axis = 0; axis < 3; axis++) {
        bucket |= orr__bucket_along(grid, axis, orr__offset_along(grid, axis, point[axis]));
    }
    return bucket;
}

// Turns counts, which lie two places up, into each one's start, one place up. Returns the end.
uint32_t orr__sum_counts(uint32_t *starts, uint32_t count, uint32_t first);

// Half of a counting sort, given each item's bucket. Returns the next free place of each bucket:
// once every item has taken one, `starts` is right.
uint32_t *orr__count_buckets(const orr__grid *grid, const uint32_t *buckets);

typedef struct {
    uint32_t first;
    uint32_t end;
} orr__range;

// Gives ranges of items that hold, once each, all that may touch some bounds.
typedef struct {
    const orr__grid *grid;
    orr__range parts[2]; // of a row, in cells: it may wrap
    uint32_t part_count;
    uint32_t low[3];
    uint32_t span[3];
    uint32_t at[3]; // a part, a row and a layer
} orr__sweep;

void orr__start_sweep(orr__sweep *sweep, const orr__grid *grid, const orr_bounds *bounds);

ORR__INLINE bool orr__next_buckets(orr__sweep *sweep, orr__range *buckets) {
    const orr__grid *grid = sweep->grid;
    if (sweep->at[2] == sweep->span[2]) {
        return false;
    }
    uint32_t row = ((sweep->low[1] + sweep->at[1]) & grid->mask[1]) << grid->shift[1] |
                   ((sweep->low[2] + sweep->at[2]) & grid->mask[2]) << grid->shift[2];
    orr__range part = sweep->parts[sweep->at[0]];
    *buckets = (orr__range){row + part.first, row + part.end};
    if (++sweep->at[0] == sweep->part_count) {
        sweep->at[0] = 0;
        if (++sweep->at[1] == sweep->span[1]) {
            sweep->at[1] = 0;
            sweep->at[2]++;
        }
    }
    return true;
}

ORR__INLINE bool orr__next_range(orr__sweep *sweep, orr__range *range) {
    orr__range buckets;
    if (!orr__next_buckets(sweep, &buckets)) {
        return false;
    }
    *range = (orr__range){sweep->grid->starts[buckets.first], sweep->grid->starts[buckets.end]};
    return true;
}
