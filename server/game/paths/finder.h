// What a sim keeps for finding paths. It is made on first use, and is a service of the world.
#pragma once

#include "search.h"

// A terrain, with the search that all single paths over it share.
typedef struct paths__map {
    paths__terrain terrain;
    paths__search search; // Its arrays are made for the first path.
    struct paths__map *next;
} paths__map;

typedef struct {
    orr_sim *sim;
    paths__map *maps;
    orr_flow *flows[ORR_MAX_FLOWS];
    uint32_t flow_count;

    // The last path, by number and by place.
    paths__cells route;
    ORR_ARRAY_OF(orr_cell_xy) cells;
} paths__finder;

#define PATHS__SERVICE "orrery_paths"

// Each fails the sim if it returns NULL. `owner` starts the message.
paths__finder *paths__open_finder(orr_sim *sim);
paths__map *paths__open_map(paths__finder *finder, const orr_path_rules *rules, const char *owner);

// Finds a field that holds a number or a bool, or fails the sim and returns ORR_NO_GRID_FIELD.
uint32_t paths__require_field(orr_sim *sim, const orr_grid *grid, const char *name,
                              const char *owner);

// Fails the sim for lack of memory unless `allocated`, which it returns.
bool paths__check_memory(orr_sim *sim, bool allocated);

// Leaves a shortest path in the finder's `route`, or returns false. The terrain must be up to date.
bool paths__find_route(paths__finder *finder, paths__map *map, double max_cost, uint32_t start,
                       uint32_t goal);
