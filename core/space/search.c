// Finding what touches a ball or a box.
#include "world/world.h"

#include <orrery/space.h>
#include <orrery/vectorize.h>
#include <support/prefetch.h>
#include <support/quads.h>

#include <math.h>

enum {
    PREFETCHED_ROWS = 12,
    PREFETCHED_POINTS = 32, // of each row
};

typedef enum {
    BOX,
    DISC, // a ball in a 2D world, which saves its points an axis
    BALL,
} shape_kind;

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
ORR__INLINE uint32_t test_group(shape_kind kind, const orr_area *area, const point_group *group) {
    doubles x = __builtin_convertvector(group->x, doubles);
    doubles y = __builtin_convertvector(group->y, doubles);
    doubles z = __builtin_convertvector(group->z, doubles);
    truths touching;
    if (kind == BOX) {
        const orr_bounds *box = &area->bounds;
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
ORR__INLINE bool test_points(shape_kind kind, const orr_area *area, const orr__point *points,
                             orr__range range, const orr_allocator *allocator, orr_indices *found) {
    if (range.first == range.end) {
        return true;
    }
    if (!ORR_RESERVE(allocator, found,
                     found->count + (range.end - range.first) + ORR__POINT_GROUP)) {
        return false;
    }
    uint32_t *next = found->items + found->count;
    orr_area near = *area; // a copy, which no store can change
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

ORR__INLINE bool test_boxes(shape_kind kind, const orr_area *area, const orr__box *boxes,
                            orr__range range, const orr_allocator *allocator, orr_indices *found) {
    if (!ORR_RESERVE(allocator, found, found->count + (range.end - range.first))) {
        return false;
    }
    size_t count = found->count;
    orr_area near = *area;
    near.is_ball = kind != BOX; // a constant, which takes the branch out of the loop
    for (size_t i = range.first; i < range.end; i++) {
        found->items[count] = boxes[i].index;
        count += orr_touches(&near, boxes[i].center, boxes[i].half);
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

ORR__INLINE bool gather_shape(const orr__space *space, shape_kind kind, const orr_area *area,
                              const orr_allocator *allocator, orr_indices *found) {
    const orr_bounds *bounds = &area->bounds;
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
    return room && test_boxes(kind, area, space->moved.items, range, allocator, found);
}

ORR_VECTORIZED static bool gather(const orr__space *space, const orr_area *area,
                                  const orr_allocator *allocator, orr_indices *found) {
    if (!area->is_ball) {
        return gather_shape(space, BOX, area, allocator, found);
    }
    return orr__has_z(space) ? gather_shape(space, BALL, area, allocator, found)
                             : gather_shape(space, DISC, area, allocator, found);
}

bool orr_make_ball(const orr_world *world, const double center[3], double radius, orr_area *ball) {
    // The bounds are wide enough for all that passes the test, where squares round, overflow or
    // vanish.
    double reach = isinf(radius * radius) ? INFINITY : radius * (1 + 1e-9) + 1e-150;
    bool possible = radius >= 0;
    *ball = (orr_area){.is_ball = true, .radius_squared = radius * radius};
    for (uint32_t axis = 0; axis < (orr__has_z(&world->space) ? 3 : 2); axis++) {
        ball->center[axis] = center[axis];
        ball->bounds.min[axis] = center[axis] - reach;
        ball->bounds.max[axis] = center[axis] + reach;
        possible &= isfinite(center[axis]) != 0;
    }
    return possible;
}

bool orr_make_box(const orr_world *world, const double min[3], const double max[3], orr_area *box) {
    bool possible = true;
    *box = (orr_area){0};
    for (uint32_t axis = 0; axis < (orr__has_z(&world->space) ? 3 : 2); axis++) {
        box->bounds.min[axis] = min[axis];
        box->bounds.max[axis] = max[axis];
        possible &= min[axis] <= max[axis];
    }
    return possible;
}

bool orr_find_body(const orr_world *world, orr_entity entity, orr_body *body) {
    orr__box box;
    if (!orr_alive(world, entity) || !orr__find_box(world, orr_entity_index(entity), &box)) {
        return false;
    }
    body->entity = entity;
    memcpy(body->center, box.center, sizeof box.center);
    memcpy(body->half, box.half, sizeof box.half);
    return true;
}

bool orr_gather(const orr_world *world, const orr_area *area, orr_indices *found) {
    ORR_ASSERT(world->space.current);
    return gather(&world->space, area, NULL, found);
}

// Gathers into the index's own `found`.
static bool search(orr_world *world, const orr_area *area) {
    const orr_bounds *bounds = &area->bounds;
    double width = ORR_MIN(bounds->max[0] - bounds->min[0], bounds->max[1] - bounds->min[1]);
    return orr__refresh_space(world, width > 0 ? width : 0) &&
           (gather(&world->space, area, &world->allocator, &world->space.found) ||
            ORR_FAIL_MEMORY(&world->error));
}

static orr_entities list_found(orr_world *world, const orr_query *filter, bool gathered) {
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
    count = filter ? orr__keep_matches(filter, ids, count) : count;
    orr__sort_words(ids, count);
    return (orr_entities){ids, count};
}

orr_entities orr_near_matching(orr_world *world, orr_point center, double radius,
                               const orr_query *filter) {
    orr_area ball;
    bool possible = orr_make_ball(world, (double[]){center.x, center.y, center.z}, radius, &ball);
    return list_found(world, filter,
                      orr__check_spatial(world) && (!possible || search(world, &ball)));
}

orr_entities orr_in_box_matching(orr_world *world, orr_point min, orr_point max,
                                 const orr_query *filter) {
    orr_area box;
    bool possible =
        orr_make_box(world, (double[]){min.x, min.y, min.z}, (double[]){max.x, max.y, max.z}, &box);
    return list_found(world, filter,
                      orr__check_spatial(world) && (!possible || search(world, &box)));
}

orr_entities orr_near(orr_world *world, orr_point center, double radius) {
    return orr_near_matching(world, center, radius, NULL);
}

orr_entities orr_in_box(orr_world *world, orr_point min, orr_point max) {
    return orr_in_box_matching(world, min, max, NULL);
}
