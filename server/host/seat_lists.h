// Lists of seats by key. A seat is in one list at most, and moves to another at a constant cost.
#pragma once

#include <support/map.h>

// Seats are stored plus 1 here, so that 0 ends a list.
typedef struct {
    uint64_t key; // 0 if it is in none
    uint32_t previous;
    uint32_t next;
} host__seat_link;

// Empty when zeroed.
typedef struct {
    orr_map firsts;
    ORR_ARRAY_OF(host__seat_link) links; // by seat
    size_t seat_count;                   // in all the lists
} host__seat_lists;

static inline uint64_t host__key_of(const host__seat_lists *lists, uint32_t seat) {
    return seat < lists->links.count ? lists->links.items[seat].key : 0;
}

// A key of 0 takes it out of its list, which cannot fail. False when out of memory.
bool host__set_key(host__seat_lists *lists, uint32_t seat, uint64_t key);
void host__free_seat_lists(host__seat_lists *lists);

#define HOST__EACH_SEAT(seat, lists, key)                                                          \
    for (uint32_t seat = (uint32_t)orr_map_get(&(lists)->firsts, key) - 1; (seat) != UINT32_MAX;   \
         (seat) = (lists)->links.items[seat].next - 1)
