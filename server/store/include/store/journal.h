// Where the worlds' journals are kept: a folder, or a cluster. A journal takes bytes at once, and
// says later that they are stored.
//
// Its chunks are stored in the order in which they were given. What fails is tried again until it
// works, and nothing after it is confirmed until then. One world's failure holds up no other,
// except that in a folder a retirement is stored before all that any journal is given later.
#pragma once

#include <protocol/records.h>
#include <store/folder.h>

typedef struct orr_store orr_store;
typedef struct orr_journal orr_journal;

typedef struct {
    const char *path; // of a folder; or the URLs of a cluster's NATS servers, between commas
    bool sync_always; // a folder confirms only what is synced; else it syncs once a second
    uint32_t kept_segment_count; // of each world

    // Runs on a thread of the store when trouble begins or has a new cause, and with NULL when it
    // ends.
    void (*on_trouble)(void *context, const orr_error *error);
    void *context;
    bool read_only; // it makes nothing, locks nothing, and opens no journal
} orr_store_desc;

// Makes the folder if need be, and locks it.
orr_store *orr_open_folder(const orr_store_desc *desc, orr_error *error);

// Close its journals first. Waits until all is stored, but not for long if something is failing.
bool orr_close_store(orr_store *store, orr_error *error);

// False, with the reason, while something has failed or has waited for more than a second.
bool orr_check_store(orr_store *store, orr_error *error);

// Writing

// Waits for nothing. In a cluster the world has been claimed, unless its name was never used.
// `on_change` runs on a thread of the store, and must not call the store. NULL when out of memory.
orr_journal *orr_open_journal(orr_store *store, const char *world, void (*on_change)(void *context),
                              void *context);

// Takes over the bytes, unless it is out of memory and returns false.
bool orr_append(orr_journal *journal, orr_journal_chunk chunk);

// Returns the position of the last chunk that was confirmed, or 0 before the first.
uint64_t orr_confirmed_position(const orr_journal *journal);

typedef enum {
    ORR_JOURNAL_HELD,     // a journal in a folder always is
    ORR_JOURNAL_IN_DOUBT, // another node may have taken the world
    ORR_JOURNAL_LOST,     // another node has taken it, so nothing more is stored
} orr_ownership;

orr_ownership orr_ownership_of(const orr_journal *journal);

// False, with the reason, from when this world's files fail until they work again. `on_change`
// tells of both.
bool orr_check_journal(orr_journal *journal, orr_error *error);

// Returns the emptied buffer of an earlier snapshot, whose memory is paged in, or else a new one.
orr_buffer orr_take_spare_buffer(orr_journal *journal);

// Closes the world for good, and frees its name. Its segments are put aside if they are to be kept,
// and else removed. Later chunks are dropped. Once that is stored, every position is confirmed,
// unless a folder had to give up on earlier chunks.
void orr_retire_journal(orr_journal *journal, bool keep);

typedef enum {
    ORR_WORLD_STOPPED,  // it is loaded again at the next start, or by another node
    ORR_WORLD_UNLOADED, // it is loaded again when someone joins
} orr_journal_ending;

// What was appended is still stored, but `on_change` is not called again.
void orr_close_journal(orr_journal *journal, orr_journal_ending ending);

// Adds to the world's notes of crashes, as far as a process that is dying can.
void orr_note_crash(orr_store *store, const char *world, orr_file_bytes note);

// Reading, which waits for I/O. Give bytes back with orr_unmap_file.

// Numbers rise, from 1 until the oldest are pruned. A world that is not there has none.
bool orr_list_journal(orr_store *store, const char *world, orr_segment_numbers *numbers,
                      orr_error *error);
bool orr_load_segment(orr_store *store, const char *world, uint64_t number, orr_file_bytes *bytes,
                      orr_error *error);
bool orr_load_crashes(orr_store *store, const char *world, orr_file_bytes *bytes, orr_error *error);

// Names a segment for messages.
orr_file_path orr_segment_name(const orr_store *store, const char *world, uint64_t number);

// Saves the present segments from pruning, and says where. A cluster leaves `aside` empty.
bool orr_set_journal_aside(orr_store *store, const char *world, orr_file_path *aside,
                           orr_error *error);
