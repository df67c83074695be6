// A cell's label is the least that its expanded neighbours offer, in whatever order they do so. A
// repair spreads from the new goals, forgets the cells whose way still leads to a goal that has
// gone, and spreads again from their border. It goes as far as the search had come: its horizon.
//
// The lists of cells that it works on are stretches at the end of `visited`.
#include "repair.h"

#include "offers.h"

#include <support/prefetch.h>

enum {
    GOALS_PER_CHANGE = 2, // If one in this many has changed, a new search is as quick.

    // Repairs keep up a horizon that may no longer be asked for. So they end once they have cost
    // this many times the rest of the search.
    MAX_REPAIR_RATIO = 32,

    WARMED_PER_CELL = 16,       // that a repair is expected to change
    MAX_WARMED_CELLS = 1 << 17, // whose labels fit in a second cache

    UNCONFIRMED = 1, // a label that no cell can have, since only goals cost nothing
};

static bool is_within_budget(const paths__search *search, size_t repair_work) {
    return repair_work < (search->work - repair_work) * MAX_REPAIR_RATIO;
}

// Moves the search's goals that are not among `goals` to `visited`, which must have room.
static void list_lost_goals(paths__search *search, const paths__cells *goals) {
    paths__cells *own = &search->goals;
    for (size_t i = 0; i < own->count; i++) {
        paths__set_label(search, own->items[i], UNCONFIRMED);
    }
    for (size_t i = 0; i < goals->count; i++) {
        uint32_t cell = goals->items[i];
        if (cell != PATHS__NO_CELL && paths__label(search, cell) == UNCONFIRMED) {
            paths__set_label(search, cell, 0);
        }
    }
    size_t count = own->count;
    own->count = search->goal_regions.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t cell = own->items[i];
        paths__cells *list = paths__label(search, cell) == 0 ? own : &search->visited;
        list->items[list->count++] = cell;
        paths__set_label(search, cell, 0);
    }
}

// Forgets the cells of `visited` from `first` on, and adds and forgets all whose way leads to them.
static bool forget_subtrees(paths__search *search, size_t first) {
    paths__cells *list = &search->visited;
    while (first < list->count) {
        size_t end = ORR_MIN(first + PATHS__BATCH_CELLS, list->count);
        paths__offers made;
        paths__list_offers(search, list->items + first, (uint32_t)(end - first), &made);
        size_t count = list->count;
        if (!ORR_RESERVE(NULL, list, count + made.count)) {
            return false;
        }
        for (size_t i = 0; i < made.count; i++) {
            uint32_t cell = made.targets[i];
            list->items[count] = cell;
            count += paths__label(search, cell) == paths__offered_label(&made, i);
        }
        list->count = count;
        for (; first < end; first++) {
            paths__set_label(search, list->items[first], PATHS__UNREACHED);
        }
    }
    return true;
}

// Of the cells of `visited` from `first` on, keeps those that have a neighbour with a label.
static void keep_border(paths__search *search, size_t first) {
    const paths__terrain *terrain = search->terrain;
    uint32_t *cells = search->visited.items;
    size_t count = first;
    for (size_t i = first; i < search->visited.count; i++) {
        uint32_t cell = cells[i];
        paths__move_list wrapped;
        const paths__move_list *list =
            paths__moves_from(terrain, cell, terrain->moves[cell], &wrapped);
        uint64_t common_bits = PATHS__UNREACHED;
#pragma GCC unroll 8
        for (int move = 0; move < PATHS__DIRECTIONS; move++) {
            common_bits &= paths__label(search, cell + list->offsets[move]);
        }
        cells[count] = cell;
        count += common_bits != PATHS__UNREACHED;
    }
    search->visited.count = count;
}

// Gives a forgotten cell the least label that its neighbours within the horizon offer, and queues
// it.
static void seed(paths__search *search, uint32_t cell) {
    const paths__terrain *terrain = search->terrain;
    paths__move_list wrapped;
    const paths__move_list *list = paths__moves_from(terrain, cell, terrain->moves[cell], &wrapped);
    uint64_t horizon = search->band << search->band_shift;
    uint64_t least = PATHS__UNREACHED;
#pragma GCC unroll 8
    for (int move = 0; move < PATHS__DIRECTIONS; move++) {
        uint64_t label = paths__label(search, cell + list->offsets[move]);
        uint32_t back = list->returns[move];
        uint64_t length = back < PATHS__DIRECTIONS ? PATHS__STRAIGHT : PATHS__DIAGONAL;
        uint64_t cost = label / PATHS__DIRECTIONS + length * PATHS__UNIT_WEIGHT;
        uint64_t offered = cost * PATHS__DIRECTIONS + paths__opposite(back % PATHS__DIRECTIONS);
        offered |= 0 - (uint64_t)(label >= horizon); // unreached, with no branch
        least = ORR_MIN(least, offered);
    }
    if (least / PATHS__DIRECTIONS <= search->max_cost) {
        paths__set_label(search, cell, least);
        paths__push(&search->queue, least >> search->band_shift, cell);
    }
}

