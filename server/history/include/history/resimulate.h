// The exact state at any tick of a file: a snapshot, and then the inputs after it.
#pragma once

#include <history/archive.h>

typedef struct {
    const orr_archive *archive;
    const orr_game *game; // may be NULL, if no tick has to be run
    orr_world_desc world; // the file's seed and rate replace these
    uint64_t tick;        // with the edits that were made while paused at it

    bool from_the_start; // not from the nearest snapshot
    size_t hash_count;   // set to how many recorded hashes were compared
} orr_resimulation;

// Fails where the state differs from a recorded hash.
orr_sim *orr_resimulate(orr_resimulation *job, orr_error *error);

// The first snapshot, with no game.
orr_sim *orr_first_snapshot(const orr_archive *archive, orr_error *error);
