#include "rig.h"
#include "tls_peer.h"

#include <protocol/frame.h>
#include <support/memory.h>

#include <errno.h>
#include <unistd.h>

test_rig rig;

// The linker sends every call of uv_now here. This clock keeps up with the loop's while `turn` is
// called often, but a stall counts as one millisecond, so a busy machine makes nothing time out.
uint64_t __real_uv_now(const uv_loop_t *loop);
uint64_t __wrap_uv_now(const uv_loop_t *loop) {
    (void)loop;
    return rig.now_ms;
}

static void *on_open(void *context, orr_connection *connection) {
    (void)context;
    if (rig.refuses_connections) {
        return NULL;
    }
    cr_assert_lt(rig.owner_count, ORR_COUNT_OF(rig.owners));
    rig.owners[rig.owner_count].connection = connection;
    return &rig.owners[rig.owner_count++];
}

static void on_message(void *context, const uint8_t *message, size_t size) {
    owner *self = context;
    size_t used = strlen(self->messages);
    snprintf(self->messages + used, sizeof self->messages - used, "%.*s,", (int)size, message);
    if (self->pauses_on_message) {
        orr_pause_reading(self->connection, true);
    }
}

static void on_fault(void *context, const orr_error *error) {
    owner *self = context;
    cr_assert_eq(self->fault, ORR_OK, "a second fault");
    self->fault = error->code;
    send_text(self->connection, orr_status_name(error->code));
    orr_close_connection(self->connection);
}

static void on_drained(void *context) {
    owner *self = context;
    self->drains++;
}

static void on_close(void *context) {
    owner *self = context;
    self->closes++;
}

static void on_http(void *context, const char *path, orr_http_reply *reply) {
    (void)context;
    if (strcmp(path, "/healthz") == 0) {
        reply->status = 200;
        orr_buffer_append(&reply->body, "ok\n", 3);
    }
}

static void on_accept(void *context, int descriptor) {
    (void)context;
    orr_adopt_socket(rig.sockets, descriptor);
}

void start_rig_with(orr_sockets_desc desc) {
    desc.on_open = on_open;
    desc.on_message = on_message;
    desc.on_fault = on_fault;
    desc.on_drained = on_drained;
    desc.on_close = on_close;
    desc.on_http = on_http;
    desc.traffic = &rig.traffic;
    orr_error error;
    if (!desc.policy) {
        rig.open_policy = orr_create_access(&(orr_access_desc){0}, &error);
        desc.policy = rig.open_policy;
    }
    cr_assert_eq(uv_loop_init(&rig.loop), 0);
    rig.sockets = orr_create_sockets(&rig.loop, &desc);
    rig.listener = orr_listen(&rig.loop, "127.0.0.1:0", on_accept, NULL, &error);
    cr_assert(rig.sockets && rig.listener);
}

void start_rig(void) {
    start_rig_with((orr_sockets_desc){.close_timeout_ms = 200});
}

void stop_rig(void) {
    orr_close_listener(rig.listener);
    if (rig.sockets) {
        orr_close_sockets(rig.sockets);
    }
    RUN_UNTIL(!uv_loop_alive(&rig.loop));
    // Criterion ignores a failed assertion in a teardown.
    ORR_ASSERT(uv_loop_close(&rig.loop) == 0);
    orr_destroy_access(rig.open_policy);
    rig.open_policy = NULL;
    for (size_t i = 0; i < rig.owner_count; i++) {
        ORR_ASSERT(rig.owners[i].closes == 1);
    }
}

void turn(void) {
    uint64_t before_ms = __real_uv_now(&rig.loop);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    rig.now_ms += __real_uv_now(&rig.loop) != before_ms;
}

int open_socket(void) {
    int descriptor = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert_eq(setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), 0);
    return descriptor;
}

void connect_socket(int descriptor) {
    long port = strtol(strchr(orr_listener_address(rig.listener), ':') + 1, NULL, 10);
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", (int)port, &address);
    cr_assert_eq(connect(descriptor, (struct sockaddr *)&address, sizeof address), 0);
}

