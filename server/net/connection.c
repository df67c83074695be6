#include "connection.h"

#include <support/errors.h>

#include <string.h>

static uint64_t from_now(const orr_connection *connection, uint32_t delay_ms) {
    return uv_now(connection->sockets->loop) + delay_ms;
}

static bool wants_to_read(const orr_connection *connection) {
    switch (connection->state) {
    case NET_SOCKET_NEW:
    case NET_SOCKET_OPENING:
        return true;
    case NET_SOCKET_OPEN:
        return !connection->input.is_paused && !connection->input.is_resuming;
    case NET_SOCKET_CLOSING:
        return !connection->input.has_ended;
    default:
        return false;
    }
}

void net__update_polling(orr_connection *connection) {
    bool has_more = connection->outbox.queued_bytes || connection->state == NET_SOCKET_REPLYING;
    int events = (wants_to_read(connection) ? UV_READABLE : 0) | (has_more ? UV_WRITABLE : 0);
    if (connection->state != NET_SOCKET_CLOSED && events != connection->polled_events) {
        connection->polled_events = events;
        uv_poll_start(&connection->poll, events, connection->sockets->on_ready);
    }
}

void net__abort_connection(orr_connection *connection) {
    if (connection->state != NET_SOCKET_CLOSED) {
        connection->state = NET_SOCKET_CLOSED;
        uv_close((uv_handle_t *)&connection->poll, connection->sockets->on_closed);
    }
}

// A peer that says `bye` and leaves at once can fail a write before its `bye` has been read. So
// a socket that is being read stays open, and the shutdown makes its input end.
static void break_connection(orr_connection *connection) {
    connection->is_broken = true;
    net__outbox_clear(&connection->outbox);
    if (connection->state == NET_SOCKET_OPEN && wants_to_read(connection)) {
        shutdown(connection->wire.descriptor, SHUT_RDWR);
        net__update_polling(connection);
    } else {
        net__abort_connection(connection);
    }
}

// Follows each addition to the outbox. The stall timeout starts when bytes first have to wait.
static inline void finish_output(orr_connection *connection, bool was_empty, bool taken) {
    if (!taken) {
        break_connection(connection);
    } else if (was_empty && connection->outbox.queued_bytes > 0) {
        connection->stall_deadline_ms =
            from_now(connection, connection->sockets->desc.stall_timeout_ms);
        net__update_polling(connection);
    }
}

static bool can_send(const orr_connection *connection) {
    return connection->state < NET_SOCKET_CLOSING && !connection->is_broken;
}

static inline void send_output(orr_connection *connection, net__output_kind kind,
                               orr_shared *const *buffers, size_t count) {
    if (!can_send(connection)) {
        return;
    }
    net__outbox *outbox = &connection->outbox;
    bool was_empty = outbox->queued_bytes == 0;
    net__transport framing = kind == NET_MESSAGES ? connection->wire.transport : NET_TCP;
    bool taken = kind == NET_PONG && !was_empty
                     ? net__outbox_queue_pong(outbox, buffers[0])
                     : net__outbox_send(outbox, &connection->wire, framing, buffers, count);
    finish_output(connection, was_empty, taken);
}

static size_t report_backlog(orr_connection *connection) {
    connection->must_report_drain = connection->outbox.queued_bytes > 0;
    return connection->outbox.queued_bytes;
}

size_t orr_send(orr_connection *connection, orr_shared *const *buffers, size_t count) {
    send_output(connection, NET_MESSAGES, buffers, count);
    return report_backlog(connection);
}

// The size of what it returns is 0 unless the write can go through the ring.
static net__ring_send stage(orr_sockets *sockets, size_t staged_bytes, const orr_write *write) {
    const orr_connection *connection = write->connection;
    uint8_t *room = sockets->staged + staged_bytes;
    net__ring_send send = {connection->wire.descriptor, room};
    if (can_send(connection) && !connection->wire.tls && connection->outbox.queued_bytes == 0) {
        send.size = net__stage_frames(room, NET_STAGED_BYTES - staged_bytes, &connection->wire,
                                      write->buffers, write->buffer_count);
    }
    return send;
}

static void finish_staged(orr_write *write, const net__ring_send *send) {
    orr_connection *connection = write->connection;
    bool taken = net__outbox_finish_send(&connection->outbox, &connection->wire, write->buffers,
                                         write->buffer_count, send->size, send->result);
    finish_output(connection, true, taken);
    write->queued_bytes = report_backlog(connection);
}

void orr_send_all(orr_write *writes, size_t count) {
    ORR_ASSERT(count > 0 && count <= ORR_MAX_WRITES);
    orr_sockets *sockets = writes->connection->sockets;
    net__ring_send sends[ORR_MAX_WRITES];
    orr_write *staged[ORR_MAX_WRITES];
    size_t staged_count = 0;
    size_t staged_bytes = 0;
    bool has_ring = sockets->ring && count > 1;
    for (orr_write *write = writes; write < writes + count; write++) {
        net__ring_send send = has_ring ? stage(sockets, staged_bytes, write) : (net__ring_send){0};
        if (send.size > 0) {
            sends[staged_count] = send;
            staged[staged_count++] = write;
            staged_bytes += send.size;
        } else {
            write->queued_bytes = orr_send(write->connection, write->buffers, write->buffer_count);
        }
    }
    if (staged_count > 0 && !net__send_through_ring(sockets->ring, sends, staged_count)) {
        net__close_ring(sockets->ring);
        sockets->ring = NULL;
    }
    for (size_t i = 0; i < staged_count; i++) {
        finish_staged(staged[i], &sends[i]);
    }
}

