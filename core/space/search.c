// Finding what touches a ball or a box.
#include "world/world.h"

#include <orrery/space.h>
#include <orrery/vectorize.h>
#include <support/prefetch.h>
#include <support/quads.h>

#include <math.h>

enum {
    PREFETCHED_ROWS = 12,
    PREFETCHED_POINTS = 32, // of each
};

typedef enum {
    BOX,
    DISC, // a ball in a 2D world, which saves its points an axis
    BALL,
} shape_kind;

typedef struct {
    orr__bounds bounds;
    double center[3];
    double radius_squared;
} shape;

ORR__INLINE bool touches_box(shape_kind kind, const shape *area, const orr__box *box) {
    bool overlaps = true;
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        overlaps &= (box->center[axis] + box->half[axis] >= area->bounds.min[axis]) &
                    (box->center[axis] - box->half[axis] <= area->bounds.max[axis]);
        double gap = fabs(box->center[axis] - area->center[axis]) - box->half[axis];
        gap = gap < 0 ? 0 : gap; // and NaN stays
        squared += gap * gap;
    }
    return kind == BOX ? overlaps : squared <= area->radius_squared;
}

// The compiler's vectorizer makes little of points that lie side by side.
typedef float floats __attribute__((vector_size(ORR__POINT_GROUP * sizeof(float))));
typedef double doubles __attribute__((vector_size(ORR__POINT_GROUP * sizeof(double))));
typedef uint32_t truths __attribute__((vector_size(ORR__POINT_GROUP * sizeof(double))));

typedef struct {
    floats x;
    floats y;
    floats z;
    orr_quad indices;
} point_group;

ORR__INLINE point_group load_group(const orr__point *points) {
    floats rows[ORR__POINT_GROUP];
    for (int i = 0; i < ORR__POINT_GROUP; i++) {
        memcpy(&rows[i], &points[i], sizeof rows[i]);
    }
    floats first_xy = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
    floats last_xy = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
    floats first_rest = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
    floats last_rest = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
    return (point_group){
        __builtin_shufflevector(first_xy, last_xy, 0, 1, 4, 5),
        __builtin_shufflevector(first_xy, last_xy, 2, 3, 6, 7),
        __builtin_shufflevector(first_rest, last_rest, 0, 1, 4, 5),
        (orr_quad)__builtin_shufflevector(first_rest, last_rest, 2, 3, 6, 7),
    };
}

// A bit for each point that touches the shape.
ORR__INLINE uint32_t test_group(shape_kind kind, const shape *area, const point_group *group) {
    doubles x = __builtin_convertvector(group->x, doubles);
    doubles y = __builtin_convertvector(group->y, doubles);
    doubles z = __builtin_convertvector(group->z, doubles);
    truths touching;
    if (kind == BOX) {
        const orr__bounds *box = &area->bounds;
        touching = (truths)((x >= box->min[0]) & (x <= box->max[0]) & (y >= box->min[1]) &
                            (y <= box->max[1]) & (z >= box->min[2]) & (z <= box->max[2]));
    } else {
        x -= area->center[0];
        y -= area->center[1];
        z -= area->center[2];
        touching = (truths)((kind == DISC ? x * x + y * y : x * x + y * y + z * z) <=
                            area->radius_squared);
    }
    return orr_top_bits(__builtin_shufflevector(touching, touching, 0, 2, 4, 6));
}

// Each candidate is written, and kept by counting it: a branch here would be wrong half the time.
ORR__INLINE bool test_points(shape_kind kind, const shape *area, const orr__point *points,
                             orr__range range, const orr_allocator *allocator, orr_indices *found) {
    if (range.first == range.end) {
        return true;
    }
    if (!ORR_RESERVE(allocator, found,
                     found->count + (range.end - range.first) + ORR__POINT_GROUP)) {
        return false;
    }
    uint32_t *next = found->items + found->count;
    shape near = *area; // which no store can change
    for (size_t first = range.first; first < range.end; first += ORR__POINT_GROUP) {
        point_group group = load_group(points + first);
        size_t left = ORR_MIN(range.end - first, ORR__POINT_GROUP);
        uint32_t touching = test_group(kind, &near, &group) & ((1U << left) - 1);
        orr_quad indices = orr_squeeze(group.indices, touching);
        memcpy(next, &indices, sizeof indices);
        next += __builtin_popcount(touching);
    }
    found->count = (size_t)(next - found->items);
    return true;
}

ORR__INLINE bool test_boxes(shape_kind kind, const shape *area, const orr__box *boxes,
                            orr__range range, const orr_allocator *allocator, orr_indices *found) {
    if (!ORR_RESERVE(allocator, found, found->count + (range.end - range.first))) {
        return false;
    }
    size_t count = found->count;
    for (size_t i = range.first; i < range.end; i++) {
        found->items[count] = boxes[i].index;
        count += touches_box(kind, area, &boxes[i]);
    }
    found->count = count;
    return true;
}

