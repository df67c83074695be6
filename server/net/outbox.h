// Writing to one socket: at once where the kernel takes it, else from a queue.
//
// Buffers hold the frames of <protocol/frame.h>, and get their transport's headers only on their
// way out, so all clients share the same buffers. Under TLS they stay shared too: a little at a
// time is sealed, once the kernel has taken what was sealed before.
#pragma once

#include "transport.h"

#include <net/sockets.h>
#include <protocol/tls.h>
#include <support/memory.h>

typedef struct {
    orr_shared *buffer;
    net__transport framing; // NET_TCP for bytes that go out verbatim
    bool is_pong;
} net__output;

// Where an outbox writes.
typedef struct {
    int descriptor;
    net__transport transport;
    orr_tls_stream *tls; // or NULL
    orr_counter *sent_bytes;
} net__wire;

// Empty when zeroed, and holds no memory while it is empty.
typedef struct {
    size_t queued_bytes; // as they go on the wire, but for the overhead of TLS to come
    ORR_ARRAY_OF(net__output) outputs;
    size_t first;         // the outputs before it are written
    size_t frame_offset;  // where, in the first output, the frame being written starts
    size_t written_bytes; // of that frame, as it goes on the wire
    size_t waiting_pong;  // the index of the last pong; it counts only if past `first`
    orr_buffer sealed;    // TLS records, which go before the outputs
} net__outbox;

// These functions are false if the socket is broken or memory ran out; the stream then has a gap.
bool net__outbox_send(net__outbox *outbox, const net__wire *wire, net__transport framing,
                      orr_shared *const *buffers, size_t count);
bool net__outbox_flush(net__outbox *outbox, const net__wire *wire);

// For a send that is made elsewhere, while the outbox is empty. The first copies the frames as they
// go on the wire, and returns their size, or 0 if they do not fit. The second takes the result of
// the send, which is a count or a negated errno, and queues what is left.
size_t net__stage_frames(uint8_t *room, size_t room_bytes, const net__wire *wire,
                         orr_shared *const *buffers, size_t count);
bool net__outbox_finish_send(net__outbox *outbox, const net__wire *wire, orr_shared *const *buffers,
                             size_t count, size_t size, ssize_t result);

// Queues a pong behind what is waiting, or puts it in the place of an earlier one.
bool net__outbox_queue_pong(net__outbox *outbox, orr_shared *pong);

// Queues records that TLS made of its own accord.
bool net__outbox_add_sealed(net__outbox *outbox, const orr_buffer *records);

void net__outbox_clear(net__outbox *outbox);
