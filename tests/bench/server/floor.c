// The least that any server must do: one write per client per tick, at 30 Hz, and nothing else.
// Each write is a delta padded to the given size, so the reader works as it does for Orrery.
#include "websocket.h"

#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    RATE_HZ = 30,
    SECOND_NS = 1000000000
};

// {t: "delta", tick: and the mark of a 32-bit integer
static const char DELTA[] = "\x82\xa1t\xa5"
                            "delta\xa4tick\xce";
static const char UPGRADE[] = "HTTP/1.1 101 Switching Protocols\r\n\r\n";

static int listen_on_loopback(int backlog) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, backlog) ||
        getsockname(listener, (struct sockaddr *)&address, &size)) {
        err(1, "cannot listen");
    }
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

static int accept_client(int listener) {
    int client = accept(listener, NULL, NULL);
    if (setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
        write(client, UPGRADE, strlen(UPGRADE)) < 0) {
        err(1, "cannot accept");
    }
    return client;
}

// A frame of at most `size` bytes. Returns where its tick goes.
static uint8_t *write_delta(orr_buffer *frame, size_t size) {
    uint8_t *payload = calloc(size, 1);
    if (!payload) {
        errx(1, "out of memory");
    }
    memcpy(payload, DELTA, sizeof DELTA);
    size_t payload_size = size;
    do {
        orr_buffer_clear(frame);
        write_frame(frame, payload, --payload_size, false);
    } while (frame->size > size);
    free(payload);
    if (frame->failed) {
        errx(1, "out of memory");
    }
    return frame->data + frame->size - payload_size + strlen(DELTA);
}

static void sleep_until_due(const struct timespec *start, uint32_t tick) {
    int64_t due_ns = start->tv_nsec + (int64_t)tick * SECOND_NS / RATE_HZ;
    struct timespec due = {start->tv_sec + due_ns / SECOND_NS, due_ns % SECOND_NS};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

int main(int argc, char **argv) {
    size_t smallest = 2 + strlen(DELTA) + sizeof(uint32_t);
    if (argc != 3 || strtoul(argv[2], NULL, 10) < smallest) {
        errx(2, "usage: bench_floor CLIENTS BYTES, with BYTES at least %zu", smallest);
    }
    signal(SIGPIPE, SIG_IGN);
    size_t count = strtoul(argv[1], NULL, 10);
    int *clients = calloc(count, sizeof *clients);
    if (!clients) {
        errx(1, "out of memory");
    }
    int listener = listen_on_loopback((int)count);
    for (size_t i = 0; i < count; i++) {
        clients[i] = accept_client(listener);
    }

    orr_buffer frame = {0};
    uint8_t *tick_bytes = write_delta(&frame, strtoul(argv[2], NULL, 10));
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (uint32_t tick = 1;; tick++) {
        sleep_until_due(&start, tick);
        memcpy(tick_bytes, &(uint32_t){htonl(tick)}, sizeof tick);
        for (size_t i = 0; i < count; i++) {
            if (write(clients[i], frame.data, frame.size) < 0) {
                pause(); // the reader has finished, and the driver has yet to read our memory use
            }
        }
    }
}
