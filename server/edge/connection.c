#include "connection.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_UNANSWERED_BYTES = 16 << 20
};

static void begin_closing(edge__connection *connection) {
    connection->is_closing = true;
    orr_close_connection(connection->socket);
}

// Frees the message.
static void send_last(edge__connection *connection, orr_buffer *message) {
    orr_shared *frame = orr_share(message);
    if (frame) {
        orr_send(connection->socket, &frame, 1);
    }
    orr_shared_release(frame);
    orr_buffer_free(message);
    begin_closing(connection);
}

void edge__refuse(edge__connection *connection, const orr_error *error) {
    if (!connection->is_closing) {
        orr_count_refusal(connection->service->backend.meters, error->code);
        orr_buffer message = {0};
        orr_write_error(&message, error);
        send_last(connection, &message);
    }
}

void edge__refuse_for_memory(edge__connection *connection) {
    edge__refuse(connection, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
}

void edge__redirect(edge__connection *connection, const orr_node_redirect *redirect) {
    if (!connection->is_closing) {
        orr_buffer message = {0};
        orr_write_move(&message, redirect->url.text, redirect->has_ticket);
        send_last(connection, &message);
    }
}

// A client that does not read its answers is not read from either.
static void hold_back_if_ahead(const edge__connection *connection) {
    size_t most_backlog_bytes = connection->service->backend.worlds->limits.max_backlog_bytes;
    orr_pause_reading(connection->socket,
                      connection->is_waiting || connection->unanswered_count >= ORR_MAX_UNACKED ||
                          connection->unanswered_bytes >= MAX_UNANSWERED_BYTES ||
                          connection->backlog_bytes > most_backlog_bytes);
}

void edge__await_answer(edge__connection *connection) {
    connection->is_waiting = true;
    hold_back_if_ahead(connection);
}

bool edge__queue(edge__connection *connection, orr_world_request request, bool wake) {
    orr_world_request *copy = malloc(sizeof *copy);
    if (!copy) {
        edge__refuse_for_memory(connection);
        return false;
    }
    *copy = request;
    copy->channel = &connection->channel;
    orr_send_to_world(copy, wake);
    return true;
}

static bool check_order(const edge__connection *connection, const orr_request *message,
                        orr_error *error) {
    if (message->type == ORR_HELLO) {
        return ORR_FAIL(error, ORR_BAD_MESSAGE, "hello comes only once");
    }
    return !message->seq || message->seq > connection->last_seq ||
           ORR_FAIL(error, ORR_BAD_MESSAGE, "\"seq\" must rise: got %" PRIu64 " after %" PRIu64,
                    message->seq, connection->last_seq);
}

void edge__forward(edge__connection *connection, orr_request *message) {
    orr_error error;
    if (!check_order(connection, message, &error)) {
        edge__refuse(connection, &error);
        orr_destroy_request(message);
        return;
    }
    connection->last_seq = ORR_MAX(connection->last_seq, message->seq);
    connection->unanswered_count++;
    connection->unanswered_bytes += message->size;
    hold_back_if_ahead(connection);
    // A player's command or input waits for the tick in any case.
    bool wake = (message->type != ORR_CMD && message->type != ORR_INPUT) || !connection->is_playing;
    orr_world_request request = {.kind = ORR_REQUEST_MESSAGE, .message = message};
    if (!edge__queue(connection, request, wake)) {
        orr_destroy_request(message);
    }
}

void edge__report_backlog(edge__connection *connection, size_t backlog_bytes) {
    if (backlog_bytes != connection->backlog_bytes && connection->channel.world &&
        !connection->is_closing) {
        connection->backlog_bytes = backlog_bytes;
        orr_world_request request = {.kind = ORR_REQUEST_BACKLOG, .backlog_bytes = backlog_bytes};
        edge__queue(connection, request, backlog_bytes == 0);
        hold_back_if_ahead(connection);
    }
}

// Deliveries whose buffers are to be written together.
typedef struct {
    const orr_delivery *deliveries[ORR_MAX_WRITES];
    orr_write writes[ORR_MAX_WRITES];
    size_t count;
} write_group;

static void finish_delivery(const orr_delivery *delivery) {
    edge__connection *connection = delivery->owner;
    if (!connection->is_closing && delivery->answered_count > 0) {
        connection->unanswered_count -= delivery->answered_count;
        connection->unanswered_bytes -= delivery->answered_bytes;
        hold_back_if_ahead(connection);
    }
    if (!connection->is_closing && delivery->close) {
        begin_closing(connection);
    }
}

static void write_group_out(write_group *group) {
    if (group->count > 0) {
        orr_send_all(group->writes, group->count);
    }
    for (size_t i = 0; i < group->count; i++) {
        edge__report_backlog(group->deliveries[i]->owner, group->writes[i].queued_bytes);
        finish_delivery(group->deliveries[i]);
    }
    group->count = 0;
}

static void add_delivery(write_group *group, const orr_delivery *delivery) {
    // One that closes may be its connection's second.
    if (group->count == ORR_MAX_WRITES || delivery->close) {
        write_group_out(group);
    }
    edge__connection *connection = delivery->owner;
    if (!connection->is_closing && connection->is_waiting) {
        connection->is_waiting = false;
        hold_back_if_ahead(connection);
    }
    if (connection->is_closing || delivery->buffer_count == 0) {
        finish_delivery(delivery);
        return;
    }
    group->writes[group->count] =
        (orr_write){connection->socket, delivery->buffers, delivery->buffer_count};
    group->deliveries[group->count++] = delivery;
}

// Adds either the deliveries that answer requests, or all the others.
static void add_some(write_group *group, const orr_batch *batch, bool answers) {
    for (size_t i = 0, next_buffer = 0; i < batch->deliveries.count; i++) {
        orr_delivery *delivery = &batch->deliveries.items[i];
        delivery->buffers = delivery->buffer_count ? &batch->buffers.items[next_buffer] : NULL;
        next_buffer += delivery->buffer_count;
        if ((delivery->answered_count > 0 && !delivery->close) == answers) {
            add_delivery(group, delivery);
        }
    }
}

// Clients that wait for an answer go first. A connection has a second delivery in a batch only if
// that closes it, so none sees its own deliveries out of order.
void edge__write_batch(const orr_batch *batch) {
    write_group group = {0};
    add_some(&group, batch, true);
    add_some(&group, batch, false);
    write_group_out(&group);
}
