// A selection moves a window on by a frame: begin it, choose the slots that the window is to have,
// and have the window follow. One selection serves any number of windows in turn, each at a cost
// that follows the number of entities in it and not the size of the replica.
#pragma once

#include "scope.h"

// Empty when zeroed.
typedef struct {
    const orr_replica *replica;
    orr_window *window;
    const orr_mask *mask;     // in place of a window
    const orr_digest *digest; // set it to have its words prefetched
    orr_numbers chosen;
    orr_numbers newcomers;
    orr_numbers marked; // with the newcomers, every slot that is not unmarked
    repl__members leavers;
    ORR_ARRAY_OF(uint8_t) marks; // by slot
} repl__selection;

typedef enum {
    REPL__SLOT_UNMARKED,
    REPL__SLOT_HELD, // the window has it already
    REPL__SLOT_BARRED,
    REPL__SLOT_CHOSEN,
} repl__slot_mark;

bool repl__begin_selection(repl__selection *selection, const orr_replica *replica,
                           orr_window *window);

// Begins a selection that only lists slots, from which to make a mask's frame. No slot is held.
bool repl__begin_listing(repl__selection *selection, const orr_replica *replica,
                         const orr_mask *mask);

static inline repl__slot_mark repl__mark_of(const repl__selection *selection, uint32_t slot) {
    return selection->marks.items[slot];
}

// Bar slots first. Choosing one that is barred or chosen does nothing.
void repl__bar(repl__selection *selection, uint32_t slot);
void repl__choose(repl__selection *selection, uint32_t slot);
void repl__choose_many(repl__selection *selection, const uint32_t *slots, size_t count);

// Once the frame of its window or mask has been made: whether that shows the slot.
bool repl__shows_slot(const repl__selection *selection, uint32_t slot);

// Makes the window's frame. With `outer`, an entity that goes counts as only having left if that
// selection shows it. False when out of memory, after which the window is of no use.
bool repl__follow(repl__selection *selection, const repl__selection *outer);
void repl__free_selection(repl__selection *selection);
