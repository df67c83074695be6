#include "input_queue.h"

#include <support/memory.h>

// One spare input is kept this long, and n of them for 1/n^2 of it. A skip that proves wrong costs
// a miss; whatever the jitter, that is fewer than one in e times this many ticks.
enum {
    PATIENCE_TICKS = 90
};

static orr_request *take_at(host__input_queue *queue, uint32_t place) {
    orr_request *taken = queue->waiting[place];
    queue->count--;
    for (uint32_t i = place; i < queue->count; i++) {
        queue->waiting[i] = queue->waiting[i + 1];
    }
    return taken;
}

static bool say_the_same(const orr_request *one, const orr_request *other) {
    const msgpack_object *a = orr_request_key(one, "args");
    const msgpack_object *b = orr_request_key(other, "args");
    return a && b ? msgpack_object_equal(*a, *b) : a == b;
}

// One that the next repeats, so that a tap of a key is not lost; or else the oldest.
static void skip_one(host__input_queue *queue) {
    uint32_t place = 0;
    while (place + 1 < queue->count &&
           !say_the_same(queue->waiting[place], queue->waiting[place + 1])) {
        place++;
    }
    orr_destroy_request(take_at(queue, place + 1 < queue->count ? place : 0));
    queue->spare_ticks = 0;
}

void host__push_input(host__input_queue *queue, orr_request *input) {
    if (queue->count == MAX_WAITING_INPUTS) {
        skip_one(queue);
    }
    queue->waiting[queue->count++] = input;
}

orr_request *host__pop_input(host__input_queue *queue) {
    uint32_t spare = queue->count > 0 ? queue->count - 1 : 0;
    queue->least_spare = queue->spare_ticks > 0 ? ORR_MIN(queue->least_spare, spare) : spare;
    queue->spare_ticks = spare > 0 ? queue->spare_ticks + 1 : 0;
    if (queue->spare_ticks * queue->least_spare * queue->least_spare >= PATIENCE_TICKS) {
        skip_one(queue);
    }
    return queue->count > 0 ? take_at(queue, 0) : NULL;
}

void host__clear_inputs(host__input_queue *queue) {
    for (uint32_t i = 0; i < queue->count; i++) {
        orr_destroy_request(queue->waiting[i]);
    }
    *queue = (host__input_queue){0};
}
