// Writing to one socket: at once where the kernel takes it, else from a queue.
//
// Buffers hold TCP frames and are shared between clients. For a WebSocket, each frame's length is
// swapped for a WebSocket header on its way out, so both kinds of client share the same buffers.
// Under TLS they stay shared too: a little at a time is sealed, once the kernel took the last.
#pragma once

#include <net/traffic.h>
#include <protocol/buffer.h>
#include <protocol/tls.h>
#include <support/memory.h>

typedef enum {
    ORR_PARCEL_VERBATIM,
    ORR_PARCEL_WEBSOCKET, // frames, each to become a WebSocket message
    ORR_PARCEL_PONG,      // verbatim, and replaced by a later pong while it waits
} orr_parcel_kind;

typedef struct {
    orr_shared *buffer;
    orr_parcel_kind kind;
} orr_parcel;

// Where an outbox writes.
typedef struct {
    int descriptor;
    orr_tls_stream *tls; // or NULL
    orr_tally *sent_bytes;
} orr_wire;

// Empty when zeroed, and holds no memory while it is empty.
typedef struct {
    size_t queued_bytes; // as they go on the wire, but for the overhead of TLS to come
    ORR_ARRAY_OF(orr_parcel) parcels;
    size_t first;         // the parcels before it are written
    size_t frame_offset;  // where, in the first parcel, the frame being written starts
    size_t written_bytes; // of that frame, as it goes on the wire
    size_t waiting_pong;  // the index of the last pong; it counts only if past `first`
    orr_buffer sealed;    // TLS records, which go before the parcels
} orr_outbox;

// Each is false if the socket is broken or memory ran out; the stream then has a gap.
bool orr_outbox_send(orr_outbox *outbox, const orr_wire *wire, orr_parcel_kind kind,
                     orr_shared *const *buffers, size_t count);
bool orr_outbox_flush(orr_outbox *outbox, const orr_wire *wire);

// Queues records that TLS made of its own accord.
bool orr_outbox_add_sealed(orr_outbox *outbox, const orr_buffer *records);

void orr_outbox_clear(orr_outbox *outbox);
