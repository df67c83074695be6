#include "search.h"

#include "offers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    APPROACH_CELLS = 1024, // that A* expands before it checks whether it is cut off
    CELLS_PER_LINE = 8,    // whose labels share a line of the cache
};

_Static_assert((ORR_MAX_PATH_COST + 2 * ORR_MAX_CELL_COST) * PATHS__UNIT_COST <
                   INT64_MAX / PATHS__DIRECTIONS,
               "a label must leave the top bit to PATHS__UNREACHED");

void paths__free_search(paths__search *search) {
    free(search->labels);
    ORR_FREE_ARRAY(NULL, &search->visited);
    ORR_FREE_ARRAY(NULL, &search->frontier);
    ORR_FREE_ARRAY(NULL, &search->goals);
    ORR_FREE_ARRAY(NULL, &search->goal_regions);
    paths__free_queue(&search->queue);
}

static void forget_labels(paths__search *search, uint32_t cell_count) {
    if (search->out_of_memory || search->visited.count > cell_count / CELLS_PER_LINE) {
        memset(search->labels, 0, cell_count * sizeof *search->labels);
        return;
    }
    for (size_t i = 0; i < search->visited.count; i++) {
        search->labels[search->visited.items[i]] = 0;
    }
    for (size_t i = 0; i < search->frontier.count; i++) {
        search->labels[search->frontier.items[i]] = 0;
    }
}

bool paths__start_search(paths__search *search, paths__terrain *terrain, double max_cost) {
    if (!search->labels) {
        search->labels = calloc(terrain->cell_count, sizeof *search->labels);
    }
    if (!search->labels) {
        return false;
    }
    forget_labels(search, terrain->cell_count);
    paths__clear_queue(&search->queue);
    search->visited.count = search->frontier.count = search->goals.count = 0;
    search->goal_regions.count = 0;
    search->out_of_memory = false;
    search->terrain = terrain;

    max_cost = max_cost > 0 && max_cost < ORR_MAX_PATH_COST ? max_cost : ORR_MAX_PATH_COST;
    search->max_cost = (uint64_t)llround(max_cost * PATHS__UNIT_COST);

    uint64_t cheapest_move = (uint64_t)terrain->least_weight * PATHS__STRAIGHT;
    search->band_shift = 63U - (uint32_t)__builtin_clzll(cheapest_move * PATHS__DIRECTIONS);
    search->band = 0;
    search->work = search->repair_work = 0;
    return true;
}

void paths__trim_visited(paths__search *search) {
    size_t enough = search->terrain->cell_count / CELLS_PER_LINE + 1;
    search->visited.count = ORR_MIN(search->visited.count, enough);
}

static inline void enqueue(paths__search *search, uint32_t cell, uint64_t key) {
    if (!ORR_PUSH(NULL, &search->visited, cell)) {
        search->out_of_memory = true;
    }
    paths__push(&search->queue, key, cell);
}

void paths__add_goal(paths__search *search, uint32_t cell) {
    if (paths__is_open(search->terrain, cell) && paths__label(search, cell) != 0) {
        paths__set_label(search, cell, 0);
        search->out_of_memory |=
            !ORR_PUSH(NULL, &search->goals, cell) || !ORR_PUSH(NULL, &search->frontier, cell);
    }
}

static int compare_numbers(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

// False if that is not known yet. It saves only time: the search would come to the same answer.
static bool is_cut_off(paths__search *search, uint32_t cell) {
    paths__regions *regions = &search->terrain->regions;
    paths__cells *known = &search->goal_regions;
    size_t count = search->goals.count;
    if (count == 0 || !regions->are_joined) {
        return count == 0;
    }
    if (known->count == 0) {
        if (!ORR_RESERVE(NULL, known, count)) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            known->items[known->count++] = paths__region_of(regions, search->goals.items[i]);
        }
        qsort(known->items, count, sizeof *known->items, compare_numbers);
    }
    uint32_t region = paths__region_of(regions, cell);
    return !bsearch(&region, known->items, count, sizeof region, compare_numbers);
}

