// A summary of a replica's last frame. Windows gather from all over a replica, and each address
// that they touch is a miss of the cache, so all that they usually need of a slot lies in one word.
//
// Each track that changed gets an entry of one byte for each lane, which is its residual or one of
// the codes below. If it has blobs, or no lanes, one more follows, which is 1 if a blob has
// changed. Four entries make a plane, which has a word for each slot.
#pragma once

#include <replication/scope.h>

enum {
    REPL__LARGE = INT8_MIN, // the residual does not fit

    // The state of the component, which only a track's first entry gives.
    REPL__ABSENT,
    REPL__ADDED,
    REPL__REMOVED,

    REPL__LEAST_RESIDUAL,
};

#define REPL__PLANE_BYTES 4U

// Empty when zeroed.
struct orr_digest {
    uint64_t frame_number;
    orr_numbers first_bytes; // by track
    size_t plane_count;
    size_t plane_size; // in words
    orr_numbers words;
    bool has_words;
};

// Lays it out for the last frame, for windows that will read `wanted_count` slots in all. It gets
// words only if that repays a pass over the whole replica. False when out of memory.
bool repl__prepare_digest(orr_digest *digest, const orr_replica *replica, size_t wanted_count);

// For a digest without words: works out one slot's, and puts them `stride` words apart.
void repl__digest_slot(const orr_digest *digest, const orr_replica *replica, uint32_t slot,
                       uint32_t *words, size_t stride);

static inline uint32_t repl__entry_count(const orr_schema_component *component) {
    return component->lane_count + (component->blob_count > 0 || component->lane_count == 0);
}

static inline int32_t repl__digest_entry(uint32_t word, uint32_t byte) {
    return (int32_t)(word << (24 - byte % REPL__PLANE_BYTES * 8)) >> 24;
}

// Whether a track's first entry says that the slot had the component, and still has it.
static inline bool repl__is_kept(int32_t entry) {
    return (uint32_t)(entry - REPL__ABSENT) > REPL__REMOVED - REPL__ABSENT;
}

void repl__free_digest(orr_digest *digest);
