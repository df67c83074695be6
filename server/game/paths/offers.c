#include "offers.h"

#include <orrery/vectorize.h>

#include <string.h>

static inline void add_to_each(uint32_t *to, const uint32_t *from, uint32_t addend) {
    uint32_t all __attribute__((vector_size(PATHS__DIRECTIONS * sizeof(uint32_t))));
    memcpy(&all, from, sizeof all);
    all += addend;
    memcpy(to, &all, sizeof all);
}

ORR_VECTORIZED void paths__list_offers(const paths__search *restrict search, const uint32_t *cells,
                                       uint32_t cell_count, paths__offers *restrict made) {
    const paths__terrain *terrain = search->terrain;
    size_t count = 0;
    for (uint32_t i = 0; i < cell_count; i++) {
        uint32_t cell = cells[i];
        uint64_t label = paths__label(search, cell);
        uint64_t weight = paths__weight(terrain, cell);
        uint64_t straight = label / PATHS__DIRECTIONS + weight * PATHS__STRAIGHT;
        uint64_t diagonal = label / PATHS__DIRECTIONS + weight * PATHS__DIAGONAL;
        uint32_t moves = paths__onward_moves(terrain, cell, label);
        if (diagonal > search->max_cost) {
            moves &= straight > search->max_cost ? 0 : PATHS__STRAIGHT_MOVES;
        }
        paths__move_list wrapped;
        const paths__move_list *list = paths__moves_from(terrain, cell, moves, &wrapped);
        made->labels[2 * i] = straight * PATHS__DIRECTIONS;
        made->labels[2 * i + 1] = diagonal * PATHS__DIRECTIONS;
        add_to_each(made->targets + count, list->offsets, cell);
        add_to_each(made->codes + count, list->returns, 2 * i * PATHS__DIRECTIONS);
        count += terrain->tables.counts[moves];
    }
    made->count = count;
}
