// All the connections of one loop: adopting them, their events and timeouts, and freeing them.
#include "connection.h"

#include <support/errors.h>

#include <stdlib.h>
#include <unistd.h>

enum {
    DEFAULT_HELLO_TIMEOUT_MS = 10000,
    DEFAULT_STALL_TIMEOUT_MS = 30000,
    DEFAULT_CLOSE_TIMEOUT_MS = 2000,
    SWEEPS_PER_TIMEOUT = 4,

    KEEPALIVE_IDLE_SECONDS = 20,
    KEEPALIVE_INTERVAL_SECONDS = 5,

    // Without a limit the kernel takes megabytes for a client that does not read, and the host
    // learns too late that it has fallen behind.
    KERNEL_UNSENT_LIMIT_BYTES = 256 << 10,
};

static bool is_being_read(const orr_connection *connection) {
    return connection->state != NET_SOCKET_CLOSED && (connection->polled_events & UV_READABLE);
}

static void serve(orr_connection *connection, int events) {
    if (events & UV_WRITABLE) {
        net__flush_connection(connection);
        net__continue_reply(connection);
    }
    if ((events & UV_READABLE) && is_being_read(connection)) {
        net__read_socket(connection);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events) {
    orr_connection *connection = poll->data;
    if (status == 0) {
        serve(connection, events);
        return;
    }
    // The socket was reset, but what came before, such as a `bye`, can still be read.
    while (is_being_read(connection) && net__read_socket(connection)) {
    }
    net__abort_connection(connection);
}

// Pausing

static void stop_resuming(orr_connection *connection) {
    if (connection->input.is_resuming) {
        connection->input.is_resuming = false;
        LIST_REMOVE(connection, in_resuming);
    }
}

static void on_resume(uv_idle_t *idle) {
    orr_sockets *sockets = idle->data;
    for (orr_connection *connection; (connection = LIST_FIRST(&sockets->resuming));) {
        stop_resuming(connection);
        net__deliver_held(connection);
        net__update_polling(connection);
    }
    uv_idle_stop(idle);
}

void orr_pause_reading(orr_connection *connection, bool paused) {
    if (connection->state != NET_SOCKET_OPEN || connection->input.is_paused == paused) {
        return;
    }
    connection->input.is_paused = paused;
    if (paused) {
        stop_resuming(connection);
        net__update_polling(connection);
    } else {
        connection->input.is_resuming = true;
        LIST_INSERT_HEAD(&connection->sockets->resuming, connection, in_resuming);
        uv_idle_start(&connection->sockets->resume, on_resume);
    }
}

// Timeouts

static bool is_past_deadline(const orr_connection *connection, uint64_t now_ms) {
    return connection->deadline_ms != 0 && now_ms >= connection->deadline_ms;
}

static bool is_stalled(const orr_connection *connection, uint64_t now_ms) {
    return connection->state == NET_SOCKET_OPEN && connection->outbox.queued_bytes > 0 &&
           now_ms >= connection->stall_deadline_ms;
}

static void check_timeouts(orr_connection *connection, uint64_t now_ms) {
    if (!is_past_deadline(connection, now_ms) && !is_stalled(connection, now_ms)) {
        return;
    }
    // The delay may be ours, or the peer's progress too small to have woken the loop.
    serve(connection, UV_READABLE | UV_WRITABLE);

    const orr_sockets_desc *desc = &connection->sockets->desc;
    orr_error error;
    if (is_stalled(connection, now_ms)) {
        orr_set_error(&error, ORR_TOO_SLOW, "the client read nothing for %u ms",
                      desc->stall_timeout_ms);
        net__fault_connection(connection, ORR_CLOSE_POLICY_VIOLATION, &error);
    } else if (is_past_deadline(connection, now_ms) && connection->state == NET_SOCKET_CLOSING) {
        net__abort_connection(connection);
    } else if (is_past_deadline(connection, now_ms) && connection->input.is_in_body &&
               connection->state < NET_SOCKET_REPLYING) {
        net__time_out_request(connection);
    } else if (is_past_deadline(connection, now_ms)) {
        orr_set_error(&error, ORR_TOO_SLOW, "no hello came within %u ms", desc->hello_timeout_ms);
        net__fault_connection(connection, ORR_CLOSE_POLICY_VIOLATION, &error);
    }
}

static void on_sweep(uv_timer_t *timer) {
    orr_sockets *sockets = timer->data;
    orr_connection *connection;
    LIST_FOREACH(connection, &sockets->all, in_all) {
        check_timeouts(connection, uv_now(sockets->loop));
    }
}

// Closing

static void on_eviction(uv_async_t *wake) {
    orr_sockets *sockets = wake->data;
    orr_error error;
    orr_set_error(&error, ORR_TOO_SLOW,
                  "unfinished messages are over the server's limit of %zu bytes, and this one is "
                  "the oldest",
                  sockets->evictions.cap->max_bytes);
    for (char *part; (part = (char *)net__first_evicted(&sockets->evictions)) != NULL;) {
        orr_connection *connection = (void *)(part - offsetof(orr_connection, input.half_read));
        net__fault_connection(connection, ORR_CLOSE_TRY_AGAIN_LATER, &error);
        net__drop_input(&connection->input);
    }
}

static void on_eviction_closed(uv_handle_t *eviction) {
    orr_sockets *sockets = eviction->data;
    ORR_ASSERT(LIST_EMPTY(&sockets->resuming) && TAILQ_EMPTY(&sockets->evictions.evicted));
    net__close_ring(sockets->ring);
    free(sockets);
}

static void on_idle_closed(uv_handle_t *idle) {
    orr_sockets *sockets = idle->data;
    uv_close((uv_handle_t *)&sockets->evictions.wake, on_eviction_closed);
}

static void on_timer_closed(uv_handle_t *timer) {
    orr_sockets *sockets = timer->data;
    uv_close((uv_handle_t *)&sockets->resume, on_idle_closed);
}

static void finish_if_empty(orr_sockets *sockets) {
    if (sockets->is_closing && LIST_EMPTY(&sockets->all)) {
        uv_close((uv_handle_t *)&sockets->sweep, on_timer_closed);
    }
}

static void on_closed(uv_handle_t *poll) {
    orr_connection *connection = poll->data;
    orr_sockets *sockets = connection->sockets;
    net__uncount_connection(sockets->desc.policy, connection->peer.ip, connection->peer.quota);
    net__drop_input(&connection->input);
    close(connection->wire.descriptor);
    orr_destroy_tls_stream(connection->wire.tls);
    if (connection->owner) {
        sockets->desc.on_close(connection->owner);
    }
    net__stop_waiting(connection);
    stop_resuming(connection);
    LIST_REMOVE(connection, in_all);
    net__outbox_clear(&connection->outbox);
    if (connection->reply_file) {
        fclose(connection->reply_file);
    }
    free(connection);
    finish_if_empty(sockets);
}

void orr_close_sockets(orr_sockets *sockets) {
    sockets->is_closing = true;
    orr_connection *connection;
    LIST_FOREACH(connection, &sockets->all, in_all) {
        if (connection->state == NET_SOCKET_OPEN) {
            connection->close_code = ORR_CLOSE_GOING_AWAY;
        }
        orr_close_connection(connection);
    }
    finish_if_empty(sockets);
}

// Opening

static uint32_t or_default(uint32_t value, uint32_t fallback) {
    return value ? value : fallback;
}

orr_sockets *orr_create_sockets(uv_loop_t *loop, const orr_sockets_desc *desc) {
    orr_sockets *sockets = calloc(1, sizeof *sockets);
    if (!sockets || uv_async_init(loop, &sockets->evictions.wake, on_eviction) != 0) {
        free(sockets);
        return NULL;
    }
    orr_sockets_desc *own = &sockets->desc;
    *own = *desc;
    own->max_message_bytes = or_default(desc->max_message_bytes, ORR_MAX_CLIENT_MESSAGE_BYTES);
    own->hello_timeout_ms = or_default(desc->hello_timeout_ms, DEFAULT_HELLO_TIMEOUT_MS);
    own->stall_timeout_ms = or_default(desc->stall_timeout_ms, DEFAULT_STALL_TIMEOUT_MS);
    own->close_timeout_ms = or_default(desc->close_timeout_ms, DEFAULT_CLOSE_TIMEOUT_MS);
    sockets->loop = loop;
    sockets->ring = desc->avoids_io_uring ? NULL : net__open_ring();
    sockets->on_ready = on_ready;
    sockets->on_closed = on_closed;
    uv_idle_init(loop, &sockets->resume);
    uv_timer_init(loop, &sockets->sweep);
    sockets->resume.data = sockets;
    sockets->sweep.data = sockets;
    sockets->evictions.wake.data = sockets;
    sockets->evictions.cap = &desc->policy->half_read;
    TAILQ_INIT(&sockets->evictions.evicted);

    uint32_t shortest_ms = ORR_MIN(own->hello_timeout_ms, own->stall_timeout_ms);
    uint32_t period_ms = ORR_MIN(shortest_ms, own->close_timeout_ms) / SWEEPS_PER_TIMEOUT + 1;
    uv_timer_start(&sockets->sweep, on_sweep, period_ms, period_ms);
    return sockets;
}

// A socket works without any of these options, so a failure is not an error.
static void tune(int descriptor, const orr_sockets_desc *desc) {
    // The kernel drops a peer that acknowledges nothing for this long, after our own timeouts.
    uint64_t dead_after_ms = (uint64_t)desc->stall_timeout_ms + desc->close_timeout_ms +
                             (uint64_t)KEEPALIVE_IDLE_SECONDS * 1000;
    const struct {
        int level;
        int name;
        int value;
    } options[] = {
        {IPPROTO_TCP, TCP_NODELAY, 1},
        {IPPROTO_TCP, TCP_NOTSENT_LOWAT, KERNEL_UNSENT_LIMIT_BYTES},
        {SOL_SOCKET, SO_KEEPALIVE, 1},
        {IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS},
        {IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS},
        {IPPROTO_TCP, TCP_USER_TIMEOUT, (int)ORR_MIN(dead_after_ms, INT32_MAX)},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(options); i++) {
        setsockopt(descriptor, options[i].level, options[i].name, &options[i].value, sizeof(int));
    }
}

static void admit(orr_connection *connection) {
    const orr_sockets_desc *desc = &connection->sockets->desc;
    net__ip ip = net__socket_ip(connection->wire.descriptor, true);
    connection->peer = (net__peer){ip, net__count_connection(desc->policy, ip),
                                   net__is_trusted_proxy(desc->policy, ip)};
    orr_add_to_counter(&desc->traffic->accepted_count, 1);
    if (connection->peer.quota == NET_FAR_OVER_QUOTA) {
        orr_add_to_counter(&desc->traffic->crowded_count, 1);
        net__abort_connection(connection);
    }
}

void orr_adopt_socket(orr_sockets *sockets, int descriptor) {
    orr_connection *connection = sockets->is_closing ? NULL : calloc(1, sizeof *connection);
    if (!connection || uv_poll_init(sockets->loop, &connection->poll, descriptor) != 0) {
        free(connection);
        close(descriptor);
        return;
    }
    tune(descriptor, &sockets->desc);
    connection->wire = (net__wire){descriptor, .sent_bytes = &sockets->desc.traffic->sent_bytes};
    connection->sockets = sockets;
    connection->poll.data = connection;
    connection->input.half_read.evictions = &sockets->evictions;
    connection->input.deframer.direction = ORR_FROM_CLIENT;
    connection->input.deframer.max_message_bytes =
        ORR_MIN(sockets->desc.max_message_bytes,
                or_default(sockets->desc.policy->max_hello_bytes, UINT32_MAX));
    connection->close_code = ORR_CLOSE_NORMAL;
    connection->deadline_ms = uv_now(sockets->loop) + sockets->desc.hello_timeout_ms;
    LIST_INSERT_HEAD(&sockets->all, connection, in_all);
    admit(connection);
    net__update_polling(connection);
}
