#include "loop.h"
#include "http.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    EXPIRY_POLL_MS = 1000
};

typedef struct {
    orr_queue_link link;
    int descriptor;
} accepted_socket;

// Batches and searches come for as long as the loop has connections.
static void end_if_done(edge__loop *loop) {
    if (!loop->sockets && TAILQ_EMPTY(&loop->connections) && loop->api.request_count == 0 &&
        !uv_is_closing((uv_handle_t *)&loop->wake)) {
        uv_close((uv_handle_t *)&loop->wake, NULL);
        uv_close((uv_handle_t *)&loop->expiry_timer, NULL);
    }
}

static void free_connection(edge__connection *connection) {
    edge__loop *loop = connection->loop;
    ORR_ASSERT(!connection->socket && !connection->is_searching);
    TAILQ_REMOVE(&loop->connections, connection, link);
    loop->service->connection_count--;
    if (connection->channel.world) {
        orr_release_world(connection->channel.world);
    }
    free(connection);
    end_if_done(loop);
}

static void *on_open(void *context, orr_connection *socket) {
    edge__loop *loop = context;
    edge__connection *connection = malloc(sizeof *connection);
    if (connection) {
        *connection = (edge__connection){
            .channel = {.batches = &loop->batches,
                        .thread_index = loop->index,
                        .is_websocket = orr_connection_is_websocket(socket)},
            .socket = socket,
            .service = loop->service,
            .loop = loop,
            .departure = {.kind = ORR_REQUEST_DEPARTURE, .channel = &connection->channel},
        };
        TAILQ_INSERT_TAIL(&loop->connections, connection, link);
        loop->service->connection_count++;
    }
    return connection;
}

// What is deeper than the protocol allows has been refused before it was unpacked.
static bool check_depth(const orr_edge_desc *desc, const orr_request *message, orr_error *error) {
    return desc->max_depth >= ORR_MAX_DEPTH ||
           orr_depth_of(&message->body.root) <= desc->max_depth ||
           ORR_FAIL(error, ORR_BAD_MESSAGE, "msgpack is nested more than %u deep", desc->max_depth);
}

static void on_message(void *owner, const uint8_t *bytes, size_t size) {
    edge__connection *connection = owner;
    orr_error error;
    orr_request *message = orr_read_request(bytes, size, &error);
    orr_add_to_counter(&connection->loop->message_count, 1);
    if (!message || !check_depth(connection->service->desc, message, &error)) {
        edge__refuse(connection, &error);
        orr_destroy_request(message);
    } else if (connection->channel.world) {
        edge__forward(connection, message);
    } else {
        edge__greet(connection, message);
    }
}

// A client that is too slow may never read the reason itself, so the log has it.
static void on_fault(void *owner, const orr_error *error) {
    edge__connection *connection = owner;
    if (error->code == ORR_TOO_SLOW && connection->channel.world) {
        orr_log_line(connection->service->backend.worlds->log, "info",
                     "world %s: dropped a client: %s", orr_name_of_world(connection->channel.world),
                     error->message);
    }
    edge__refuse(connection, error);
}

static void on_drained(void *connection) {
    edge__report_backlog(connection, 0);
}

static void on_close(void *owner) {
    edge__connection *connection = owner;
    connection->socket = NULL;
    connection->is_closing = true;
    if (connection->channel.world) {
        orr_send_to_world(&connection->departure, true);
    } else if (!connection->is_searching) {
        free_connection(connection);
    }
}

static void on_http(void *context, const char *path, orr_http_reply *reply) {
    const edge__loop *loop = context;
    edge__answer_http(&loop->service->backend, path, reply);
}

static void take_batch(edge__loop *loop, orr_batch *batch) {
    for (edge__connection *connection = TAILQ_FIRST(&loop->connections);
         batch->is_incomplete && connection; connection = TAILQ_NEXT(connection, link)) {
        if (connection->channel.world == batch->world) {
            edge__refuse_for_memory(connection);
        }
    }
    edge__write_batch(batch);
    for (orr_world_request *request; (request = orr_fifo_pop(&batch->returned)) != NULL;) {
        if (request->kind == ORR_REQUEST_MATCH) {
            edge__send_to_match(request);
        } else {
            free_connection((edge__connection *)request->channel);
        }
    }
    orr_recycle_batch(batch);
}

static void close_sockets(edge__loop *loop) {
    if (loop->listener) {
        orr_close_listener(loop->listener);
    }
    edge__connection *connection;
    TAILQ_FOREACH(connection, &loop->connections, link) {
        edge__refuse(connection, &(orr_error){ORR_SHUTTING_DOWN, "the server is stopping"});
    }
    edge__refuse_api_requests(&loop->api);
    orr_close_sockets(loop->sockets);
    loop->sockets = NULL;
    end_if_done(loop);
}

