// A replica's last frame in brief. Windows gather from all over a replica, and each place that they
// touch is a miss of the cache, so all that they usually need of a seat lies in one word.
//
// Each track that has news gets a byte for each lane, or one if it has none. Four bytes make a
// plane, which has a word for each seat. A byte is its lane's residual, or one of the codes below.
#pragma once

#include "replica/pages.h"

enum {
    ORR_LARGE = INT8_MIN, // the residual does not fit
    ORR_ABSENT,           // these three are only in a track's first byte
    ORR_ADDED,
    ORR_REMOVED,
    ORR_LEAST_BRIEF,
};

enum {
    ORR_PLANE_BYTES = sizeof(uint32_t)
};

struct orr_digest {
    uint64_t frame_number;   // 0 once it is stale
    unsigned audience;       // it has the tracks of this orr_audience
    orr_numbers first_bytes; // by track
    size_t plane_count;
    size_t plane_size; // in words
    orr_numbers words;
    bool has_words;
    size_t wanted_count;  // of the seats whose words this frame's windows have asked for
    size_t wanted_before; // likewise, of the frame that last had any
};

// For a window that will read `seat_count` seats. It is laid out when first asked for in a frame,
// but has words only if windows want enough of them to repay a pass over the whole replica. NULL
// when out of memory.
const orr_digest *orr_digest_of(const orr_replica *replica, orr_audience audience,
                                size_t seat_count);

// Without words: works out one seat's, and puts them `stride` words apart.
void orr_digest_seat(const orr_replica *replica, uint32_t seat, uint32_t *words, size_t stride);

static inline int32_t orr_brief_in(uint32_t word, uint32_t byte) {
    return (int32_t)(word << (24 - byte % ORR_PLANE_BYTES * 8)) >> 24;
}

// Of a track's first byte: the seat had the component, and still has it.
static inline bool orr_is_kept(int32_t brief) {
    return (uint32_t)(brief - ORR_ABSENT) > ORR_REMOVED - ORR_ABSENT;
}

static inline void orr_expire_digest(const orr_replica *replica) {
    replica->digest->frame_number = 0;
}

void orr_free_digest(orr_digest *digest);
