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

// Sets the slop, and grows a shape that is small enough to slip between two cells.
void bodies__prepare(const bodies__walls *walls, bodies__mover *mover);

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
