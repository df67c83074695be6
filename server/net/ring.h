// Many sends in one system call, through io_uring.
#pragma once

#include <net/sockets.h>

#include <stddef.h>

typedef struct net__ring net__ring;

// NULL where io_uring is not allowed, as in most containers, and before Linux 5.18.
net__ring *net__open_ring(void);
void net__close_ring(net__ring *ring);

typedef struct {
    int descriptor;
    const uint8_t *bytes;
    size_t size;
    int result; // How many bytes the kernel took, or a negated errno.
} net__ring_send;

// Makes at most ORR_MAX_WRITES sends, none of which waits. False if the ring has failed and must be
// closed; a send that it did not make has taken 0 bytes.
bool net__send_through_ring(net__ring *ring, net__ring_send *sends, size_t count);