void net__send_own(orr_connection *connection, net__output_kind kind, orr_buffer *bytes) {
    orr_shared *shared = orr_share(bytes);
    orr_buffer_free(bytes);
    if (shared) {
        send_output(connection, kind, &shared, 1);
        orr_shared_release(shared);
    } else {
        break_connection(connection);
    }
}

void net__send_sealed(orr_connection *connection, orr_buffer *records) {
    net__outbox *outbox = &connection->outbox;
    bool was_empty = outbox->queued_bytes == 0;
    bool taken = net__outbox_add_sealed(outbox, records) &&
                 (!was_empty || net__outbox_flush(outbox, &connection->wire));
    finish_output(connection, was_empty, taken);
    orr_buffer_free(records);
}

// Closing a socket that has unread input resets it, and the peer may then lose our last message.
// So we only end our half, and discard input until the peer ends its own.
static void linger(orr_connection *connection) {
    if (connection->wire.tls) {
        orr_buffer notice = {0};
        orr_seal_end(connection->wire.tls, &notice);
        net__send_sealed(connection, &notice);
    }
    if (connection->outbox.queued_bytes > 0) {
        return; // we come back when the notice has gone
    }
    if (connection->input.has_ended || shutdown(connection->wire.descriptor, SHUT_WR) != 0) {
        net__abort_connection(connection);
    }
}

void net__flush_connection(orr_connection *connection) {
    net__outbox *outbox = &connection->outbox;
    size_t queued_before = outbox->queued_bytes;
    if (queued_before == 0 || connection->state == NET_SOCKET_CLOSED) {
        return;
    }
    if (!net__outbox_flush(outbox, &connection->wire)) {
        break_connection(connection);
        return;
    }
    const orr_sockets_desc *desc = &connection->sockets->desc;
    if (outbox->queued_bytes < queued_before) {
        connection->stall_deadline_ms = from_now(connection, desc->stall_timeout_ms);
    }
    if (outbox->queued_bytes == 0 && connection->state == NET_SOCKET_CLOSING) {
        linger(connection);
    } else if (outbox->queued_bytes == 0 && connection->must_report_drain) {
        connection->must_report_drain = false;
        desc->on_drained(connection->owner);
    }
    net__update_polling(connection);
}

void orr_close_connection(orr_connection *connection) {
    orr_buffer frame = {0};
    if (net__write_close(connection->wire.transport, connection->close_code, &frame)) {
        net__send_own(connection, NET_VERBATIM, &frame);
    }
    if (connection->state >= NET_SOCKET_CLOSING) {
        return;
    }
    if (connection->state == NET_SOCKET_NEW) {
        net__abort_connection(connection); // it was sent nothing that it could lose
        return;
    }
    connection->state = NET_SOCKET_CLOSING;
    connection->deadline_ms = from_now(connection, connection->sockets->desc.close_timeout_ms);
    if (connection->outbox.queued_bytes == 0) {
        linger(connection);
    }
    net__update_polling(connection);
}

bool orr_connection_is_websocket(const orr_connection *connection) {
    return connection->wire.transport == NET_WEBSOCKET;
}

uint64_t orr_connection_subscriber(const orr_connection *connection) {
    net__ip subscriber = net__subscriber_of(connection->peer.ip);
    uint64_t halves[2];
    memcpy(halves, &subscriber, sizeof halves);
    return halves[0] | halves[1]; // an IPv4 address is in the second, and a /64 in the first
}

static bool is_from_this_machine(const orr_connection *connection) {
    net__ip own = net__socket_ip(connection->wire.descriptor, false);
    return net__ip_is_localhost(connection->peer.ip) ||
           IN6_ARE_ADDR_EQUAL(&own, &connection->peer.ip);
}

bool net__check_admission(const orr_connection *connection, orr_error *error) {
    const orr_sockets_desc *desc = &connection->sockets->desc;
    if (desc->policy->requires_tls && !connection->wire.tls && !connection->peer.is_proxy &&
        !is_from_this_machine(connection)) {
        orr_add_to_counter(&desc->traffic->plain_count, 1);
        return ORR_FAIL(error, ORR_FORBIDDEN,
                        "this server takes only TLS: use tls://, wss:// or https://");
    }
    if (connection->peer.quota >= NET_OVER_QUOTA) {
        orr_add_to_counter(&desc->traffic->crowded_count, 1);
        return ORR_FAIL(error, ORR_FULL,
                        "too many connections from your address: the server takes %u from each",
                        desc->policy->max_connections_per_address);
    }
    return true;
}

void orr_trust_connection(orr_connection *connection) {
    connection->peer.trust = NET_TRUSTED;
}

void net__fault_connection(orr_connection *connection, uint16_t close_code,
                           const orr_error *error) {
    if (connection->state < NET_SOCKET_OPEN) {
        orr_close_connection(connection);
    } else if (connection->state == NET_SOCKET_OPEN) {
        ORR_ASSERT(connection->owner);
        connection->state = NET_SOCKET_FAULTED;
        connection->close_code = close_code;
        connection->deadline_ms = 0;
        connection->sockets->desc.on_fault(connection->owner, error);
        net__update_polling(connection);
    }
}
