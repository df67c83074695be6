// Moving one shape among things that stand still.
//
// This uses only doubles and operations that IEEE 754 defines exactly, in a fixed order, so a
// client in another language can get the same bits.
#pragma once

#include "shape.h"

#include <stddef.h>

typedef struct {
    const uint8_t *solid; // by cell, row by row; NULL if there is no grid
    int32_t width;        // Every cell outside the grid is solid.
    int32_t height;
    double cell;
    const bodies__shape *obstacles;
    size_t obstacle_count;
    bodies__vector up; // against gravity and of length 1, or zero
} bodies__walls;

typedef struct {
    bodies__shape shape;
    bodies__vector velocity;
    double slop; // An overlap of up to this much is no collision.
    bool blocked;
    bool grounded;
} bodies__mover;

// A surface is ground if its normal is within about 45 degrees of up.
#define BODIES__GROUND_COSINE 0.7

#define BODIES__SLOP_SHARE 0x1p-22 // of the largest coordinate: two to four steps of an f32
#define BODIES__LEAST_SLOPS 4      // in half of a shape's side

// Sets the slop, and grows a shape that is small enough to slip between two cells.
static inline void bodies__prepare(const bodies__walls *walls, bodies__mover *mover) {
    bodies__shape *shape = &mover->shape;
    bodies__vector reach = bodies__reach(shape);
    double extent = walls->solid ? ORR_MAX(walls->width, walls->height) * walls->cell
                                 : ORR_MAX(fabs(shape->x) + reach.x, fabs(shape->y) + reach.y);
    mover->slop = extent * BODIES__SLOP_SHARE;
    double least_half = BODIES__LEAST_SLOPS * mover->slop - shape->radius;
    shape->half_x = ORR_MAX(shape->half_x, least_half);
    shape->half_y = ORR_MAX(shape->half_y, least_half);
}

// Moves a shape that was put inside a wall or an obstacle out of it. Returns false if it is left in
// a wall, since there is no room nearby.
bool bodies__leave_cells(const bodies__walls *walls, bodies__mover *mover);
void bodies__leave_obstacles(const bodies__walls *walls, bodies__mover *mover);

typedef struct {
    bodies__mover *mover;
    bodies__vector motion;
} bodies__move;

enum {
    BODIES__MAX_MOVES = 64, // in one call
};

// Moves each shape as far as it can go, and takes from its velocity what points into a wall.
void bodies__slide(const bodies__walls *walls, const bodies__move *moves, size_t count);
