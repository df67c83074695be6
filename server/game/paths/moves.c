#include "moves.h"

void paths__list_moves(paths__move_list *list, uint32_t moves, const uint32_t *offsets) {
    *list = (paths__move_list){0};
    for (int count = 0; moves; moves &= moves - 1, count++) {
        uint32_t direction = (uint32_t)__builtin_ctz(moves);
        list->offsets[count] = offsets[direction];
        list->returns[count] = paths__opposite(direction) + (direction < 4 ? 0 : 8);
    }
}

// Where all cells cost the same, these moves lead to cells that the one in the direction `back`
// reaches by a shorter way: any sharp turn, and a right angle whose corner could have been cut.
static uint32_t detours(uint32_t back, uint32_t moves) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < PATHS__DIRECTIONS; i++) {
        int32_t cosine = paths__dx[i] * paths__dx[back] + paths__dy[i] * paths__dy[back];
        bool is_detour = cosine > 0;
        if (cosine == 0) {
            uint32_t diagonal_between = 4 + ((back + 1) % 4 == i ? back : i);
            is_detour = back >= 4 || moves >> diagonal_between & 1;
        }
        found |= (uint32_t)is_detour << i;
    }
    return found;
}

void paths__fill_move_tables(paths__move_tables *tables, const uint32_t *offsets, bool has_costs) {
    for (uint32_t moves = 0; moves < PATHS__MOVE_SETS; moves++) {
        paths__list_moves(&tables->lists[moves], moves, offsets);
        tables->counts[moves] = (uint8_t)__builtin_popcount(moves);
        for (uint32_t back = 0; back < PATHS__DIRECTIONS; back++) {
            uint32_t useless = has_costs ? 1U << back : detours(back, moves);
            tables->onward[back][moves] = (uint8_t)(moves & ~useless);
        }
    }
}
