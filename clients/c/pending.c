#include "pending.h"

#include <orrery/client.h>
#include <protocol/frame.h>
#include <protocol/request.h>
#include <support/errors.h>

#include <stdlib.h>

enum {
    // Short of the number at which the server stops reading, so that it still hears a ping or a
    // `bye`, and so that no ack that we may ask for again has expired.
    MAX_IN_FLIGHT = ORR_MAX_UNACKED - 1,
};

void orr_init_pending(orr_pending *pending) {
    *pending = (orr_pending){0};
    STAILQ_INIT(&pending->requests);
}

static void destroy_request(orr_pending_request *request) {
    orr_buffer_free(&request->message);
    free(request);
}

void orr_free_pending(orr_pending *pending) {
    for (orr_pending_request *request = STAILQ_FIRST(&pending->requests); request;) {
        orr_pending_request *next = STAILQ_NEXT(request, in_order);
        destroy_request(request);
        request = next;
    }
    orr_init_pending(pending);
}

static bool has_room(const orr_pending *pending, const orr_buffer *message, orr_error *error) {
    if (message->size > ORR_MAX_CLIENT_MESSAGE_BYTES) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "the request has %zu bytes, and the limit is %d",
                        message->size, ORR_MAX_CLIENT_MESSAGE_BYTES);
    }
    if (pending->count == ORR_MAX_PENDING_REQUESTS ||
        pending->size_bytes + message->size > ORR_MAX_PENDING_BYTES) {
        return ORR_FAIL(error, ORR_FULL, "%u requests of %zu bytes are still waiting for an ack",
                        pending->count, pending->size_bytes);
    }
    return true;
}

bool orr_add_pending(orr_pending *pending, orr_buffer *message, orr_error *error) {
    if (!has_room(pending, message, error)) {
        orr_buffer_free(message);
        return false;
    }
    orr_pending_request *request = message->failed ? NULL : malloc(sizeof *request);
    if (!request) {
        orr_buffer_free(message);
        return ORR_FAIL_MEMORY(error);
    }
    *request = (orr_pending_request){.seq = ++pending->last_seq, .message = *message};
    STAILQ_INSERT_TAIL(&pending->requests, request, in_order);
    pending->count++;
    pending->size_bytes += message->size;
    if (!pending->first_unsent) {
        pending->first_unsent = request;
    }
    return true;
}

void orr_send_pending(orr_pending *pending, orr_link *link) {
    while (pending->first_unsent && pending->sent_count < MAX_IN_FLIGHT) {
        orr_link_send(link, &pending->first_unsent->message);
        pending->first_unsent = STAILQ_NEXT(pending->first_unsent, in_order);
        pending->sent_count++;
    }
}

void orr_rewind_pending(orr_pending *pending) {
    pending->first_unsent = STAILQ_FIRST(&pending->requests);
    pending->sent_count = 0;
}

static void drop_oldest(orr_pending *pending) {
    orr_pending_request *request = STAILQ_FIRST(&pending->requests);
    STAILQ_REMOVE_HEAD(&pending->requests, in_order);
    pending->count--;
    pending->size_bytes -= request->message.size;
    destroy_request(request);
}

// Acks come in order, but after a resume the server may send one that it had held, unasked.
bool orr_settle_pending(orr_pending *pending, uint64_t seq) {
    const orr_pending_request *request = STAILQ_FIRST(&pending->requests);
    if (!request || request->seq != seq || pending->sent_count == 0) {
        return false;
    }
    drop_oldest(pending);
    pending->sent_count--;
    return true;
}

uint64_t orr_abandon_pending(orr_pending *pending) {
    const orr_pending_request *request = STAILQ_FIRST(&pending->requests);
    if (!request || request->seq > pending->seq_base) {
        return 0;
    }
    uint64_t seq = request->seq;
    drop_oldest(pending);
    orr_rewind_pending(pending);
    return seq;
}

bool orr_is_pending(const orr_pending *pending, uint64_t seq) {
    return seq <= pending->last_seq && seq > pending->last_seq - pending->count;
}
