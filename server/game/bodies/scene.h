// All of a world's bodies for one step, with the memory that the step works in. Only the memory is
// kept from one step to the next.
#pragma once

#include "crowd.h"
#include "slide.h"

#include <orrery/bodies.h>

typedef struct {
    bodies__mover mover;
    orr_entity entity;
    float mass; // 0 for a static body
    float gravity;
    uint32_t layer;
    uint32_t mask;
    bool sensor;
    bool signals;
    bool ghost;
    bool stuck; // in a wall, with no room nearby
} bodies__body;

typedef struct {
    ORR_ARRAY_OF(bodies__body) bodies;
    bodies__walls walls; // Its obstacles are those near the body that is being moved.
    bodies__vector gravity;

    ORR_ARRAY_OF(orr_contact) contacts; // by entity, and then by the other
    bool has_more_contacts;             // than the limit

    bodies__index statics;
    bodies__index index;
    ORR_ARRAY_OF(uint32_t) found;
    ORR_ARRAY_OF(bodies__shape) obstacles;
    bodies__crowd crowd;
} bodies__scene;

// Each returns false when out of memory.
bool bodies__step(bodies__scene *scene, double dt);
bool bodies__find_contacts(bodies__scene *scene);

size_t bodies__contact_limit(const bodies__scene *scene);
int bodies__compare_contacts(const void *a, const void *b);
void bodies__free_scene(bodies__scene *scene);
