// The areas are put in a grid, each in every bucket that it reaches. Each entity is then tested
// against the areas of its own bucket.
#include "world/world.h"

#include <orrery/vectorize.h>
#include <support/join.h>
#include <support/prefetch.h>

enum {
    CELLS_ACROSS = 4,       // of a typical area
    BUCKETS_PER_AREA = 64,  // at most, both in the whole grid and reached by the average area
    SAMPLE_COUNT = 64,      // about so many entities tell how far the grid must reach
    WIDTH_SAMPLE_COUNT = 9, // the typical width is the median of so many
    TESTS_PER_ENTITY = 8,   // with more, building an index and searching it is cheaper
    GROUP = 8,              // a bucket's areas are read so many at a time, and so past its end
    CANDIDATE_COUNT = 512,
};

typedef struct {
    const orr_world *world;
    const orr_area *areas;
    uint32_t area_count;
    orr_row_labels labels;
    orr_spatial_join *join;
    orr__grid grid;
    size_t tests_left;
} joining;

// The grid

static double typical_width(const joining *job) {
    double widths[WIDTH_SAMPLE_COUNT];
    for (uint32_t i = 0; i < WIDTH_SAMPLE_COUNT; i++) {
        const orr_bounds *bounds =
            &job->areas[(uint64_t)job->area_count * i / WIDTH_SAMPLE_COUNT].bounds;
        double width = fmax(bounds->max[0] - bounds->min[0], bounds->max[1] - bounds->min[1]);
        orr__insert_in_order(widths, i, fmax(width, 0));
    }
    return widths[WIDTH_SAMPLE_COUNT / 2];
}

static size_t count_swept(const orr__sweep *sweep) {
    return (size_t)sweep->span[0] * sweep->span[1] * sweep->span[2];
}

// Counts each bucket's areas, two places up from where its start will be. False if they are too
// many.
static bool count_areas(const joining *job) {
    uint32_t *starts = job->grid.starts;
    size_t left = (size_t)job->area_count * BUCKETS_PER_AREA;
    memset(starts, 0, (orr__bucket_count(&job->grid) + 2) * sizeof *starts);
    for (uint32_t area = 0; area < job->area_count; area++) {
        orr__sweep sweep;
        orr__start_sweep(&sweep, &job->grid, &job->areas[area].bounds);
        if (count_swept(&sweep) > left) {
            return false;
        }
        left -= count_swept(&sweep);
        for (orr__range buckets; orr__next_buckets(&sweep, &buckets);) {
            for (uint32_t bucket = buckets.first; bucket < buckets.end; bucket++) {
                starts[bucket + 2]++;
            }
        }
    }
    return true;
}

static bool place_areas(const joining *job) {
    orr_indices *placed = &job->join->bucket_areas;
    uint32_t count = orr__sum_counts(job->grid.starts, orr__bucket_count(&job->grid), 0);
    orr_indices *occupied = &job->join->occupied;
    occupied->count = 0;
    if (!ORR_RESERVE(NULL, placed, count + GROUP) ||
        !ORR_EXTEND(NULL, occupied, orr__bucket_count(&job->grid) / 32 + 1)) {
        return false;
    }
    uint32_t *next = job->grid.starts + 1;
    for (uint32_t area = 0; area < job->area_count; area++) {
        orr__sweep sweep;
        orr__start_sweep(&sweep, &job->grid, &job->areas[area].bounds);
        for (orr__range buckets; orr__next_buckets(&sweep, &buckets);) {
            for (uint32_t bucket = buckets.first; bucket < buckets.end; bucket++) {
                placed->items[next[bucket]++] = area;
                occupied->items[bucket / 32] |= 1U << bucket % 32;
            }
        }
    }
    return true;
}

// A few very large areas would reach too many buckets, and then there are fewer.
static bool build_grid(joining *job, uint32_t entity_count) {
    double points[SAMPLE_COUNT + 1][3];
    orr__sample sample = {points, .stride = entity_count / SAMPLE_COUNT + 1};
    orr__sample_items(job->world, ORR__POINTS | ORR__BOXES, &sample);
    orr__keep_finite(&sample);
    size_t most_buckets = ORR_MIN((size_t)job->area_count * BUCKETS_PER_AREA, entity_count);
    if (!ORR_RESERVE(NULL, &job->join->bucket_starts, most_buckets + 3)) {
        return false;
    }
    job->grid.starts = job->join->bucket_starts.items;
    double cell = typical_width(job) / CELLS_ACROSS;
    do {
        orr__lay_out_grid(&job->grid, sample, cell, (uint32_t)most_buckets);
        cell *= 2;
        most_buckets /= 2;
    } while (!count_areas(job));
    return place_areas(job);
}

