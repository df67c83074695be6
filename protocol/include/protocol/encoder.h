// Writes a replica as `snapshot` frames, and its last frame as `delta` frames.
#pragma once

#include <protocol/replicas.h>
#include <protocol/request.h>

enum {
    ORR_PART_BYTES = 256 << 10 // a message that has grown to this size ends, with `more`
};

// Scratch memory, kept between messages. NULL when out of memory.
typedef struct orr_encoder orr_encoder;
orr_encoder *orr_create_encoder(void);
void orr_destroy_encoder(orr_encoder *encoder);

typedef struct {
    uint64_t tick;
    orr_encoding encoding;

    // A NULL `sight.replica` leaves the shared state out. Then `sight.owned` can still be sent,
    // given `visible`, the replica that the client has by now.
    orr_sight sight;
    const orr_replica *visible;

    const orr_bytes *events; // each a packed `[name, args]`
    size_t event_count;
    bool more; // further parts follow, from another call
} orr_delta;

void orr_write_delta(orr_encoder *encoder, orr_buffer *out, const orr_delta *delta);

// Whether the last frame of `owned` changed anything.
bool orr_has_news(const orr_replica *owned);

typedef struct {
    orr_encoding encoding;
    orr_sight sight;
    bool lost;
    uint32_t next_seat; // where a `plain` one goes on
} orr_snapshot;

// Returns true once it has written the last part. A `plain` snapshot stops after `max_bytes`.
bool orr_write_snapshot(orr_encoder *encoder, orr_buffer *out, orr_snapshot *snapshot,
                        size_t max_bytes);

void orr_write_schema(orr_buffer *out, const orr_schema *schema);
