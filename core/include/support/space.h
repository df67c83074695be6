// The spatial index as the server's views use it: by index and unsorted, which is much cheaper
// than the public calls. Like those, it knows only enabled entities, as of the last sync.
#pragma once

#include <orrery/space.h>
#include <support/memory.h>

// Of orr_entity_index. It is the caller's, grown with libc's allocator.
typedef ORR_ARRAY_OF(uint32_t) orr_indices;

// Each appends what touches the shape, in any order and at most once. False when out of memory.
bool orr_gather_near(orr_world *world, const double center[3], double radius, orr_indices *found);
bool orr_gather_box(orr_world *world, const double min[3], const double max[3], orr_indices *found);

// Many searches of a world that does not change cost less between a focus and an unfocus. If the
// focus returns true, they give `labels[index]` in place of each index. Searches may be expected
// beforehand, either all or none; if that runs out of memory, unfocus and go without.
bool orr_expect_near(orr_world *world, const double center[3], double radius);
bool orr_expect_box(orr_world *world, const double min[3], const double max[3]);
bool orr_focus_space(orr_world *world, const uint32_t *labels);
void orr_unfocus_space(orr_world *world);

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

// orr_cast_ray against these, in place of the entities where they are.
orr_hits orr_cast_ray_among(orr_world *world, const orr_ray *ray, const orr_body *bodies,
                            size_t count);