// Points

// Pairs of a chunk's row and an area of its bucket, which are yet to be tested.
typedef struct {
    uint32_t areas[CANDIDATE_COUNT + GROUP];
    uint32_t rows[CANDIDATE_COUNT + GROUP];
} candidates;

ORR__INLINE bool touches_point(const orr_area *area, orr__point point, bool has_z) {
    double at[3] = {point.at[0], point.at[1], point.at[2]};
    if (!area->is_ball) {
        return orr_touches(area, at, (double[3]){0});
    }
    double x = at[0] - area->center[0];
    double y = at[1] - area->center[1];
    double z = at[2] - area->center[2];
    return (has_z ? x * x + y * y + z * z : x * x + y * y) <= area->radius_squared;
}

static bool spend(joining *job, size_t test_count) {
    if (test_count > job->tests_left) {
        return false;
    }
    job->tests_left -= test_count;
    return ORR_RESERVE(NULL, &job->join->matches, job->join->matches.count + test_count);
}

static const uint32_t *labels_at(const joining *job, const orr__cursor *at) {
    const uint32_t *labels =
        job->labels.of_table(job->labels.context, at->table - ORR__FIRST_TABLE);
    return labels + (at->row - at->rows.count);
}

// Here and below, each match is written and then kept by counting it: a branch would be wrong half
// the time.
ORR__INLINE void test_as(const joining *job, const orr__cursor *at, orr__point_format format,
                         const candidates *pairs, size_t count) {
    const orr_area *areas = job->areas;
    const uint32_t *labels = labels_at(job, at);
    orr__placed rows = at->rows;
    orr_join_match *match = job->join->matches.items + job->join->matches.count;
    for (size_t i = 0; i < count; i++) {
        uint32_t area = pairs->areas[i];
        uint32_t row = pairs->rows[i];
        *match = (orr_join_match){area, labels[row]};
        match += touches_point(&areas[area], orr__point_at(&rows, format, row), format.has_z);
    }
    job->join->matches.count = (size_t)(match - job->join->matches.items);
}

ORR_VECTORIZED static bool test_candidates(joining *job, const orr__cursor *at,
                                           const candidates *pairs, size_t count) {
    if (!spend(job, count)) {
        return false;
    }
    orr__point_format format = orr__format_of(at);
    if (orr__is_plain_xy(format)) {
        test_as(job, at, ORR__PLAIN_XY, pairs, count);
    } else {
        test_as(job, at, format, pairs, count);
    }
    return true;
}

// The rows of a chunk whose buckets have areas.
typedef struct {
    size_t count;
    uint32_t rows[ORR_CHUNK_ROWS];
    orr__range areas[ORR_CHUNK_ROWS]; // in `bucket_areas`
} reached_rows;

ORR_VECTORIZED static void list_reached(const joining *job, const orr__cursor *at,
                                        reached_rows *restrict reached) {
    const uint32_t *occupied = job->join->occupied.items;
    const uint32_t *starts = job->grid.starts;
    uint32_t buckets[ORR_CHUNK_ROWS];
    orr__find_buckets(&job->grid, at, buckets);
    size_t count = 0;
#pragma GCC unroll 4
    for (size_t row = 0, row_count = at->rows.count; row < row_count; row++) {
        reached->rows[count] = (uint32_t)row;
        count += occupied[buckets[row] / 32] >> buckets[row] % 32 & 1;
    }
    for (size_t i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): it was listed above
        memcpy(&reached->areas[i], &starts[buckets[reached->rows[i]]], sizeof(orr__range));
    }
    reached->count = count;
}

// A row copies a whole group of areas, and counts those that are its own: a loop over just these
// would end unforeseeably.
ORR_VECTORIZED static bool join_chunk(joining *job, const orr__cursor *at) {
    const uint32_t *bucket_areas = job->join->bucket_areas.items;
    reached_rows reached;
    candidates pairs;
    size_t count = 0;
    orr_prefetch_bytes(labels_at(job, at), at->rows.count * sizeof(uint32_t));
    list_reached(job, at, &reached);
    for (size_t k = 0, row_count = reached.count; k < row_count; k++) {
        uint32_t row = reached.rows[k];
        size_t first = reached.areas[k].first;
        size_t end = reached.areas[k].end;
        do {
            memcpy(&pairs.areas[count], &bucket_areas[first], GROUP * sizeof *bucket_areas);
            for (size_t i = 0; i < GROUP; i++) {
                pairs.rows[count + i] = row;
            }
            count += ORR_MIN(end - first, GROUP);
            first += GROUP;
            if (count >= CANDIDATE_COUNT) {
                if (!test_candidates(job, at, &pairs, count)) {
                    return false;
                }
                count = 0;
            }
        } while (first < end);
    }
    return test_candidates(job, at, &pairs, count);
}

