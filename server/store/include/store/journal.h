// The journals of a data folder. They take bytes at once, and say later that those are stored.
//
// Everything is stored in the order in which it was given, across all journals. What fails is tried
// again until it works, and nothing after it is confirmed until then.
#pragma once

#include <protocol/records.h>
#include <store/folder.h>

typedef struct orr_store orr_store;
typedef struct orr_journal orr_journal;

typedef struct {
    const char *path;
    bool
        sync_always; // confirm only what is synced; otherwise what is written, and sync each second
    uint32_t kept_segment_count; // of each world

    // On a thread of the store, when trouble begins, and with NULL when it ends.
    void (*on_trouble)(void *context, const orr_error *error);
    void *context;
} orr_store_desc;

// Makes the folder if need be, and locks it.
orr_store *orr_open_store(const orr_store_desc *desc, orr_error *error);

// Close its journals first. Waits until all is synced, but does not try a failure again.
bool orr_close_store(orr_store *store, orr_error *error);

// False, with the reason, while something has failed or has waited for more than a second.
bool orr_check_store(orr_store *store, orr_error *error);

// Does no I/O. `on_confirmed` runs on a thread of the store, and must not call it. NULL when out of
// memory.
orr_journal *orr_open_journal(orr_store *store, const char *world,
                              void (*on_confirmed)(void *context), void *context);

// Takes over the bytes, unless it is out of memory and returns false.
bool orr_append(orr_journal *journal, orr_journal_chunk chunk);

// Of the last chunk that was confirmed; 0 before the first.
uint64_t orr_confirmed_position(const orr_journal *journal);

// The emptied buffer of an earlier snapshot, whose memory has been touched; or a new one.
orr_buffer orr_take_spare_buffer(orr_journal *journal);

// Closes the world for good, and frees its name. Its folder is renamed if it is to be kept, and
// else removed. Later chunks are dropped. Once that is synced, every position is confirmed.
void orr_retire_journal(orr_journal *journal, bool keep);

typedef enum {
    ORR_WORLD_STOPPED,  // it is loaded again at the next start
    ORR_WORLD_UNLOADED, // it is loaded again when someone joins
} orr_journal_ending;

// What was appended is still stored, but `on_confirmed` is not called again.
void orr_close_journal(orr_journal *journal, orr_journal_ending ending);
