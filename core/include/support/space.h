// The spatial index as the server's views use it: by index and unsorted, which is much cheaper
// than the public calls. Like those, it knows only enabled entities, as of the last sync.
#pragma once

#include <orrery/space.h>
#include <support/memory.h>

#include <math.h>

// Values of orr_entity_index. The array is the caller's, and is grown with libc's allocator.
typedef ORR_ARRAY_OF(uint32_t) orr_indices;

typedef struct {
    double min[3];
    double max[3];
} orr_bounds;

// A ball or a box, as a search tests it. In 2D, its z is 0.
typedef struct {
    orr_bounds bounds; // nothing that lies wholly outside them touches it
    bool is_ball;
    double center[3];
    double radius_squared;
} orr_area;

// Each is false if nothing can touch the area.
bool orr_make_ball(const orr_world *world, const double center[3], double radius, orr_area *ball);
bool orr_make_box(const orr_world *world, const double min[3], const double max[3], orr_area *box);

// Whether a box with these half sides touches the area. It has no branch that depends on the box.
static inline bool orr_touches(const orr_area *area, const double center[3], const double half[3]) {
    bool overlaps = true;
    for (int axis = 0; !area->is_ball && axis < 3; axis++) {
        overlaps &= (center[axis] + half[axis] >= area->bounds.min[axis]) &
                    (center[axis] - half[axis] <= area->bounds.max[axis]);
    }
    double squared = 0;
    for (int axis = 0; area->is_ball && axis < 3; axis++) {
        double gap = fabs(center[axis] - area->center[axis]) - half[axis];
        gap = gap < 0 ? 0 : gap; // NaN stays NaN
        squared += gap * gap;
    }
    return area->is_ball ? squared <= area->radius_squared : overlaps;
}

// Makes the index ready for about so many searches, the narrowest of which is this wide. False when
// out of memory.
bool orr_ready_searches(orr_world *world, double width, size_t search_count);

// Appends what touches the area, in any order and at most once. It writes nothing to the world,
// which has not changed or been searched since orr_ready_searches. False when out of memory.
bool orr_gather(const orr_world *world, const orr_area *area, orr_indices *found);

// Whether the index is up to date, so that orr_ready_searches need not build it.
bool orr_is_indexed(const orr_world *world);

// False if the entity is dead or disabled, or has no spatial component. In 2D, `point[2]` is 0.
bool orr_locate(const orr_world *world, orr_entity entity, double point[3]);

// 0 if the world has none.
orr_component orr_spatial_component(const orr_world *world);
orr_component orr_extent_component(const orr_world *world);

typedef struct {
    orr_entity entity;
    double center[3];
    double half[3];
} orr_body;

// False if orr_locate would be.
bool orr_find_body(const orr_world *world, orr_entity entity, orr_body *body);

// orr_cast_ray against these bodies, in place of the entities where they are.
orr_hits orr_cast_ray_among(orr_world *world, const orr_ray *ray, const orr_body *bodies,
                            size_t count);
