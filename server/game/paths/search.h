// Shortest paths over a terrain. A search spreads outwards from its goals, and gives each cell that
// it reaches a label: the cost to the nearest goal, times 8, plus the direction of the first move.
//
// With one start in mind it is A*. Without, it is Dijkstra's, and goes only as far as it is asked
// to: it can be continued for a cell that lies further out.
//
// Costs that are less than the cheapest move apart cannot improve each other. So Dijkstra's search
// takes its cells in bands of that width, and needs no order within a band.
#pragma once

#include "queue.h"
#include "terrain.h"

#define PATHS__UNREACHED UINT64_MAX // as a label

typedef ORR_ARRAY_OF(uint32_t) paths__cells;

// A search starts zeroed, and is only ever used on one terrain.
typedef struct {
    paths__terrain *terrain;
    uint64_t max_cost;

    // By cell, the complement of the least label so far. Memory that was never written is
    // unreached.
    uint64_t *labels;

    // Each cell with a label is in one of these, so that starting again costs what was done.
    paths__cells visited;
    paths__cells frontier; // Its cells wait for their band, and are in no order.

    // A* keeps its frontier here instead, and so does a search over cells that differ in cost. A
    // cell is queued again when its key falls. The older entry stays, and improves nothing.
    paths__queue queue;

    uint32_t band_shift; // A label without this many low bits is its band.
    uint64_t band;       // The labels up to this band are final.

    // In cells, since the start. They decide whether a repair pays.
    size_t work;
    size_t repair_work; // a part of that

    paths__cells goals;
    paths__cells goal_regions; // in order; empty until they are needed
    bool out_of_memory;        // The search finds nothing until it is started again.
} paths__search;

void paths__free_search(paths__search *search);

// Forgets the last search. A `max_cost` of 0 is no limit. Start again when the terrain changes.
// Returns false when out of memory.
bool paths__start_search(paths__search *search, paths__terrain *terrain, double max_cost);

// Goals are all added before the first cell is settled. One that is not open is ignored.
void paths__add_goal(paths__search *search, uint32_t cell);

// Each returns whether a path leads from the open cell to a goal. If so, the labels along it are
// final. The second is for a search that has just been started, and has no goal yet.
bool paths__settle(paths__search *search, uint32_t cell);
bool paths__connect(paths__search *search, uint32_t start, uint32_t goal);

// Expands the frontier's cells up to the current band, on a terrain without weights. A neighbour
// joins the frontier if its label falls by more than `ignored_bits` can hold. Returns false if the
// frontier is empty, or when out of memory.
bool paths__spread_evenly(paths__search *search, uint64_t ignored_bits);

// Shortens `visited` if it is so long that starting again will clear every label anyway.
void paths__trim_visited(paths__search *search);

static inline void paths__set_label(paths__search *search, uint32_t cell, uint64_t label) {
    search->labels[cell] = ~label;
}

static inline uint64_t paths__label(const paths__search *search, uint32_t cell) {
    return ~search->labels[cell];
}

// Whether paths__settle has nothing left to do for the cell, and would return true.
static inline bool paths__is_settled(const paths__search *search, uint32_t cell) {
    return paths__label(search, cell) >> search->band_shift <= search->band &&
           !search->out_of_memory;
}

// The direction that begins a shortest path from such a cell, or -1 at a goal. Dijkstra's search
// gives the first of several.
static inline int paths__downhill(const paths__search *search, uint32_t cell) {
    uint64_t label = paths__label(search, cell);
    return label == 0 ? -1 : (int)(label % PATHS__DIRECTIONS);
}

// In the public unit: 1 for a straight move into a cell whose cost is 1.
static inline double paths__cost_from(const paths__search *search, uint32_t cell) {
    uint64_t cost = paths__label(search, cell) / PATHS__DIRECTIONS;
    return (double)cost / PATHS__UNIT_COST;
}
