// Which open cells of a grid a path joins, so that a search for a goal that is cut off can stop.
//
// This is a union-find in two steps. Cells are joined within each part of the grid that has
// changed, a few parts at a time as searches do their own work. Joining the parts takes a pass
// along all their borders, so it waits until searches have done about as much. A diagonal move
// joins nothing that straight ones do not.
#pragma once

#include <orrery/grid.h>

typedef struct {
    const orr_grid_info *info;

    // By cell. Each points at its root within its part, and only those roots point further.
    uint32_t *parents;
    uint32_t *joined_roots; // the ones that do
    uint32_t joined_count;

    // The parts whose cells have yet to be joined.
    bool *is_changed; // by part
    uint32_t *changed;
    uint32_t changed_count;

    bool are_joined;
    uint64_t cells_searched; // since the walls last changed
} paths__regions;

// Returns false when out of memory. Free the regions either way. Update the whole grid first.
bool paths__init_regions(paths__regions *regions, const orr_grid_info *info);
void paths__free_regions(paths__regions *regions);

// The walls have changed in a box of whole parts.
void paths__update_regions(paths__regions *regions, orr_cell_box box);

// Counts a search's work, and joins the parts once that is worth it.
void paths__note_work(paths__regions *regions, uint32_t cell_count);

// While the parts are joined, two open cells have the same region exactly if a path joins them.
uint32_t paths__region_of(paths__regions *regions, uint32_t cell);
