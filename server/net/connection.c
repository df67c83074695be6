#include "connection.h"

#include <string.h>

static uint64_t from_now(const orr_connection *connection, uint32_t delay_ms) {
    return uv_now(connection->sockets->loop) + delay_ms;
}

static bool wants_to_read(const orr_connection *connection) {
    switch (connection->state) {
    case ORR_SOCKET_NEW:
    case ORR_SOCKET_OPENING:
        return true;
    case ORR_SOCKET_OPEN:
        return !connection->is_paused && !connection->is_resuming;
    case ORR_SOCKET_CLOSING:
        return !connection->peer_has_finished;
    default:
        return false;
    }
}

void orr_update_polling(orr_connection *connection) {
    bool has_more = connection->outbox.queued_bytes || connection->state == ORR_SOCKET_REPLYING;
    int events = (wants_to_read(connection) ? UV_READABLE : 0) | (has_more ? UV_WRITABLE : 0);
    if (connection->state != ORR_SOCKET_CLOSED && events != connection->polled_events) {
        connection->polled_events = events;
        uv_poll_start(&connection->poll, events, connection->sockets->on_ready);
    }
}

void orr_abort_connection(orr_connection *connection) {
    if (connection->state != ORR_SOCKET_CLOSED) {
        connection->state = ORR_SOCKET_CLOSED;
        uv_close((uv_handle_t *)&connection->poll, connection->sockets->on_closed);
    }
}

// A peer that says `bye` and leaves at once can break a write before its `bye` has been read. So
// a socket that is being read stays open, and the shutdown makes its input end.
static void break_connection(orr_connection *connection) {
    connection->is_broken = true;
    orr_outbox_clear(&connection->outbox);
    if (connection->state == ORR_SOCKET_OPEN && wants_to_read(connection)) {
        shutdown(connection->wire.descriptor, SHUT_RDWR);
        orr_update_polling(connection);
    } else {
        orr_abort_connection(connection);
    }
}

static void await_room(orr_connection *connection) {
    connection->stall_deadline_ms =
        from_now(connection, connection->sockets->desc.stall_timeout_ms);
    orr_update_polling(connection);
}

static inline void post(orr_connection *connection, orr_parcel_kind kind,
                        orr_shared *const *buffers, size_t count) {
    if (connection->state >= ORR_SOCKET_CLOSING || connection->is_broken) {
        return;
    }
    orr_outbox *outbox = &connection->outbox;
    bool was_empty = outbox->queued_bytes == 0;
    if (!orr_outbox_send(outbox, &connection->wire, kind, buffers, count)) {
        break_connection(connection);
    } else if (was_empty && outbox->queued_bytes > 0) {
        await_room(connection);
    }
}

size_t orr_send(orr_connection *connection, orr_shared *const *buffers, size_t count) {
    post(connection, connection->message_kind, buffers, count);
    connection->owes_drain = connection->outbox.queued_bytes > 0;
    return connection->outbox.queued_bytes;
}

void orr_send_own(orr_connection *connection, orr_parcel_kind kind, orr_buffer *bytes) {
    orr_shared *shared = orr_share(bytes);
    orr_buffer_free(bytes);
    if (shared) {
        post(connection, kind, &shared, 1);
        orr_shared_release(shared);
    } else {
        break_connection(connection);
    }
}

void orr_send_sealed(orr_connection *connection, orr_buffer *records) {
    orr_outbox *outbox = &connection->outbox;
    bool was_empty = outbox->queued_bytes == 0;
    if (!orr_outbox_add_sealed(outbox, records) ||
        (was_empty && !orr_outbox_flush(outbox, &connection->wire))) {
        break_connection(connection);
    } else if (was_empty && outbox->queued_bytes > 0) {
        await_room(connection);
    }
    orr_buffer_free(records);
}

// Closing a socket that has unread input resets it, and the peer may then lose our last message.
// So we only end our half, and discard input until the peer ends its own.
static void linger(orr_connection *connection) {
    if (connection->wire.tls) {
        orr_buffer notice = {0};
        orr_seal_end(connection->wire.tls, &notice);
        orr_send_sealed(connection, &notice);
    }
    if (connection->outbox.queued_bytes > 0) {
        return; // we come back when the notice has gone
    }
    if (connection->peer_has_finished || shutdown(connection->wire.descriptor, SHUT_WR) != 0) {
        orr_abort_connection(connection);
    }
}

void orr_flush_connection(orr_connection *connection) {
    orr_outbox *outbox = &connection->outbox;
    size_t queued_before = outbox->queued_bytes;
    if (queued_before == 0 || connection->state == ORR_SOCKET_CLOSED) {
        return;
    }
    if (!orr_outbox_flush(outbox, &connection->wire)) {
        break_connection(connection);
        return;
    }
    const orr_sockets_desc *desc = &connection->sockets->desc;
    if (outbox->queued_bytes < queued_before) {
        connection->stall_deadline_ms = from_now(connection, desc->stall_timeout_ms);
    }
    if (outbox->queued_bytes == 0 && connection->state == ORR_SOCKET_CLOSING) {
        linger(connection);
    } else if (outbox->queued_bytes == 0 && connection->owes_drain) {
        connection->owes_drain = false;
        desc->on_drained(connection->owner);
    }
    orr_update_polling(connection);
}

void orr_close_connection(orr_connection *connection) {
    if (connection->message_kind == ORR_PARCEL_WEBSOCKET) {
        orr_buffer frame = {0};
        orr_write_websocket_close(&frame, ORR_FROM_SERVER, connection->close_code);
        orr_send_own(connection, ORR_PARCEL_VERBATIM, &frame);
    }
    if (connection->state >= ORR_SOCKET_CLOSING) {
        return;
    }
    if (connection->state == ORR_SOCKET_NEW) {
        orr_abort_connection(connection); // it was sent nothing that it could lose
        return;
    }
    connection->state = ORR_SOCKET_CLOSING;
    connection->deadline_ms = from_now(connection, connection->sockets->desc.close_timeout_ms);
    if (connection->outbox.queued_bytes == 0) {
        linger(connection);
    }
    orr_update_polling(connection);
}

bool orr_connection_is_websocket(const orr_connection *connection) {
    return connection->message_kind == ORR_PARCEL_WEBSOCKET;
}

void orr_connection_address(const orr_connection *connection, char text[INET6_ADDRSTRLEN]) {
    orr_format_ip(connection->ip, text);
}

uint64_t orr_connection_subscriber(const orr_connection *connection) {
    orr_ip subscriber = orr_subscriber_of(connection->ip);
    uint64_t halves[2];
    memcpy(halves, &subscriber, sizeof halves);
    return halves[0] | halves[1]; // an IPv4 address is in the second, and a /64 in the first
}

void orr_trust_connection(orr_connection *connection) {
    connection->standing = ORR_TRUSTED;
}

void orr_fault_connection(orr_connection *connection, uint16_t close_code, const orr_error *error) {
    if (connection->state < ORR_SOCKET_OPEN) {
        orr_close_connection(connection);
    } else if (connection->state == ORR_SOCKET_OPEN) {
        connection->state = ORR_SOCKET_FAULTED;
        connection->close_code = close_code;
        connection->deadline_ms = 0;
        connection->sockets->desc.on_fault(connection->owner, error);
        orr_update_polling(connection);
    }
}
