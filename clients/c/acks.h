// Reading acks, and keeping them until the user takes them.
#pragma once

#include <orrery/client.h>
#include <protocol/unpack.h>

#include <sys/queue.h>

typedef struct orr_kept_ack orr_kept_ack;

typedef struct {
    TAILQ_HEAD(, orr_kept_ack) kept;
    size_t count;
    orr_kept_ack *taken; // the one that the user may still be reading
} orr_acks;

// From a map with `code` and `message`.
void orr_read_error(const msgpack_object *map, orr_error *error);

// The result points into the message.
void orr_read_ack(const msgpack_object *message, orr_ack *ack);

void orr_init_acks(orr_acks *acks);
void orr_free_acks(orr_acks *acks);

// Keeps a copy, with its result.
bool orr_keep_ack(orr_acks *acks, const orr_ack *ack, orr_error *error);

// The ack of `seq`, or the oldest for 0. NULL if there is none.
const orr_ack *orr_take_ack(orr_acks *acks, uint64_t seq);
