// The requests that have no ack yet, kept so that they can be sent again after a break.
#pragma once

#include "link.h"

#include <sys/queue.h>

typedef struct orr_pending_request {
    uint64_t seq;
    orr_buffer message;
    STAILQ_ENTRY(orr_pending_request) in_order;
} orr_pending_request;

typedef struct {
    STAILQ_HEAD(, orr_pending_request) requests;
    orr_pending_request *first_unsent; // on this connection
    uint32_t count;
    uint32_t sent_count;
    size_t size_bytes;
    uint64_t last_seq;
    uint64_t seq_base; // the user's numbers run on, but each session's start at 1 on the wire
} orr_pending;

void orr_init_pending(orr_pending *pending);
void orr_free_pending(orr_pending *pending);

// Takes over a message whose `seq` is `last_seq + 1`, or frees it and fails.
bool orr_add_pending(orr_pending *pending, orr_buffer *message, orr_error *error);

// Sends as many as the server will read before it acks some.
void orr_send_pending(orr_pending *pending, orr_link *link);

// For a new connection: none has been sent on it.
void orr_rewind_pending(orr_pending *pending);

// Forgets the request. False if it is not waiting for an ack.
bool orr_settle_pending(orr_pending *pending, uint64_t seq);

// Forgets the oldest request of an earlier session, and gives its `seq`, or 0.
uint64_t orr_abandon_pending(orr_pending *pending);

bool orr_is_pending(const orr_pending *pending, uint64_t seq);