// Lowers the labels of some cells' neighbours. A neighbour joins the frontier if its label falls by
// more than `ignored_bits` can hold.
static void relax(paths__search *search, const uint32_t *cells, size_t cell_count,
                  uint64_t ignored_bits) {
    paths__offers made;
    paths__list_offers(search, cells, (uint32_t)cell_count, &made);
    size_t count = search->frontier.count;
    if (!ORR_RESERVE(NULL, &search->frontier, count + made.count)) {
        search->out_of_memory = true;
        return;
    }
    uint32_t *frontier = search->frontier.items;
    uint64_t *labels = search->labels;
    for (size_t i = 0; i < made.count; i++) {
        uint32_t cell = made.targets[i];
        uint64_t offered = paths__offered_label(&made, i);
        uint64_t former = ~labels[cell];
        labels[cell] = ~ORR_MIN(offered, former);
        frontier[count] = cell;
        count += (offered | ignored_bits) < former;
    }
    search->frontier.count = count;
    paths__note_work(&search->terrain->regions, (uint32_t)cell_count);
}

// Where all cells cost the same, the frontier spans only two bands, and needs no queue.
bool paths__spread_evenly(paths__search *search, uint64_t ignored_bits) {
    size_t waiting = search->frontier.count;
    size_t first = search->visited.count;
    search->out_of_memory |= !ORR_RESERVE(NULL, &search->visited, first + waiting);
    if (waiting == 0 || search->out_of_memory) {
        return false;
    }
    uint32_t *frontier = search->frontier.items;
    uint32_t *visited = search->visited.items;
    uint64_t band_end = (search->band + 1) << search->band_shift;
    size_t end = first;
    for (size_t i = 0; i < waiting; i++) {
        uint32_t cell = frontier[i];
        visited[end] = frontier[i - (end - first)] = cell;
        end += paths__label(search, cell) < band_end;
    }
    search->frontier.count -= end - first;
    search->visited.count = end;
    search->work += end - first;
    for (; first < end; first += PATHS__BATCH_CELLS) {
        relax(search, visited + first, ORR_MIN(end - first, PATHS__BATCH_CELLS), ignored_bits);
    }
    search->band++;
    return true;
}

static void enqueue_frontier(paths__search *search) {
    for (size_t i = 0; i < search->frontier.count; i++) {
        uint32_t cell = search->frontier.items[i];
        enqueue(search, cell, paths__label(search, cell) >> search->band_shift);
    }
    search->frontier.count = 0;
}

static bool spread_by_queue(paths__search *search) {
    enqueue_frontier(search);
    size_t count;
    const paths__entry *entries = paths__pop_equal(&search->queue, PATHS__BATCH_CELLS, &count);
    uint32_t cells[PATHS__BATCH_CELLS];
    for (size_t i = 0; i < count; i++) {
        cells[i] = entries[i].cell;
    }
    search->out_of_memory |= search->queue.out_of_memory;
    if (count == 0 || search->out_of_memory) {
        return false;
    }
    search->band = search->queue.last_key;
    relax(search, cells, count, ((uint64_t)1 << search->band_shift) - 1);
    return true;
}

bool paths__settle(paths__search *search, uint32_t cell) {
    while (!paths__is_settled(search, cell)) {
        if (search->out_of_memory || is_cut_off(search, cell) ||
            !(search->terrain->weights ? spread_by_queue(search)
                                       : paths__spread_evenly(search, INT64_MAX))) {
            return false;
        }
    }
    return true;
}

// What A* needs to estimate a cell's cost from the start, as if there were no walls.
typedef struct {
    int32_t x;
    int32_t y;
    int32_t x_period; // A bounded grid has a period that is too long to matter.
    int32_t y_period;
    uint64_t per_long;  // the cost of each cell along the axis with the longer gap
    uint64_t per_short; // and along the other
} estimator;

