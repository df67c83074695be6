// The eight moves from a cell, and tables about sets of them. A set has a bit for each direction.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    // These are the moves' lengths. 47321 / 33461 is within 4e-10 of the square root of 2.
    PATHS__STRAIGHT = 33461,
    PATHS__DIAGONAL = 47321,

    // The straight directions come first. Diagonal 4 + i lies between straight i and the next.
    PATHS__DIRECTIONS = 8,
    PATHS__STRAIGHT_MOVES = 15,
    PATHS__MOVE_SETS = 1 << PATHS__DIRECTIONS,
};

static const int32_t paths__dx[PATHS__DIRECTIONS] = {1, 0, -1, 0, 1, -1, -1, 1};
static const int32_t paths__dy[PATHS__DIRECTIONS] = {0, 1, 0, -1, 1, 1, -1, -1};

static inline uint32_t paths__opposite(uint32_t direction) {
    return direction ^ 2;
}

// A set of moves as a list, so that it can be copied whole, with no loop over its bits. The
// entries after the last move are 0.
typedef struct {
    uint32_t offsets[PATHS__DIRECTIONS]; // what each move adds to a cell's number
    uint32_t returns[PATHS__DIRECTIONS]; // the opposite of its direction, plus 8 for a diagonal
} paths__move_list;

typedef struct {
    paths__move_list lists[PATHS__MOVE_SETS]; // for moves that do not wrap around a torus
    uint8_t counts[PATHS__MOVE_SETS];

    // By the direction of the cell from which a search came, and then by the moves that are
    // allowed: those that can continue a shortest path.
    uint8_t onward[PATHS__DIRECTIONS][PATHS__MOVE_SETS];
} paths__move_tables;

// `offsets` are by direction.
void paths__list_moves(paths__move_list *list, uint32_t moves, const uint32_t *offsets);
void paths__fill_move_tables(paths__move_tables *tables, const uint32_t *offsets, bool has_costs);
