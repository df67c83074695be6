// One entry of the store's queue, and what it does to the disk. It is written, later synced, and
// then finished. The first two can be done again, as they are after any failure.
#pragma once

#include "backend.h"

#include <sys/queue.h>

typedef struct {
    uint64_t number;
    int descriptor; // -1 until its first entry is written
    uint64_t size;  // of all that has been queued for it
    uint64_t synced_round;
} store__segment;

typedef struct store__files store__files;

typedef struct store__entry {
    STAILQ_ENTRY(store__entry) link;
    store__files *journal;
    uint64_t queued_ns;
    bool written;

    orr_journal_chunk chunk;
    store__segment *segment; // NULL in the entries that retire and close a journal
    uint64_t offset;
    store__segment *superseded; // the segment that ends here
} store__entry;

// A journal in a folder.
struct store__files {
    orr_journal base;
    char *folder;
    store__segment *segment; // the one being appended to

    // These two are here, so that ending cannot run out of memory.
    store__entry retirement;
    store__entry last_entry;
};

// Nothing after such an entry may be written until it has been synced.
bool store__is_barrier(const store__entry *entry);

bool store__write_entry(store__entry *entry, orr_error *error);

// Entries that share a segment and a round share one fsync.
bool store__sync_entry(store__entry *entry, uint64_t round, orr_error *error);

// Prunes, which may fail with no harm.
void store__finish_entry(const store__entry *entry, uint32_t kept_segment_count);

// With its journal, if it is the last.
void store__free_entry(store__entry *entry);
