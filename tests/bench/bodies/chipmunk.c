#include "crowd.h"

#include <chipmunk/chipmunk.h>
#include <stdlib.h>

typedef struct {
    cpSpace *space;
    uint32_t body_count;
    uint32_t shape_count;
    cpShape *shapes[]; // the bodies', and then the walls'
} state;

// A step moves bodies before it solves their contacts, so the velocity is set between the two.
static void steer_body(cpBody *body, cpVect gravity, cpFloat damping, cpFloat dt) {
    (void)gravity;
    (void)damping;
    (void)dt;
    cpVect at = cpBodyGetPosition(body);
    pair velocity = steer((float)at.x, (float)at.y);
    cpBodySetVelocity(body, cpv(velocity.x, velocity.y));
}

// It keeps its tree of bounds, which is faster here than its spatial hash.
static void *create(const crowd *plan) {
    state *own = malloc(sizeof *own + (plan->count + plan->side * plan->side) * sizeof(cpShape *));
    *own = (state){cpSpaceNew(), plan->count};
    cpSpaceSetIterations(own->space, PEER_ITERATIONS);
    cpSpaceSetCollisionSlop(own->space, 0.005); // Its default is meant for pixels.
    for (uint32_t i = 0; i < plan->count; i++) {
        cpBody *body = cpSpaceAddBody(own->space, cpBodyNew(1, INFINITY));
        cpBodySetVelocityUpdateFunc(body, steer_body);
        cpBodySetPosition(body, cpv(plan->starts[i].x, plan->starts[i].y));
        own->shapes[own->shape_count++] =
            cpSpaceAddShape(own->space, cpCircleShapeNew(body, RADIUS, cpvzero));
    }
    for (uint32_t y = 0; y < plan->side; y++) {
        for (uint32_t x = 0; x < plan->side; x++) {
            cpBB box = cpBBNew(x, y, x + run_at(plan, x, y), y + 1);
            if (box.r > box.l) {
                own->shapes[own->shape_count++] = cpSpaceAddShape(
                    own->space, cpBoxShapeNew2(cpSpaceGetStaticBody(own->space), box, 0));
            }
        }
    }
    return own;
}

static void tick(void *context) {
    cpSpaceStep(((state *)context)->space, 1.0 / RATE_HZ);
}

static void finish(void *context, pair *positions) {
    state *own = context;
    cpSpaceFree(own->space);
    for (uint32_t i = 0; i < own->shape_count; i++) {
        if (i < own->body_count) {
            cpBody *body = cpShapeGetBody(own->shapes[i]);
            cpVect at = cpBodyGetPosition(body);
            positions[i] = (pair){(float)at.x, (float)at.y};
            cpBodyFree(body);
        }
        cpShapeFree(own->shapes[i]);
    }
    free(own);
}

const engine chipmunk_engine = {"Chipmunk", create, tick, finish};