// Each row starts with a miss of the cache, and these can overlap.
static void prefetch_rows(orr__sweep sweep, const orr__point *points) {
    orr__range range;
    for (int i = 0; i < PREFETCHED_ROWS && orr__next_range(&sweep, &range); i++) {
        for (uint32_t at = range.first; at < ORR_MIN(range.end, range.first + PREFETCHED_POINTS);
             at += 4) {
            orr_prefetch(&points[at]);
        }
    }
}

ORR__INLINE bool gather(orr_world *world, shape_kind kind, const shape *area,
                        const orr_allocator *allocator, orr_indices *found) {
    const orr__space *space = &world->space;
    const orr__bounds *bounds = &area->bounds;
    double width = ORR_MIN(bounds->max[0] - bounds->min[0], bounds->max[1] - bounds->min[1]);
    if (!space->focused && !orr__refresh_space(world, width > 0 ? width : 0)) {
        return false;
    }
    const orr__point *points = space->points.items;
    ORR_ASSERT(points);
    bool room = true;
    orr__sweep sweep;
    orr__range range;
    orr__start_sweep(&sweep, &space->point_grid, bounds);
    prefetch_rows(sweep, points);
    while (room && orr__next_range(&sweep, &range)) {
        room = test_points(kind, area, points, range, allocator, found);
    }
    for (uint32_t rest = space->used_levels; rest; rest &= rest - 1) {
        orr__start_sweep(&sweep, &space->levels[__builtin_ctz(rest)], bounds);
        while (room && orr__next_range(&sweep, &range)) {
            room = test_boxes(kind, area, space->boxes.items, range, allocator, found);
        }
    }
    range = (orr__range){0, (uint32_t)space->moved.count};
    return (room && test_boxes(kind, area, space->moved.items, range, allocator, found)) ||
           ORR_FAIL_MEMORY(&world->error);
}

ORR_VECTORIZED static bool gather_near(orr_world *world, const double center[3], double radius,
                                       const orr_allocator *allocator, orr_indices *found) {
    bool has_z = orr__has_z(&world->space);
    shape ball = {.radius_squared = radius * radius};
    double reach = orr__reach_of(radius);
    bool empty = !(radius >= 0);
    for (uint32_t axis = 0; axis < (has_z ? 3 : 2); axis++) {
        ball.center[axis] = center[axis];
        ball.bounds.min[axis] = center[axis] - reach;
        ball.bounds.max[axis] = center[axis] + reach;
        empty |= !isfinite(center[axis]);
    }
    return empty || (has_z ? gather(world, BALL, &ball, allocator, found)
                           : gather(world, DISC, &ball, allocator, found));
}

ORR_VECTORIZED static bool gather_box(orr_world *world, const double min[3], const double max[3],
                                      const orr_allocator *allocator, orr_indices *found) {
    shape box = {0};
    bool empty = false;
    for (uint32_t axis = 0; axis < (orr__has_z(&world->space) ? 3 : 2); axis++) {
        box.bounds.min[axis] = min[axis];
        box.bounds.max[axis] = max[axis];
        empty |= !(min[axis] <= max[axis]);
    }
    return empty || gather(world, BOX, &box, allocator, found);
}

bool orr_gather_near(orr_world *world, const double center[3], double radius, orr_indices *found) {
    return gather_near(world, center, radius, NULL, found);
}

bool orr_gather_box(orr_world *world, const double min[3], const double max[3],
                    orr_indices *found) {
    return gather_box(world, min, max, NULL, found);
}

static orr_entities list_found(orr_world *world, bool gathered) {
    orr_indices *found = &world->space.found;
    uint32_t count = (uint32_t)found->count;
    found->count = 0;
    orr_entity *ids = gathered ? orr__scratch_array(world, count, sizeof *ids) : NULL;
    if (!ids) {
        orr__report(world);
        return (orr_entities){0};
    }
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = orr__entity_at(&world->storage.ids, found->items[i]);
    }
    orr__sort_words(ids, count);
    return (orr_entities){ids, count};
}

orr_entities orr_near(orr_world *world, orr_point center, double radius) {
    return list_found(world, orr__check_spatial(world) &&
                                 gather_near(world, (double[]){center.x, center.y, center.z},
                                             radius, &world->allocator, &world->space.found));
}

orr_entities orr_in_box(orr_world *world, orr_point min, orr_point max) {
    return list_found(world, orr__check_spatial(world) &&
                                 gather_box(world, (double[]){min.x, min.y, min.z},
                                            (double[]){max.x, max.y, max.z}, &world->allocator,
                                            &world->space.found));
}
