// `orrery verify`.
#include "source.h"

#include <inttypes.h>

static bool verify(const saved_file *file, const char *game, orr_error *error) {
    const orr_archive *archive = &file->archive;
    orr_resimulation job = {.tick = ORR_LAST_TICK, .from_the_start = true};
    orr_sim *sim = resimulate_file(file, game, &job, error);
    if (!sim) {
        return false;
    }
    uint64_t hash = orr_hash(orr_sim_world(sim));
    orr_destroy_sim(sim);
    if (archive->cut_short) {
        return ORR_FAIL(
            error, ORR_DAMAGED,
            "%.200s: the file is cut short at byte %zu; the %zu hashes before that match",
            file->path, file->bytes.size, job.hash_count);
    }
    printf("ticks %" PRIu64 " to %" PRIu64 " match every recorded hash (%zu)\n",
           archive->first_tick, archive->last_tick, job.hash_count);
    printf("tick %" PRIu64 " hash %016" PRIx64 "\n", archive->last_tick, hash);
    return true;
}

exit_code verify_command(const settings *values, orr_error *error) {
    saved_file file;
    if (!open_saved_file(&file, values->operand, error)) {
        return FAILED;
    }
    bool verified = verify(&file, values->game, error);
    close_saved_file(&file);
    return verified ? FINE : FAILED;
}
