#include "runner.h"

#include <history/resimulate.h>
#include <support/errors.h>

#include <inttypes.h>
#include <string.h>

typedef struct {
    orr_resimulation *job;
    const orr_era *era;
    history__runner runner;
    size_t offset; // of the next record
    orr_buffer result;
    bool compares; // not until a tick has run: a snapshot opens under a changed game
    uint64_t matched_tick;
} rerun;

// Leaves `offset` after the snapshot.
static bool read_image(const orr_archive *archive, size_t *offset, orr_buffer *image,
                       orr_error *error) {
    orr_record record;
    for (bool more = true; more && orr_archive_record(archive, *offset, &record);) {
        orr_unpacked part;
        if (!orr_unpack_record(&record, &part, error)) {
            return false;
        }
        const msgpack_object *bytes = orr_get_key(&part.root, "image");
        if (orr_is(bytes, MSGPACK_OBJECT_BIN)) {
            orr_buffer_append(image, bytes->via.bin.ptr, bytes->via.bin.size);
        }
        more = orr_is_true(orr_get_key(&part.root, "more"));
        orr_free_unpacked(&part);
        *offset = record.end;
    }
    return !image->failed || ORR_FAIL_MEMORY(error);
}

bool orr_made_era(const orr_game *game, const orr_era *era) {
    return strcmp(game->version ? game->version : "", era->fingerprint) == 0;
}

static orr_sim *restore(const orr_resimulation *job, const orr_era *era, size_t *offset,
                        orr_error *error) {
    orr_sim_desc desc = {job->game, job->world, era->params, era->param_count, era->param_count};
    orr_load_desc how = {.changed_game = job->game && !orr_made_era(job->game, era),
                         .lossy = job->lossy};
    orr_sim *sim = orr_create_sim(&desc, error);
    orr_buffer image = {0};
    if (sim && !(read_image(job->archive, offset, &image, error) &&
                 orr_restore_sim(sim, image.data, image.size, &how, error))) {
        orr_destroy_sim(sim);
        sim = NULL;
    }
    orr_buffer_free(&image);
    return sim;
}

orr_sim *orr_first_snapshot(const orr_archive *archive, orr_error *error) {
    size_t offset = archive->snapshots.items[0].offset;
    return restore(&(orr_resimulation){archive}, archive->eras.items, &offset, error);
}

static bool adopt_snapshot(rerun *run, uint64_t tick, orr_error *error) {
    history__use_sim(&run->runner, NULL);
    history__use_sim(&run->runner, restore(run->job, run->era, &run->offset, error));
    run->matched_tick = tick;
    return run->runner.sim != NULL;
}

static bool check_can_run(const rerun *run, orr_record_key key, orr_error *error) {
    uint64_t tick = orr_current_tick(orr_sim_world(run->runner.sim));
    if (!run->job->game) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "tick %" PRIu64
                        " cannot be reached without the game %s: give its path with --game",
                        key.tick, run->job->archive->game);
    }
    return key.tick == tick + (key.ordinal == 0) ||
           ORR_FAIL(error, ORR_DAMAGED, "tick %" PRIu64 " follows tick %" PRIu64, key.tick, tick);
}

static bool run_inputs(rerun *run, orr_record_key key, const msgpack_object *inputs,
                       orr_error *error) {
    if (key.ordinal == 0) {
        run->job->changed_tick_count += !orr_made_era(run->job->game, run->era);
        history__begin_tick(&run->runner);
    }
    for (uint32_t i = 0; i < orr_item_count(inputs); i++) {
        orr_input input;
        orr_unpacked args;
        if (!orr_read_input(orr_get_item(inputs, i), &input, &args, error)) {
            return ORR_FAIL_IN(error, "tick %" PRIu64, key.tick);
        }
        // An input that was refused then is refused again.
        history__apply(&run->runner, &input, &run->result, &(orr_error){0});
        orr_free_unpacked(&args);
    }
    if (key.ordinal == 0 && !history__finish_tick(&run->runner)) {
        return ORR_FAIL(error, ORR_MISUSE,
                        "tick %" PRIu64
                        " ran out of a budget here, and did not when it was recorded",
                        key.tick);
    }
    if (run->runner.difference.code != ORR_OK) {
        *error = run->runner.difference;
        return false;
    }
    return true;
}

static bool compare_hash(rerun *run, uint64_t tick, const msgpack_object *hash, orr_error *error) {
    uint64_t recorded;
    if (!run->compares || !orr_as_unsigned(hash, &recorded)) {
        return true;
    }
    uint64_t actual = orr_hash(orr_sim_world(run->runner.sim));
    if (actual != recorded) {
        bool changed = run->job->game && !orr_made_era(run->job->game, run->era);
        return ORR_FAIL(error, ORR_DAMAGED,
                        "tick %" PRIu64 " differs from the recording (hash %016" PRIx64
                        ", recorded %016" PRIx64 "), which it matched at tick %" PRIu64 ": %s",
                        tick, actual, recorded, run->matched_tick,
                        changed ? "the game has changed since"
                                : "the game is not deterministic (try --check-determinism)");
    }
    run->matched_tick = tick;
    run->job->hash_count++;
    return true;
}

// A reload ends the era, and so the run.
static bool follow_record(rerun *run, orr_record_key key, const msgpack_object *payload,
                          orr_error *error) {
    if (key.kind == ORR_RECORD_HEADER && orr_is_text(orr_get_key(payload, "cause"), "reload")) {
        run->offset = run->job->archive->file.size;
    } else if (key.kind == ORR_RECORD_HEADER) {
        run->job->adopted_count++;
        return adopt_snapshot(run, key.tick, error);
    } else if (key.kind == ORR_RECORD_TICK && !orr_is_true(orr_get_key(payload, "adopted"))) {
        run->compares = true;
        if (!check_can_run(run, key, error) ||
            !run_inputs(run, key, orr_get_key(payload, "inputs"), error)) {
            return false;
        }
    }
    return compare_hash(run, key.tick, orr_get_key(payload, "hash"), error);
}

static bool follow_records(rerun *run, orr_error *error) {
    orr_record record;
    bool matched = true;
    while (matched && orr_archive_record(run->job->archive, run->offset, &record) &&
           record.key.tick <= run->job->tick) {
        run->offset = record.end;
        if (record.key.kind != ORR_RECORD_DELTA && record.key.kind != ORR_RECORD_KEYFRAME) {
            orr_unpacked payload;
            matched = orr_unpack_record(&record, &payload, error) &&
                      follow_record(run, record.key, &payload.root, error);
            orr_free_unpacked(&payload);
        }
    }
    return matched;
}

orr_sim *orr_resimulate(orr_resimulation *job, orr_error *error) {
    if (!orr_resolve_tick(job->archive, &job->tick, error)) {
        return NULL;
    }
    const orr_landmark *start =
        job->era ? &job->era->start : orr_landmark_before(&job->archive->snapshots, job->tick);
    rerun run = {.job = job,
                 .era = orr_era_of(job->archive, start),
                 .runner.make_twin = job->make_twin,
                 .offset = start->offset,
                 .compares = job->era != NULL};
    bool reached = adopt_snapshot(&run, start->tick, error) && follow_records(&run, error);
    orr_sim *sim = reached ? history__take_sim(&run.runner) : NULL;
    history__free_runner(&run.runner);
    orr_buffer_free(&run.result);
    return sim;
}
