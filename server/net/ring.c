#include "ring.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>

struct net__ring {
    struct io_uring queues;
};

net__ring *net__open_ring(void) {
    net__ring *ring = malloc(sizeof *ring);
    if (ring && io_uring_queue_init(ORR_MAX_WRITES, &ring->queues, IORING_SETUP_SUBMIT_ALL) != 0) {
        free(ring);
        return NULL;
    }
    return ring;
}

void net__close_ring(net__ring *ring) {
    if (ring) {
        io_uring_queue_exit(&ring->queues);
        free(ring);
    }
}

static unsigned take_results(net__ring *ring, net__ring_send *sends) {
    unsigned count = 0;
    for (struct io_uring_cqe *done; io_uring_peek_cqe(&ring->queues, &done) == 0; count++) {
        sends[done->user_data].result = done->res;
        io_uring_cqe_seen(&ring->queues, done);
    }
    return count;
}

// With MSG_DONTWAIT the kernel finishes each send as it takes it, so none is ever left in flight.
bool net__send_through_ring(net__ring *ring, net__ring_send *sends, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct io_uring_sqe *entry = io_uring_get_sqe(&ring->queues);
        io_uring_prep_send(entry, sends[i].descriptor, sends[i].bytes, sends[i].size,
                           MSG_NOSIGNAL | MSG_DONTWAIT);
        entry->user_data = i;
        sends[i].result = 0;
    }
    for (unsigned left = (unsigned)count; left > 0;) {
        int status = io_uring_submit_and_wait(&ring->queues, left);
        left -= take_results(ring, sends);
        if (status < 0 && status != -EINTR) {
            return false;
        }
    }
    return true;
}
