// The container of snapshot files, recordings and journals: a magic number and a version, then
// records.
//
//     u32  size of the payload        u64  tick
//     u32  kind                       u32  ordinal, among the changes of that tick
//     u64  XXH3 of the payload, seeded with the record's offset
//     u32  XXH32 of the 28 bytes above, so that a damaged size is not taken for a cut file
//
// All little-endian. The payload, one msgpack value, follows.
#pragma once

#include <orrery/error.h>
#include <protocol/buffer.h>

enum {
    ORR_FORMAT_VERSION = 1,
    ORR_PREAMBLE_BYTES = 12,
    ORR_RECORD_HEADER_BYTES = 32,
};

typedef enum {
    ORR_RECORD_HEADER = 1, // the game, its parameters and its schema
    ORR_RECORD_SNAPSHOT,   // a part of the exact state
    ORR_RECORD_KEYFRAME,   // what a spectator who joined here would be sent
    ORR_RECORD_TICK,       // inputs, and at intervals the hash after them
    ORR_RECORD_DELTA,      // what a spectator was sent
    ORR_RECORD_END,        // the file was closed in good order
    ORR_RECORD_COMMIT,     // in a journal: news of the sessions; all before it now counts
} orr_record_kind;

typedef struct {
    orr_record_kind kind;
    uint64_t tick;
    uint32_t ordinal;
} orr_record_key;

void orr_write_preamble(orr_buffer *out);

// Write the payload between the two. `out_offset` is where the buffer begins in the file.
size_t orr_begin_record(orr_buffer *out);
void orr_end_record(orr_buffer *out, size_t start, orr_record_key key, uint64_t out_offset);

typedef struct {
    const uint8_t *data;
    size_t size;
} orr_file_bytes;

typedef struct {
    orr_record_key key;
    size_t offset;
    size_t end; // where the next one starts
    const uint8_t *payload;
    size_t payload_size;
    uint64_t checksum;
} orr_record;

typedef enum {
    ORR_RECORD_WHOLE,
    ORR_RECORD_CUT,
    ORR_RECORD_DAMAGED,
} orr_record_state;

bool orr_has_magic(orr_file_bytes file); // as much of it as the file is long
bool orr_check_preamble(orr_file_bytes file, orr_error *error);

// Checks the record's header, but not yet its payload.
orr_record_state orr_record_at(orr_file_bytes file, size_t offset, orr_record *record);
bool orr_payload_is_intact(const orr_record *record);

// The first whole and intact record that starts at or after this offset. False if there is none.
bool orr_find_intact_record(orr_file_bytes file, size_t offset, orr_record *record);

// Records on their way to a journal.
typedef struct {
    orr_buffer bytes;
    uint64_t position; // the sender's own count, which rises
    bool begins_segment;
    bool has_snapshot; // once it is synced, the oldest segments may go
    bool must_sync;    // before it is confirmed
} orr_journal_chunk;