static bool join_points(joining *job) {
    bool joined = true;
    for (orr__cursor at = {job->world, ORR__POINTS}; joined && orr__advance_cursor(&at);) {
        joined = join_chunk(job, &at);
    }
    return joined;
}

// Boxes

// A box may meet an area in several buckets, so each area remembers the last box that it met.
static bool join_box(joining *job, const orr__box *box, uint32_t label) {
    orr_bounds bounds;
    for (int axis = 0; axis < 3; axis++) {
        double reach = box->half[axis] * (1 + 1e-9); // The exact tests lose a little to rounding.
        bounds.min[axis] = box->center[axis] - reach;
        bounds.max[axis] = box->center[axis] + reach;
    }
    orr_spatial_join *join = job->join;
    orr__sweep sweep;
    orr__start_sweep(&sweep, &job->grid, &bounds);
    for (orr__range range; orr__next_range(&sweep, &range);) {
        if (!spend(job, range.end - range.first + 1)) {
            return false;
        }
        for (uint32_t i = range.first; i < range.end; i++) {
            uint32_t area = join->bucket_areas.items[i];
            bool is_new = join->last_boxes.items[area] != box->index;
            join->last_boxes.items[area] = box->index;
            join->matches.items[join->matches.count] = (orr_join_match){area, label};
            join->matches.count += is_new & orr_touches(&job->areas[area], box->center, box->half);
        }
    }
    return true;
}

static bool join_boxes(joining *job) {
    job->join->last_boxes.count = 0;
    bool joined = ORR_EXTEND(NULL, &job->join->last_boxes, job->area_count);
    for (orr__cursor at = {job->world, ORR__BOXES}; joined && orr__advance_cursor(&at);) {
        for (uint32_t row = 0; joined && row < at.rows.count; row++) {
            orr__box box = orr__box_at(job->world, &at.rows, row);
            joined = join_box(job, &box, labels_at(job, &at)[row]);
        }
    }
    return joined;
}

static bool sort_by_area(orr_spatial_join *join, uint32_t area_count) {
    const orr_join_match *matches = join->matches.items;
    size_t count = join->matches.count;
    join->starts.count = 0;
    if (!ORR_EXTEND(NULL, &join->starts, (size_t)area_count + 2) ||
        !ORR_RESERVE(NULL, &join->labels, count + 1)) {
        return false;
    }
    uint32_t *starts = join->starts.items;
    uint32_t *labels = join->labels.items;
    for (size_t i = 0; i < count; i++) {
        starts[matches[i].area + 2]++;
    }
    join->labels.count = orr__sum_counts(starts, area_count, 0);
    memset(labels, 0, count * sizeof *labels); // This fetches them far quicker than the sort would.
    for (size_t i = 0; i < count; i++) {
        labels[starts[matches[i].area + 1]++] = matches[i].label;
    }
    return true;
}

bool orr_join_areas(const orr_world *world, const orr_area *areas, uint32_t area_count,
                    orr_row_labels labels, orr_spatial_join *join) {
    uint32_t entity_count = orr__count_items(world, ORR__POINTS | ORR__BOXES);
    size_t test_count = ((size_t)entity_count + area_count) * TESTS_PER_ENTITY;
    joining job = {world,  areas, area_count,
                   labels, join,  .tests_left = ORR_MIN(test_count, UINT32_MAX)};
    join->matches.count = 0;
    bool joined = area_count == 0 ||
                  (build_grid(&job, entity_count) && join_points(&job) && join_boxes(&job));
    return joined && sort_by_area(join, area_count);
}

void orr_free_spatial_join(orr_spatial_join *join) {
    ORR_FREE_ARRAY(NULL, &join->labels);
    ORR_FREE_ARRAY(NULL, &join->starts);
    ORR_FREE_ARRAY(NULL, &join->bucket_starts);
    ORR_FREE_ARRAY(NULL, &join->bucket_areas);
    ORR_FREE_ARRAY(NULL, &join->occupied);
    ORR_FREE_ARRAY(NULL, &join->last_boxes);
    ORR_FREE_ARRAY(NULL, &join->matches);
}
