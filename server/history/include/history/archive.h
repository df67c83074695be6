// A snapshot file, a recording or a journal's segment, checked and indexed.
#pragma once

#include <protocol/records.h>
#include <protocol/unpack.h>
#include <sim/sim.h>
#include <support/memory.h>

// As a tick to go to: the file's last.
#define ORR_LAST_TICK UINT64_MAX

typedef struct {
    uint64_t tick;
    size_t offset;
} orr_landmark;

typedef ORR_ARRAY_OF(orr_landmark) orr_landmarks;

// A part of a file that one load of the game's code made, with no tick missing.
typedef struct {
    size_t header_offset;
    orr_landmark start; // its first snapshot
    uint64_t last_tick;
    const char *fingerprint;
    const orr_param *params; // all that the game declared
    size_t param_count;
    const orr_param *given; // those that were set; all, if the file does not say
    size_t given_count;
    uint32_t max_entities; // 0 if the file does not say
} orr_era;

typedef struct {
    orr_file_bytes file; // borrowed, and shortened to its whole records
    orr_buffer header_bytes;
    orr_unpacked header;
    const char *game;
    double rate_hz;
    ORR_ARRAY_OF(orr_era) eras; // one, and another for each reload or repair

    bool recording; // it may have ticks: a journal counts as one, but has no deltas
    bool journal;
    bool cut_short; // or still being written
    uint64_t first_tick;
    uint64_t last_tick;
    size_t record_count; // of those that were read to open it
    orr_landmarks snapshots;
    orr_landmarks keyframes;
} orr_archive;

// Refuses any damage. A recording that is cut short opens, if it has a whole snapshot. A journal
// ends with its last commit.
bool orr_open_archive(orr_archive *archive, orr_file_bytes file, orr_error *error);
void orr_close_archive(orr_archive *archive);

// The same; but of a recording that has its index it reads only that, and finds any damage when a
// record is used.
bool orr_open_by_index(orr_archive *archive, orr_file_bytes file, orr_error *error);

// Goes on with the same file, now longer. After a failure it still has what was intact.
bool orr_extend_archive(orr_archive *archive, orr_file_bytes file, orr_error *error);

// Only the first record: the game, the rate and the first era. Close it as any other.
bool orr_open_header(orr_archive *archive, orr_file_bytes file, orr_error *error);

// Where a journal's last commit ends, or 0. A crash may have torn what follows it. Damage that has
// an intact record after it is no such tear, and is refused.
bool orr_find_last_commit(orr_file_bytes file, size_t *end, orr_error *error);

// Turns ORR_LAST_TICK into that tick, and refuses one that the file does not have.
bool orr_resolve_tick(const orr_archive *archive, uint64_t *tick, orr_error *error);

// The next that the file has, after one that is not its last.
uint64_t orr_tick_after(const orr_archive *archive, uint64_t tick);

// The last at or before the tick; NULL if there is none.
const orr_landmark *orr_landmark_before(const orr_landmarks *landmarks, uint64_t tick);

const orr_era *orr_era_of(const orr_archive *archive, const orr_landmark *snapshot);

// Whether a later header is the start of an era.
bool orr_begins_era(const msgpack_object *header);

// False at the end of the file. Only for an archive of which every record has been checked.
bool orr_archive_record(const orr_archive *archive, size_t offset, orr_record *record);

// The record at `*offset`, which moves past it, unless it is of a later tick or the file ends. If
// this returns false, `error->code` tells whether it has met damage.
bool orr_next_record(const orr_archive *archive, size_t *offset, uint64_t tick, orr_record *record,
                     orr_error *error);

// Checks its payload first. Nothing needs freeing after a failure.
bool orr_unpack_record(const orr_record *record, orr_unpacked *unpacked, orr_error *error);
