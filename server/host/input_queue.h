// The inputs of one session that wait for their ticks.
//
// A miss delays every later input by a tick, so the queue grows until it covers the jitter. When it
// has had inputs to spare for a while, one is skipped, so the delay shrinks again.
#pragma once

#include <protocol/request.h>

enum {
    MAX_WAITING_INPUTS = 8
};

// Empty when zeroed.
typedef struct {
    orr_request *waiting[MAX_WAITING_INPUTS];
    uint32_t count;
    uint32_t spare_ticks; // since it was last left empty, or skipped one
    uint32_t least_spare; // in those ticks
} host__input_queue;

// Takes over the input. A queue that is full skips one first.
void host__push_input(host__input_queue *queue, orr_request *input);

// Once in each tick. The caller destroys it; NULL is a miss.
orr_request *host__pop_input(host__input_queue *queue);

void host__clear_inputs(host__input_queue *queue);
