#include "space/grid.h"

#include <support/memory.h>

#include <math.h>

enum {
    ITEMS_PER_CELL = 8,
    LEAST_SAMPLE = 64,
    USUAL_STRIDE = 32,
    PROBES = 9,       // the density is the median of what this many probes find
    NEIGHBOURS = 4,   // a probe looks as far as this many other points
    SPAN_POINTS = 33, // the span is that of this many points, less the 2 at each end
};

uint32_t orr__sample_stride(uint32_t item_count) {
    uint32_t stride = ORR_MIN(item_count / LEAST_SAMPLE, USUAL_STRIDE);
    return ORR_MAX(stride, item_count / ORR__MAX_SAMPLE + 1);
}

void orr__insert_in_order(double *values, uint32_t count, double value) {
    for (; count > 0 && values[count - 1] > value; count--) {
        values[count] = values[count - 1];
    }
    values[count] = value;
}

void orr__keep_finite(orr__sample *sample) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sample->count; i++) {
        const double *point = sample->points[i];
        if (isfinite(point[0] + point[1] + point[2])) {
            memmove(sample->points[kept++], point, sizeof *sample->points);
        }
    }
    sample->count = kept;
}

// The side of the cube about `probe` that holds its nearest neighbours, or 0 if it has none. Those
// in the very same place do not count: no cell would part them.
static double neighbourhood(orr__sample sample, const double probe[3]) {
    double nearest[NEIGHBOURS + 1];
    uint32_t count = 0;
    double limit = INFINITY;
    for (uint32_t i = 0; i < sample.count; i++) {
        const double *point = sample.points[i];
        double distance = ORR_MAX(fabs(point[0] - probe[0]), fabs(point[1] - probe[1]));
        distance = ORR_MAX(distance, fabs(point[2] - probe[2]));
        if (distance < limit && distance > 0) {
            orr__insert_in_order(nearest, count, distance);
            count = ORR_MIN(count + 1, NEIGHBOURS);
            limit = count == NEIGHBOURS ? nearest[count - 1] : limit;
        }
    }
    return count ? 2 * nearest[count - 1] : 0;
}

static double dense_cell(orr__sample sample, uint32_t dimensions) {
    double sides[PROBES];
    for (uint32_t i = 0; i < PROBES; i++) {
        orr__insert_in_order(sides, i,
                             neighbourhood(sample, sample.points[sample.count * i / PROBES]));
    }
    double share = (double)ITEMS_PER_CELL / (NEIGHBOURS * sample.stride);
    return sides[PROBES / 2] * (dimensions == 3 ? cbrt(share) : sqrt(share));
}

// Returns the span of most of the sample along an axis.
static double measure_axis(orr__sample sample, int axis, double *middle) {
    double values[SPAN_POINTS];
    for (uint32_t i = 0; i < SPAN_POINTS; i++) {
        orr__insert_in_order(values, i, sample.points[sample.count * i / SPAN_POINTS][axis]);
    }
    *middle = values[SPAN_POINTS / 2];
    return values[SPAN_POINTS - 3] - values[2];
}

// Where a grid wraps, far places share a bucket. Somewhat larger cells cost less than that.
static double stretched_cell(double cell, const uint32_t cells[3], const double spans[3]) {
    double covering = cell;
    for (int axis = 0; axis < 3; axis++) {
        covering = fmax(covering, 1.25 * spans[axis] / cells[axis]);
    }
    return fmin(covering, 2 * cell);
}

void orr__lay_out_grid(orr__grid *grid, orr__sample sample, double cell, uint32_t most_buckets) {
    double spans[3] = {0};
    double middle[3] = {0};
    for (int axis = 0; sample.count && axis < 3; axis++) {
        spans[axis] = measure_axis(sample, axis, &middle[axis]);
    }
    cell = fmin(fmax(cell, 1e-30), 1e30);

    // The axes take turns to double, until each covers its span or the buckets run out.
    uint32_t cells[3] = {1, 1, 1};
    uint32_t buckets = 1;
    for (int turn = 0; turn < 3 * 32; turn++) {
        if (cells[turn % 3] * cell < 1.5 * spans[turn % 3] && buckets <= most_buckets / 2) {
            cells[turn % 3] *= 2;
            buckets *= 2;
        }
    }
    cell = stretched_cell(cell, cells, spans);
    grid->cells_per_unit = (float)(1 / cell);
    for (uint32_t axis = 0, shift = 0; axis < 3; axis++) {
        grid->origin[axis] = (float)(middle[axis] - cell * cells[axis] / 2);
        grid->mask[axis] = cells[axis] - 1;
        grid->shift[axis] = shift;
        shift += (uint32_t)__builtin_ctz(cells[axis]);
    }
}

void orr__tune_grid(orr__grid *grid, orr__sample sample, uint32_t dimensions, double least_cell) {
    orr__keep_finite(&sample);
    grid->dense_cell = sample.count ? dense_cell(sample, dimensions) : 0;
    orr__lay_out_grid(grid, sample, fmax(grid->dense_cell, least_cell), grid->count / 2);
}

uint32_t orr__sum_counts(uint32_t *starts, uint32_t count, uint32_t first) {
    uint32_t sum = first;
    starts[0] = starts[1] = first;
    for (uint32_t i = 2; i < count + 2; i++) {
        sum += starts[i];
        starts[i] = sum;
    }
    return sum;
}

uint32_t *orr__count_buckets(const orr__grid *grid, const uint32_t *buckets) {
    uint32_t *starts = grid->starts;
    uint32_t count = grid->count;
    uint32_t bucket_count = orr__bucket_count(grid);
    memset(starts, 0, (bucket_count + 2) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        starts[buckets[i] + 2]++;
    }
    orr__sum_counts(starts, bucket_count, grid->first);
    return starts + 1;
}

void orr__start_sweep(orr__sweep *sweep, const orr__grid *grid, const orr_bounds *bounds) {
    *sweep = (orr__sweep){.grid = grid};
    for (int axis = 0; axis < 3; axis++) {
        // A little more than the reach, for what the exact tests lose to rounding.
        double reach = grid->reach[axis] * (1 + 1e-9);
        double min = bounds->min[axis] - (reach + fabs(bounds->min[axis]) * 1e-15);
        double max = bounds->max[axis] + (reach + fabs(bounds->max[axis]) * 1e-15);
        uint32_t low = orr__cell_at(grid, orr__offset_along(grid, axis, min));
        uint32_t high = orr__cell_at(grid, orr__offset_along(grid, axis, max));
        bool whole = high - low >= grid->mask[axis];
        sweep->low[axis] = whole ? 0 : low & grid->mask[axis];
        sweep->span[axis] = (whole ? grid->mask[axis] : high - low) + 1;
    }
    uint32_t width = grid->mask[0] + 1;
    uint32_t end = sweep->low[0] + sweep->span[0];
    sweep->parts[0] = (orr__range){sweep->low[0], ORR_MIN(end, width)};
    sweep->parts[1] = (orr__range){0, end - width};
    sweep->part_count = end > width ? 2 : 1;
}
