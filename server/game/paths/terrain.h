// A grid as a search sees it: the moves that each cell allows, what it costs to enter, and which
// cells are connected. All of it follows from the grid, so it is a cache, and is never saved.
#pragma once

#include "moves.h"
#include "regions.h"

#include <orrery/paths.h>

// Costs are integers: a move costs its length times the weight of the cell that it enters.
enum {
    PATHS__UNIT_WEIGHT = 256, // of a cell whose cost is 1
    PATHS__UNIT_COST = PATHS__STRAIGHT * PATHS__UNIT_WEIGHT,
};

#define PATHS__NO_CELL UINT32_MAX

// A cell's number is y * width + x.
typedef struct {
    const orr_grid *grid;
    const orr_grid_info *info;
    uint32_t cost_field; // or ORR_NO_GRID_FIELD
    bool no_diagonals;
    uint32_t cell_count;
    uint64_t solid_version;
    uint64_t cost_version;
    uint64_t revision; // grows whenever the moves or the weights change

    uint8_t *moves; // by cell; a move is allowed one way only if it is the other

    // What to add to a cell's number to get a neighbour's, by the edges that the cell is on. These
    // wrap around in a bounded grid too, so that any neighbour may be read.
    uint32_t offsets[16][PATHS__DIRECTIONS];
    paths__move_tables tables;

    uint32_t *weights;     // NULL without a cost field
    uint32_t *row_minima;  // of the weights
    uint32_t least_weight; // of any cell

    paths__regions regions;
} paths__terrain;

// Returns false when out of memory. Free the terrain either way.
bool paths__init_terrain(paths__terrain *terrain, const orr_grid *grid, uint32_t cost_field,
                         bool no_diagonals);
void paths__free_terrain(paths__terrain *terrain);

// Catches up with the grid, in time that follows how much of it has changed.
void paths__update_terrain(paths__terrain *terrain);

// Each returns PATHS__NO_CELL for a place outside a bounded grid, or one that is not finite.
uint32_t paths__cell_number(const orr_grid_info *info, int64_t x, int64_t y);
uint32_t paths__cell_under(const orr_grid_info *info, double x, double y);

static inline orr_cell_xy paths__cell_place(const orr_grid_info *info, uint32_t cell) {
    return (orr_cell_xy){(int32_t)(cell % info->width), (int32_t)(cell / info->width)};
}

static inline bool paths__is_open(const paths__terrain *terrain, uint32_t cell) {
    return cell < terrain->cell_count && !terrain->info->solid[cell];
}

// A bit for each straight direction in which the grid ends at this cell.
static inline uint32_t paths__edges(const orr_grid_info *info, orr_cell_xy at) {
    uint32_t x = (uint32_t)at.x;
    uint32_t y = (uint32_t)at.y;
    return (uint32_t)((x == info->width - 1) | (y == info->height - 1) << 1 | (x == 0) << 2 |
                      (y == 0) << 3);
}

// The edges at which a cell's moves wrap around.
static inline uint32_t paths__wrapping_edges(const orr_grid_info *info, uint32_t cell) {
    return info->torus ? paths__edges(info, paths__cell_place(info, cell)) : 0;
}

// Lists some of a cell's moves. The list is made in `wrapped` if the tables do not have it.
static inline const paths__move_list *paths__moves_from(const paths__terrain *terrain,
                                                        uint32_t cell, uint32_t moves,
                                                        paths__move_list *wrapped) {
    uint32_t edges = paths__wrapping_edges(terrain->info, cell);
    if (!edges) {
        return &terrain->tables.lists[moves];
    }
    paths__list_moves(wrapped, moves, terrain->offsets[edges]);
    return wrapped;
}

// The move must be allowed.
static inline uint32_t paths__neighbor(const paths__terrain *terrain, uint32_t cell,
                                       int direction) {
    return cell + terrain->offsets[paths__wrapping_edges(terrain->info, cell)][direction];
}

static inline uint64_t paths__weight(const paths__terrain *terrain, uint32_t cell) {
    return terrain->weights ? terrain->weights[cell] : PATHS__UNIT_WEIGHT;
}