static estimator make_estimator(const paths__terrain *terrain, uint32_t start) {
    const orr_grid_info *info = terrain->info;
    uint64_t extra = terrain->no_diagonals ? PATHS__STRAIGHT : PATHS__DIAGONAL - PATHS__STRAIGHT;
    return (estimator){
        .x = (int32_t)(start % info->width),
        .y = (int32_t)(start / info->width),
        .x_period = info->torus ? (int32_t)info->width : INT32_MAX,
        .y_period = info->torus ? (int32_t)info->height : INT32_MAX,
        .per_long = (uint64_t)terrain->least_weight * PATHS__STRAIGHT,
        .per_short = terrain->least_weight * extra,
    };
}

// On a torus, x and y may lie one cell outside the grid.
static inline uint64_t estimate(const estimator *from, int32_t x, int32_t y) {
    int32_t across = abs(x - from->x);
    int32_t down = abs(y - from->y);
    across = ORR_MIN(across, from->x_period - across);
    down = ORR_MIN(down, from->y_period - down);
    return (uint64_t)ORR_MAX(across, down) * from->per_long +
           (uint64_t)ORR_MIN(across, down) * from->per_short;
}

// Lowers the labels of a cell's neighbours for A*.
static inline void expand(paths__search *search, const estimator *from, uint32_t cell) {
    const paths__terrain *terrain = search->terrain;
    orr_cell_xy at = paths__cell_place(terrain->info, cell);
    const uint32_t *offsets = terrain->offsets[paths__edges(terrain->info, at)];
    uint64_t label = paths__label(search, cell);
    uint64_t weight = paths__weight(terrain, cell);
    uint64_t straight = label / PATHS__DIRECTIONS + weight * PATHS__STRAIGHT;
    uint64_t diagonal = label / PATHS__DIRECTIONS + weight * PATHS__DIAGONAL;
    uint32_t improved = 0;
#pragma GCC unroll 8
    for (int i = PATHS__DIRECTIONS - 1; i >= 0; i--) {
        uint64_t offered = ((i < 4 ? straight : diagonal) + 1) * PATHS__DIRECTIONS;
        improved = improved * 2 + (offered <= paths__label(search, cell + offsets[i]));
    }
    for (improved &= paths__onward_moves(terrain, cell, label); improved;
         improved &= improved - 1) {
        uint32_t i = (uint32_t)__builtin_ctz(improved);
        uint64_t cost = i < 4 ? straight : diagonal;
        uint64_t key = cost + estimate(from, at.x + paths__dx[i], at.y + paths__dy[i]);
        if (key <= search->max_cost) {
            paths__set_label(search, cell + offsets[i],
                             cost * PATHS__DIRECTIONS + paths__opposite(i));
            enqueue(search, cell + offsets[i], key);
        }
    }
}

// Runs a batch of A*. Returns false once it has reached the start, or has nothing left to search.
static bool approach(paths__search *search, uint32_t start) {
    estimator from = make_estimator(search->terrain, start);
    for (int i = 0; i < APPROACH_CELLS; i++) {
        size_t count;
        const paths__entry *entry = paths__pop_equal(&search->queue, 1, &count);
        if (count == 0 || entry->key >= paths__label(search, start) / PATHS__DIRECTIONS) {
            return false;
        }
        expand(search, &from, entry->cell);
    }
    return true;
}

bool paths__connect(paths__search *search, uint32_t start, uint32_t goal) {
    paths__add_goal(search, goal);
    enqueue_frontier(search);
    while (!is_cut_off(search, start) && approach(search, start)) {
        paths__note_work(&search->terrain->regions, APPROACH_CELLS);
    }
    search->out_of_memory |= search->queue.out_of_memory;
    if (paths__label(search, start) == PATHS__UNREACHED) {
        // Even a short search that fails counts, since it may well be made in every tick.
        paths__note_work(&search->terrain->regions, (uint32_t)search->visited.count);
        return false;
    }
    return !search->out_of_memory;
}