// Empties the frontier. Those of its cells that still lie beyond the horizon go to `visited`.
static void set_frontier_aside(paths__search *search) {
    for (size_t i = 0; i < search->frontier.count; i++) {
        uint32_t cell = search->frontier.items[i];
        uint64_t label = paths__label(search, cell);
        if (label != PATHS__UNREACHED && label >> search->band_shift >= search->band) {
            search->out_of_memory |= !ORR_PUSH(NULL, &search->visited, cell);
        }
    }
    search->work += search->frontier.count;
    search->frontier.count = 0;
}

// Moves the queue's cells to the frontier, at least up to this band, and until it has some.
static void admit_seeds(paths__search *search, uint64_t band) {
    for (size_t count = 1;
         count > 0 && (search->queue.last_key <= band || search->frontier.count == 0);) {
        const paths__entry *entries = paths__pop_equal(&search->queue, PATHS__BATCH_CELLS, &count);
        for (size_t i = 0; i < count; i++) {
            search->out_of_memory |= !ORR_PUSH(NULL, &search->frontier, entries[i].cell);
        }
    }
}

// A cell that has a label may not be in the frontier, so it joins whenever its cost falls.
static bool spread_to_horizon(paths__search *search, size_t search_work) {
    uint64_t horizon = search->band;
    for (search->band = 0; search->band < horizon;) {
        admit_seeds(search, search->band);
        if (!paths__spread_evenly(search, PATHS__DIRECTIONS - 1)) {
            break;
        }
        if (!is_within_budget(search, search->work - search_work)) {
            return false;
        }
    }
    search->band = horizon;
    admit_seeds(search, UINT64_MAX);
    return true;
}

// Spreads from the new goals among `goals`, and from the cells of `visited` from `first_seed` on.
static bool spread_again(paths__search *search, const paths__cells *goals, size_t first_seed) {
    paths__cells *visited = &search->visited;
    size_t search_work = search->work - search->repair_work;
    size_t first_aside = visited->count;
    set_frontier_aside(search);
    size_t end_aside = visited->count;

    paths__clear_queue(&search->queue);
    for (size_t i = first_seed; i < first_aside; i++) {
        seed(search, visited->items[i]);
    }
    for (size_t i = 0; i < goals->count; i++) {
        paths__add_goal(search, goals->items[i]);
    }
    if (!spread_to_horizon(search, search_work)) {
        return false;
    }
    for (size_t i = first_aside; i < end_aside; i++) {
        search->out_of_memory |= !ORR_PUSH(NULL, &search->frontier, visited->items[i]);
    }
    search->repair_work = search->work - search_work;
    search->out_of_memory |= search->queue.out_of_memory;
    return !search->out_of_memory;
}

static bool remove_goals(paths__search *search, const paths__cells *goals) {
    paths__cells *visited = &search->visited;
    size_t first = visited->count;
    if (!ORR_RESERVE(NULL, visited, first + search->goals.count)) {
        return false;
    }
    list_lost_goals(search, goals);
    if (!forget_subtrees(search, first)) {
        return false;
    }
    search->work += visited->count - first;
    search->repair_work += visited->count - first;
    keep_border(search, first);
    return spread_again(search, &(paths__cells){0}, first);
}

// About how many goals have come, or how many have gone if that is more.
static size_t count_changes(const paths__search *search, const paths__cells *goals) {
    size_t open = 0;
    size_t kept = 0;
    for (size_t i = 0; i < goals->count; i++) {
        if (paths__is_open(search->terrain, goals->items[i])) {
            open++;
            kept += paths__label(search, goals->items[i]) == 0;
        }
    }
    return ORR_MAX(open, search->goals.count) - kept;
}

// A repair reads the grid in patches, which the processor cannot foresee. If it will read a good
// part of a small grid, it is quicker to fetch all of it in order.
static void warm_grid(const paths__search *search, size_t change_count) {
    const paths__terrain *terrain = search->terrain;
    size_t expected_cells =
        (search->work - search->repair_work) * change_count / search->goals.count;
    if (terrain->cell_count <= ORR_MIN(expected_cells * WARMED_PER_CELL, MAX_WARMED_CELLS)) {
        orr_warm_bytes(search->labels, terrain->cell_count * sizeof *search->labels);
        orr_warm_bytes(terrain->moves, terrain->cell_count * sizeof *terrain->moves);
    }
}

bool paths__repair(paths__search *search, const paths__cells *goals) {
    if (search->terrain->weights || search->out_of_memory ||
        !is_within_budget(search, search->repair_work)) {
        return false;
    }
    size_t change_count = count_changes(search, goals);
    if (change_count * GOALS_PER_CHANGE >= search->goals.count) {
        return false;
    }
    warm_grid(search, change_count);

    // A goal that has moved by a cell takes over half of its old cells, which need not be
    // forgotten.
    if (!spread_again(search, goals, search->visited.count) || !remove_goals(search, goals)) {
        return false;
    }
    paths__trim_visited(search);
    return true;
}