// The stop is read first, so that the worlds' last batches are written before the sockets close.
static void on_wake(uv_async_t *handle) {
    edge__loop *loop = handle->data;
    bool is_stopping;
    orr_fifo accepted = orr_queue_take_all(&loop->accepted, &is_stopping);
    for (accepted_socket *socket; (socket = orr_fifo_pop(&accepted)) != NULL;) {
        orr_adopt_socket(loop->sockets, socket->descriptor);
        free(socket);
    }
    orr_fifo batches = orr_queue_take_all(&loop->batches, NULL);
    for (orr_batch *batch; (batch = orr_fifo_pop(&batches)) != NULL;) {
        take_batch(loop, batch);
    }
    orr_fifo searches = orr_queue_take_all(&loop->searches, NULL);
    for (orr_search *search; (search = orr_fifo_pop(&searches)) != NULL;) {
        edge__connection *connection = search->arrival->owner;
        edge__end_search(search);
        if (!connection->socket) {
            free_connection(connection);
        }
    }
    orr_fifo parked = orr_queue_take_all(&loop->parked, NULL);
    for (orr_key_waiter *waiter; (waiter = orr_fifo_pop(&parked)) != NULL;) {
        edge__connection *connection = edge__greet_again(waiter);
        if (!connection->socket) {
            free_connection(connection);
        }
    }
    edge__continue_api(&loop->api);
    if (is_stopping && loop->sockets) {
        close_sockets(loop);
    }
    end_if_done(loop);
}

static void close_expired(uv_timer_t *timer) {
    const edge__loop *loop = timer->data;
    double now_seconds = (double)time(NULL);
    edge__connection *connection;
    TAILQ_FOREACH(connection, &loop->connections, link) {
        if (connection->expiry_seconds > 0 && connection->expiry_seconds <= now_seconds) {
            edge__refuse(connection, &(orr_error){ORR_UNAUTHORIZED, "the token has expired"});
        }
    }
}

static void wake(void *handle) {
    uv_async_send(handle);
}

static orr_sockets *create_sockets(edge__loop *loop) {
    const orr_edge_desc *desc = loop->service->desc;
    orr_sockets_desc sockets = {
        .on_open = on_open,
        .on_message = on_message,
        .on_fault = on_fault,
        .on_drained = on_drained,
        .on_close = on_close,
        .on_http = on_http,
        .context = loop,
        .api = edge__describe_api(&loop->api),
        .policy = desc->policy,
        .traffic = &loop->traffic,
        .max_message_bytes = desc->max_message_bytes,
        .hello_timeout_ms = (uint32_t)(desc->hello_timeout_seconds * 1000),
        .stall_timeout_ms = (uint32_t)(desc->stall_timeout_seconds * 1000),
        .avoids_io_uring = desc->avoids_io_uring,
    };
    return orr_create_sockets(&loop->uv, &sockets);
}

bool edge__open_loop(edge__loop *loop, edge__service *service, uint32_t index, orr_error *error) {
    *loop = (edge__loop){service, index, .connections = TAILQ_HEAD_INITIALIZER(loop->connections)};
    orr_init_queue(&loop->accepted, wake, &loop->wake);
    orr_init_queue(&loop->batches, wake, &loop->wake);
    orr_init_queue(&loop->searches, wake, &loop->wake);
    orr_init_queue(&loop->parked, wake, &loop->wake);
    edge__init_api(&loop->api, service, wake, &loop->wake);
    int status = uv_loop_init(&loop->uv);
    if (status == 0 && (status = uv_async_init(&loop->uv, &loop->wake, on_wake)) != 0) {
        uv_loop_close(&loop->uv);
    }
    if (status != 0) {
        return ORR_FAIL(error, ORR_IO_FAILED, "cannot make an event loop: %s", uv_strerror(status));
    }
    loop->wake.data = loop;
    uv_timer_init(&loop->uv, &loop->expiry_timer);
    loop->expiry_timer.data = loop;
    if (service->desc->closes_expired) {
        uv_timer_start(&loop->expiry_timer, close_expired, EXPIRY_POLL_MS, EXPIRY_POLL_MS);
    }
    loop->sockets = create_sockets(loop);
    if (!loop->sockets) {
        edge__close_loop(loop);
    }
    return loop->sockets || ORR_FAIL_MEMORY(error);
}

void edge__pass_socket(edge__loop *loop, int descriptor) {
    accepted_socket *socket = malloc(sizeof *socket);
    if (socket) {
        socket->descriptor = descriptor;
    }
    if (!socket || !orr_queue_try_push(&loop->accepted, &socket->link, SIZE_MAX)) {
        close(descriptor);
        free(socket);
    }
}

void edge__close_loop(edge__loop *loop) {
    if (loop->sockets) {
        orr_close_queue(&loop->accepted);
    }
    end_if_done(loop);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_loop_close(&loop->uv);
}
