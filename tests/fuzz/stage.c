#include "stage.h"
#include "game.h"

#include <protocol/frame.h>
#include <support/errors.h>

#include <stdlib.h>
#include <string.h>

#define SECOND_NS 1000000000ULL
#define TICK_NS (SECOND_NS / 30 + 1)

enum {
    MAX_BACKLOG_BYTES = 4096,
    MAX_RUNS = 6, // enough to catch up, and an end to a `step` of a billion ticks
};

static void deliver(void *context, const orr_delivery *delivery) {
    (void)context;
    connection *link = delivery->owner;
    for (size_t i = 0; i < delivery->buffer_count; i++) {
        ORR_ASSERT(!link->closed && link->received_count < MAX_KEPT);
        link->received[link->received_count++] = orr_shared_retain(delivery->buffers[i]);
    }
    link->closed |= delivery->close;
}

static void forget_segment(stage *scene) {
    while (scene->chunk_count > 0) {
        orr_buffer_free(&scene->segment[--scene->chunk_count]);
    }
}

static bool append(void *context, orr_journal_chunk chunk) {
    stage *scene = context;
    if (chunk.begins_segment) {
        forget_segment(scene);
    }
    ORR_ASSERT(scene->chunk_count < MAX_KEPT);
    scene->segment[scene->chunk_count++] = chunk.bytes;
    scene->position = chunk.position;
    return true;
}

static orr_buffer take_spare(void *context) {
    (void)context;
    return (orr_buffer){0};
}

static void run(stage *scene, uint64_t elapsed_ns) {
    scene->now_ns += elapsed_ns;
    orr_run_host(scene->host, scene->now_ns);
    for (int i = 0; i < MAX_RUNS && !orr_is_all_confirmed(scene->host); i++) {
        orr_host_confirm(scene->host, scene->position, scene->now_ns);
        orr_run_host(scene->host, scene->now_ns);
    }
}

stage *open_stage(void) {
    stage *scene = calloc(1, sizeof *scene);
    orr_error error;
    orr_sim *sim = create_bazaar(&error);
    ORR_ASSERT(scene && sim && orr_start_sim(sim, &error));
    scene->live = orr_create_live(sim, &error);
    ORR_ASSERT(scene->live && orr_start_recording(scene->live, &error));
    orr_host_limits limits = {
        .grace_seconds = 2,
        .max_players = 5,
        .max_backlog_bytes = MAX_BACKLOG_BYTES,
        .max_edit_ops = 50,
        .commands_per_second = 20,
        .bytes_per_second = 8192,
        .query_budget = 300,
    };
    scene->host = orr_create_host(
        &(orr_host_desc){"main", scene->live, .limits = limits, .deliver = deliver});
    ORR_ASSERT(scene->host);
    orr_start_journal(scene->host, &(orr_host_journal){append, take_spare, scene, 60});
    run(scene, SECOND_NS);
    return scene;
}

void close_stage(stage *scene) {
    orr_destroy_host(scene->host);
    orr_destroy_live(scene->live);
    forget_segment(scene);
    for (size_t i = 0; i < scene->connection_count; i++) {
        for (size_t j = 0; j < scene->connections[i].received_count; j++) {
            orr_shared_release(scene->connections[i].received[j]);
        }
    }
    free(scene);
}

static void drop(stage *scene, connection *link) {
    if (link && link->peer) {
        orr_disconnect_peer(scene->host, link->peer, scene->now_ns);
        link->peer = NULL;
    }
}

// Any token is the admin's, and any `resume` is that of the same client's last connection. The key
// `spectator` stands for a token with that role.
static bool greet(stage *scene, connection **client, orr_request *request) {
    orr_hello hello;
    if (scene->connection_count == MAX_CONNECTIONS ||
        !orr_read_hello(request, &hello, &(orr_error){0})) {
        return false;
    }
    connection *link = &scene->connections[scene->connection_count++];
    link->admin = hello.token.text != NULL;
    link->secret_hash[0] = (uint8_t)scene->connection_count;
    if (hello.resume.text && *client) {
        memcpy(link->secret_hash, (*client)->secret_hash, ORR_IDENTITY_BYTES);
    }
    orr_arrival arrival = {.owner = link,
                           .hello = request,
                           .encoding = hello.encoding,
                           .admin = link->admin,
                           .spectator =
                               !link->admin && orr_is_true(orr_request_key(request, "spectator")),
                           .resuming = hello.resume.text != NULL,
                           .identified = hello.guest.size > 0};
    memcpy(arrival.secret_hash, link->secret_hash, ORR_IDENTITY_BYTES);
    if (arrival.identified) {
        memcpy(arrival.identity, hello.guest.text, ORR_MIN(hello.guest.size, ORR_IDENTITY_BYTES));
    }
    link->peer = orr_connect_peer(scene->host, &arrival, scene->now_ns);
    *client = link;
    return true;
}

// The daemon lets only a rising `seq` through.
static bool forward(stage *scene, connection *link, orr_request *request) {
    if (!link || !link->peer || (request->seq && request->seq <= link->last_seq)) {
        return false;
    }
    link->last_seq = request->seq ? request->seq : link->last_seq;
    orr_host_request(scene->host, link->peer, request, scene->now_ns);
    return true;
}

static void say(stage *scene, connection **client, orr_bytes message) {
    orr_error error;
    orr_request *request = orr_read_request(message.data, message.size, &error);
    if (!request) {
        drop(scene, *client);
    } else if (request->type == ORR_HELLO ? !greet(scene, client, request)
                                          : !forward(scene, *client, request)) {
        orr_destroy_request(request);
    }
}

static void set_stalled(connection *link, bool stalled) {
    if (link && link->peer) {
        link->stalled = stalled;
        orr_host_backlog(link->peer, stalled ? 1 << 30 : 0);
    }
}

void play_script(stage *scene, orr_bytes script) {
    piece step;
    for (int i = 0; i < MAX_STEPS && take_piece(&script, SCRIPT_HEAD_BYTES, &step); i++) {
        connection **client = &scene->clients[step.head.data[0] % STAGE_CLIENTS];
        if (step.body.size > 0) {
            say(scene, client, step.body);
        }
        uint8_t next = step.head.data[1];
        if (next == 't' || next == 'w') {
            run(scene, next == 't' ? TICK_NS : 3 * SECOND_NS);
        } else if (next == 'd') {
            drop(scene, *client);
        } else if (next == 's') {
            set_stalled(*client, *client && !(*client)->stalled);
        }
    }
}

void settle_stage(stage *scene) {
    for (size_t i = 0; i < scene->connection_count; i++) {
        set_stalled(&scene->connections[i], false);
    }
    run(scene, TICK_NS);
    run(scene, TICK_NS);
}

orr_buffer join_segment(const stage *scene) {
    orr_buffer file = {0};
    for (size_t i = 0; i < scene->chunk_count; i++) {
        orr_buffer_append(&file, scene->segment[i].data, scene->segment[i].size);
    }
    return file;
}

orr_buffer join_received(const connection *link) {
    orr_buffer pieces = {0};
    for (size_t i = 0; i < link->received_count; i++) {
        const orr_shared *frames = link->received[i];
        for (size_t at = 0; at < frames->size;) {
            uint32_t size = orr_frame_size(frames->data + at);
            at += ORR_FRAME_HEADER_BYTES + size;
            ORR_ASSERT(at <= frames->size);
            append_piece(&pieces, (piece){.body = {frames->data + at - size, size}});
        }
    }
    return pieces;
}
