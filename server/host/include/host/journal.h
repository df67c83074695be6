// A host with a journal. It gives chunks to store, and is told how far those have been confirmed.
// Its output waits for that, and after a second with no confirmation the world stalls.
#pragma once

#include <history/archive.h>
#include <host/host.h>

typedef struct {
    // Takes over the bytes; or, out of memory, returns false. Positions start at 1.
    bool (*append)(void *context, orr_journal_chunk chunk);
    orr_buffer (*take_spare)(void *context); // for a snapshot to be written into
    void *context;
    double snapshot_seconds; // of the world's own time
} orr_host_journal;

// Before its first run, which begins a segment.
void orr_start_journal(orr_host *host, const orr_host_journal *desc);

// Follow it with orr_run_host.
void orr_host_confirm(orr_host *host, uint64_t position, uint64_t now_ns);
bool orr_is_all_confirmed(const orr_host *host);

// Unless the segment is new. A world that is loaded from that has no tick to run again.
void orr_take_last_snapshot(orr_host *host);

// For a host that has been stopped: it goes on with no journal, and what was not confirmed is never
// sent. Follow it with orr_run_host.
void orr_abandon_journal(orr_host *host);

// A request, by its session; or an input or a callback, as suspects.c has them.
typedef struct {
    uint8_t secret_hash[ORR_IDENTITY_BYTES];
    uint64_t seq;
} orr_suspect;

// The recovery of a world whose newest segment has this number, by this game.
orr_suspect orr_recovery_suspect(const orr_game *game, uint64_t segment_number);

// What game code is carrying out, or else all the requests of the tick that is running. Safe
// in a signal handler on the host's thread.
orr_list orr_host_suspects(const orr_host *host);

// The same, from another thread, for a host that is stuck in a run. It appends them to `out`.
void orr_copy_suspects(orr_host *host, orr_buffer *out);

// For a new host whose sim is at the end of this segment. `culprits` are the suspects of earlier
// crashes, which it will reject.
bool orr_recover_sessions(orr_host *host, const orr_archive *segment, orr_list culprits,
                          orr_error *error);

// After that: false if going on would only crash the process in the same tick once more.
bool orr_check_crashes(const orr_host *host, orr_list culprits, orr_error *error);
