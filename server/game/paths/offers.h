// The labels that a batch of cells offer their neighbours, in one list. A loop over each cell's own
// moves would end where the processor cannot predict it.
#pragma once

#include "search.h"

enum {
    PATHS__BATCH_CELLS = 128,
};

typedef struct {
    uint32_t targets[PATHS__BATCH_CELLS * PATHS__DIRECTIONS];
    // Each code is an index in `labels` times 8, plus the way back.
    uint32_t codes[PATHS__BATCH_CELLS * PATHS__DIRECTIONS];
    // What each cell offers straight and diagonally, with no direction.
    uint64_t labels[PATHS__BATCH_CELLS * 2];
    size_t count;
} paths__offers;

void paths__list_offers(const paths__search *restrict search, const uint32_t *cells,
                        uint32_t cell_count, paths__offers *restrict made);

static inline uint64_t paths__offered_label(const paths__offers *made, size_t index) {
    uint32_t code = made->codes[index];
    return made->labels[code / PATHS__DIRECTIONS] + code % PATHS__DIRECTIONS;
}

// The moves by which a shortest path to a cell with this label may go on.
static inline uint32_t paths__onward_moves(const paths__terrain *terrain, uint32_t cell,
                                           uint64_t label) {
    uint32_t moves = terrain->moves[cell];
    return label == 0 ? moves : terrain->tables.onward[label % PATHS__DIRECTIONS][moves];
}
