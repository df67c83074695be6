// Keeps a small replica in step with the chosen seats of a large one.
//
// One selection serves any number of followers in turn, each at a cost that follows the number of
// seats chosen and not the size of the source.
#pragma once

#include <protocol/replicas.h>

// Empty when zeroed.
typedef struct {
    const orr_replica *source;
    orr_replica *follower;
    ORR_ARRAY_OF(uint32_t) chosen;
    ORR_ARRAY_OF(uint16_t) marks; // by seat: the turn, then the flags below
    uint16_t turn;
} orr_selection;

enum {
    ORR_SEAT_HELD = 1, // the follower has it already
    ORR_SEAT_CHOSEN = 2,
    ORR_SEAT_BARRED = 4,
    ORR_SEAT_FLAGS = 7,
};

bool orr_begin_selection(orr_selection *selection, const orr_replica *source,
                         orr_replica *follower);

// Makes one frame of the follower.
bool orr_follow(orr_selection *selection, orr_audience audience);
void orr_free_selection(orr_selection *selection);

static inline unsigned orr_seat_flags(const orr_selection *selection, uint32_t seat) {
    unsigned mark = selection->marks.items[seat];
    return (mark & ~(unsigned)ORR_SEAT_FLAGS) == selection->turn ? mark & ORR_SEAT_FLAGS : 0;
}

static inline void orr_flag_seat(orr_selection *selection, uint32_t seat, unsigned flag) {
    selection->marks.items[seat] =
        (uint16_t)(selection->turn | orr_seat_flags(selection, seat) | flag);
}

// Does nothing to a seat that was chosen or barred before.
static inline void orr_choose(orr_selection *selection, uint32_t seat) {
    if (orr_seat_flags(selection, seat) <= ORR_SEAT_HELD) {
        orr_flag_seat(selection, seat, ORR_SEAT_CHOSEN);
        selection->chosen.items[selection->chosen.count++] = seat;
    }
}

void orr_choose_all(orr_selection *selection);
