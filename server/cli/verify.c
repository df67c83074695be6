// `orrery verify`. Across reloads, one game can vouch only for the ticks that it ran itself.
#include "source.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const saved_file *file;
    const orr_code *code;
    bool check_determinism;
    bool one_version;
    size_t hash_count;
    size_t checked_count; // of the eras
    uint64_t last_hash;
} verification;

static bool has_one_version(const orr_archive *archive) {
    for (size_t i = 1; i < archive->eras.count; i++) {
        if (strcmp(archive->eras.items[i].fingerprint, archive->eras.items[0].fingerprint) != 0) {
            return false;
        }
    }
    return true;
}

// A file of one version is tried with any, which shows whether a change has kept the behaviour.
static bool can_check(const verification *job, const orr_era *era) {
    return !job->code || job->one_version || orr_made_era(orr_code_game(job->code), era);
}

static bool verify_era(verification *job, const orr_era *era, orr_error *error) {
    orr_resimulation run = {.tick = era->last_tick,
                            .era = era,
                            .make_twin = job->check_determinism ? orr_create_fresh_sim : NULL};
    orr_sim *sim = cli__resimulate_file(job->file, job->code, &run, error);
    if (!sim) {
        return false;
    }
    job->last_hash = orr_hash(orr_sim_world(sim));
    job->hash_count += run.hash_count;
    job->checked_count++;
    orr_destroy_sim(sim);
    printf("ticks %" PRIu64 " to %" PRIu64 " match every recorded hash (%zu)", era->start.tick,
           era->last_tick, run.hash_count);
    if (run.adopted_count > 0) {
        printf(", apart from %zu that ran out of a budget and cannot be run again",
               run.adopted_count);
    }
    putchar('\n');
    return true;
}

static bool verify(verification *job, orr_error *error) {
    const orr_archive *archive = &job->file->archive;
    const orr_era *last = &archive->eras.items[archive->eras.count - 1];
    for (const orr_era *era = archive->eras.items; era <= last; era++) {
        if (!can_check(job, era)) {
            printf("ticks %" PRIu64 " to %" PRIu64 " are not checked: version %s ran them\n",
                   era->start.tick, era->last_tick, era->fingerprint);
        } else if (!verify_era(job, era, error)) {
            return false;
        }
    }
    if (job->checked_count == 0) {
        return ORR_FAIL(error, ORR_MISUSE,
                        "%.200s: the game was reloaded while it was recorded, and this version, "
                        "%s, ran none of it",
                        job->file->path, orr_code_game(job->code)->version);
    }
    if (archive->cut_short) {
        return ORR_FAIL(
            error, ORR_DAMAGED,
            "%.200s: the file is cut short at byte %zu; the %zu hashes before that match",
            job->file->path, job->file->bytes.size, job->hash_count);
    }
    if (job->checked_count < archive->eras.count) {
        puts("the game was reloaded: to check the rest, give --game the versions that ran it");
    }
    if (can_check(job, last)) {
        printf("tick %" PRIu64 " hash %016" PRIx64 "\n", archive->last_tick, job->last_hash);
    }
    return true;
}

exit_code cli__verify_command(const settings *values, orr_error *error) {
    saved_file file;
    if (!cli__open_saved_file(&file, values->operand, error)) {
        return FAILED;
    }
    orr_code *code;
    bool verified = cli__load_code_for(&file, values->game, values, &code, error) &&
                    verify(&(verification){&file, code, values->check_determinism,
                                           has_one_version(&file.archive)},
                           error);
    orr_release_code(code);
    cli__close_saved_file(&file);
    return verified ? FINE : FAILED;
}
