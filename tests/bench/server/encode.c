// Simulating and encoding alone: the server's host, paced at 30 Hz, with one player and no socket.
// What the player is sent is kept, and decoded and checked once the time has been taken.
#include "../timing.h"
#include "entropy.h"

#include <games/games.h>
#include <host/host.h>
#include <protocol/decoder.h>
#include <protocol/frame.h>
#include <protocol/pack.h>

#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    RATE_HZ = 30,
    ENTROPY_TICKS = 10,
    SECOND_NS = 1000000000
};

typedef struct {
    orr_live *live;
    orr_host *host;
    orr_buffer sent;
} bench;

static void keep(void *context, const orr_delivery *delivery) {
    bench *run = context;
    for (size_t i = 0; i < delivery->buffer_count; i++) {
        orr_buffer_append(&run->sent, delivery->buffers[i]->data, delivery->buffers[i]->size);
    }
}

static void start(bench *run, const char *entities, const char *motion) {
    orr_error error;
    orr_param params[] = {{"entities", entities}, {"motion", motion}};
    orr_sim *sim =
        orr_create_sim(&(orr_sim_desc){&orr_swarm, .params = params, .param_count = 2}, &error);
    run->live = sim && orr_start_sim(sim, &error) ? orr_create_live(sim, &error) : NULL;
    orr_buffer hello = {0};
    orr_pack_map(&hello, 1);
    orr_put_text(&hello, "t", "hello");
    orr_request *request = run->live ? orr_read_request(hello.data, hello.size, &error) : NULL;
    if (!request) {
        errx(1, "%s", error.message);
    }
    orr_buffer_free(&hello);
    run->host = orr_create_host(&(orr_host_desc){"main", run->live, .limits.max_players = 1,
                                                 .deliver = keep, .context = run});
    orr_arrival arrival = {.hello = request, .encoding = ORR_PACKED};
    if (!run->host || !orr_connect_peer(run->host, &arrival, 0)) {
        errx(1, "out of memory");
    }
}

static void run_ticks(const bench *run, uint64_t count) {
    const orr_world *world = orr_sim_world(orr_live_sim(run->live));
    for (uint64_t last = orr_current_tick(world) + count; orr_current_tick(world) < last;) {
        uint64_t due_ns = orr_run_host(run->host, read_clock_ns(CLOCK_MONOTONIC));
        struct timespec due = {(time_t)(due_ns / SECOND_NS), (long)(due_ns % SECOND_NS)};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
}

static void run_tick(void *run) {
    run_ticks(run, 1);
}

static void decode(orr_decoder *decoder, const orr_buffer *frames) {
    for (size_t at = 0, size; at < frames->size; at += ORR_FRAME_HEADER_BYTES + size) {
        const uint8_t *bytes = frames->data + at + ORR_FRAME_HEADER_BYTES;
        orr_unpacked message;
        orr_error error;
        size = orr_frame_size(frames->data + at);
        if (!orr_unpack(bytes, size, SIZE_MAX, &message, &error) ||
            !orr_decode(decoder, bytes, size, &message.root, &error)) {
            errx(1, "%s", error.message);
        }
        orr_free_unpacked(&message);
    }
}

static void check(const bench *run) {
    orr_decoder *decoder = orr_create_decoder(&(orr_decoder_desc){0});
    decode(decoder, &run->sent);
    orr_world *world = orr_sim_world(orr_live_sim(run->live));
    orr_component position = orr_find_component(world, "Position");
    orr_entities entities = orr_matches(orr_create_query(world, "const Position"));
    for (uint32_t i = 0; i < entities.count; i++) {
        const float *exact = orr_get(world, entities.ids[i], position);
        float seen[2];
        if (!orr_replica_get(orr_decoded_replica(decoder), entities.ids[i], "Position", seen,
                             sizeof seen) ||
            fabsf(seen[0] - exact[0]) > 0.006F || fabsf(seen[1] - exact[1]) > 0.006F) {
            errx(1, "the replica differs from the world");
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 4) {
        errx(2, "usage: bench_encode ENTITIES MOTION SECONDS");
    }
    bench run = {0};
    uint64_t ticks = strtoul(argv[3], NULL, 10) * RATE_HZ;
    start(&run, argv[1], argv[2]);
    run_ticks(&run, RATE_HZ);

    // Touched now, so that keeping the bytes does not cost page faults that no server has.
    size_t warmup_bytes = run.sent.size;
    size_t room_bytes = ticks * warmup_bytes / RATE_HZ;
    uint8_t *room = orr_buffer_room(&run.sent, room_bytes);
    if (!room) {
        errx(1, "out of memory");
    }
    memset(room, 0, room_bytes);

    uint64_t wall_ns = read_clock_ns(CLOCK_MONOTONIC);
    uint64_t cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    run_ticks(&run, ticks);
    cpu_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_ns;
    wall_ns = read_clock_ns(CLOCK_MONOTONIC) - wall_ns;

    check(&run);
    size_t bytes = run.sent.size - warmup_bytes;
    double entropy =
        measure_entropy(orr_sim_world(orr_live_sim(run.live)), run_tick, &run, ENTROPY_TICKS);
    printf("{\"ticks\": %ju, \"cpu_s\": %f, \"wall_s\": %f, \"bytes\": %zu, \"entropy\": %f}\n",
           (uintmax_t)ticks, (double)cpu_ns / SECOND_NS, (double)wall_ns / SECOND_NS, bytes,
           entropy);
    return 0;
}
