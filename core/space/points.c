#include "world/world.h"

#include <orrery/vectorize.h>

static bool holds(const orr_world *world, uint32_t table, orr__item_kind kinds) {
    if (!orr__placing_column(world, table, ORR__POSITION)) {
        return false;
    }
    bool has_points = world->space.places.layouts[ORR__POSITION].narrow &&
                      !orr__placing_column(world, table, ORR__EXTENT);
    return (kinds & (has_points ? ORR__POINTS : ORR__BOXES)) != 0;
}

bool orr__advance_cursor(orr__cursor *at) {
    at->passed += at->rows.count;
    for (; at->table < at->world->storage.tables.count; at->table++, at->row = 0) {
        if (at->row < orr__table_at(at->world, at->table)->count &&
            (at->row > 0 || holds(at->world, at->table, at->kinds))) {
            at->rows = orr__placed_rows(at->world, at->table, at->row);
            at->row += at->rows.count;
            return true;
        }
    }
    return false;
}

uint32_t orr__count_items(const orr_world *world, orr__item_kind kinds) {
    uint32_t count = 0;
    for (uint32_t table = 0; table < world->storage.tables.count; table++) {
        uint32_t row_count = orr__table_at(world, table)->count;
        count += row_count > 0 && holds(world, table, kinds) ? row_count : 0;
    }
    return count;
}

static void read_center(const orr__cursor *at, orr__item_kind kinds, uint32_t row,
                        double center[3]) {
    if (kinds != ORR__POINTS) {
        memcpy(center, orr__box_at(at->world, &at->rows, row).center, 3 * sizeof *center);
        return;
    }
    orr__point point = orr__point_at(&at->rows, orr__format_of(at), row);
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = point.at[axis];
    }
}

void orr__sample_items(const orr_world *world, orr__item_kind kinds, orr__sample *sample) {
    uint32_t item = orr__sampled_item(0, sample->stride);
    for (orr__cursor at = {world, kinds}; orr__advance_cursor(&at);) {
        while (item < at.passed + at.rows.count) {
            read_center(&at, kinds, item - at.passed, sample->points[sample->count++]);
            item = orr__sampled_item(sample->count, sample->stride);
        }
    }
}

orr__point_format orr__format_of(const orr__cursor *at) {
    const orr__layout *layout = &at->world->space.places.layouts[ORR__POSITION];
    orr__point_format format = {at->rows.position_size / sizeof(float),
                                .has_z = layout->dimensions == 3};
    for (uint32_t axis = 0; axis < layout->dimensions; axis++) {
        format.offsets[axis] = layout->fields[axis]->offset / sizeof(float);
    }
    return format;
}

ORR__INLINE void find_buckets_as(orr__grid grid, orr__placed rows, orr__point_format format,
                                 uint32_t *restrict buckets) {
    for (size_t row = 0; row < rows.count; row++) {
        orr__point point = orr__point_at(&rows, format, row);
        uint32_t layer =
            format.has_z ? orr__bucket_along(&grid, 2, point.at[2] - grid.origin[2]) : 0;
        buckets[row] = orr__bucket_along(&grid, 0, point.at[0] - grid.origin[0]) |
                       orr__bucket_along(&grid, 1, point.at[1] - grid.origin[1]) | layer;
    }
}

// The two usual formats are spelt out, so that their loops vectorize.
ORR_VECTORIZED void orr__find_buckets(const orr__grid *grid, const orr__cursor *at,
                                      uint32_t *buckets) {
    orr__point_format format = orr__format_of(at);
    if (orr__is_plain_xy(format)) {
        find_buckets_as(*grid, at->rows, ORR__PLAIN_XY, buckets);
    } else if (format.stride == 3 && format.has_z && format.offsets[0] == 0 &&
               format.offsets[1] == 1) {
        find_buckets_as(*grid, at->rows, (orr__point_format){3, {0, 1, 2}, true}, buckets);
    } else {
        find_buckets_as(*grid, at->rows, format, buckets);
    }
}