int connect_peer(void) {
    int descriptor = open_socket();
    connect_socket(descriptor);
    return descriptor;
}

int greet_as_tcp(int descriptor) {
    const owner *next = &rig.owners[rig.owner_count];
    SAY(descriptor, "\0\0\0\2hi");
    RUN_UNTIL(next->messages[0]);
    return descriptor;
}

int greet_as_websocket(int descriptor) {
    const owner *next = &rig.owners[rig.owner_count];
    SAY(descriptor, UPGRADE_REQUEST);
    expect_upgrade(descriptor);
    SAY(descriptor, "\x82\x82" NO_MASK "hi");
    RUN_UNTIL(next->messages[0]);
    return descriptor;
}

int connect_tcp_peer(void) {
    return greet_as_tcp(connect_peer());
}

int connect_websocket_peer(void) {
    return greet_as_websocket(connect_peer());
}

void say(int descriptor, const void *bytes, size_t size) {
    if (is_tls_peer(descriptor)) {
        say_sealed(bytes, size);
    } else {
        say_plain(descriptor, bytes, size);
    }
}

void say_plain(int descriptor, const void *bytes, size_t size) {
    for (size_t done = 0; done < size; turn()) {
        ssize_t sent =
            send(descriptor, (const char *)bytes + done, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        ORR_ASSERT(sent > 0 || errno == EAGAIN);
        done += sent > 0 ? (size_t)sent : 0;
    }
}

void hear(int descriptor, void *bytes, size_t size) {
    if (is_tls_peer(descriptor)) {
        hear_sealed(bytes, size);
        return;
    }
    for (size_t done = 0; done < size; turn()) {
        ssize_t got = recv(descriptor, (char *)bytes + done, size - done, MSG_DONTWAIT);
        if (got == 0 || (got < 0 && errno != EAGAIN)) {
            cr_assert_fail("the stream ended after %zu of %zu bytes", done, size);
        }
        done += got > 0 ? (size_t)got : 0;
    }
}

void expect_to_hear(int descriptor, const void *bytes, size_t size) {
    char *heard = calloc(1, size + 1);
    ORR_ASSERT(heard);
    hear(descriptor, heard, size);
    cr_assert(memcmp(heard, bytes, size) == 0, "heard \"%.200s\"", heard);
    free(heard);
}

void expect_upgrade(int descriptor) {
    EXPECT_TO_HEAR(descriptor, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
                               "Connection: Upgrade\r\n"
                               "Sec-WebSocket-Accept: ICX+Yqv66kxgM0FcWaLWlFLwTAI=\r\n\r\n");
}

void expect_end(int descriptor) {
    ssize_t got;
    RUN_UNTIL((got = recv(descriptor, &(char){0}, 1, MSG_DONTWAIT)) >= 0 || errno != EAGAIN);
    cr_assert_eq(got, 0);
    close(descriptor);
}

static orr_shared *share_frame(orr_buffer *buffer) {
    orr_end_frame(buffer, 0);
    orr_shared *shared = orr_share(buffer);
    ORR_ASSERT(shared);
    orr_buffer_free(buffer);
    return shared;
}

orr_shared *make_frame(size_t size) {
    orr_buffer buffer = {0};
    orr_begin_frame(&buffer);
    uint8_t *content = orr_buffer_room(&buffer, size);
    for (size_t i = 0; i < size; i++) {
        content[i] = (uint8_t)(size + i + i / 251);
    }
    buffer.size += size;
    return share_frame(&buffer);
}

static size_t send_and_release(orr_connection *connection, orr_shared *frame) {
    size_t queued = orr_send(connection, &frame, 1);
    orr_shared_release(frame);
    return queued;
}

size_t send_text(orr_connection *connection, const char *text) {
    orr_buffer buffer = {0};
    orr_begin_frame(&buffer);
    orr_buffer_append(&buffer, text, strlen(text));
    return send_and_release(connection, share_frame(&buffer));
}

size_t overfill(orr_connection *connection) {
    size_t size = 8 << 20;
    cr_assert_gt(send_and_release(connection, make_frame(size)), 0);
    return size;
}
