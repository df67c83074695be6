#include "runner.h"

#include <history/resimulate.h>
#include <support/errors.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>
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
    orr_load_desc how = job->load;
    how.changed_game = job->game && !orr_made_era(job->game, era);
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

static bool has_fields(const orr_world *world, const msgpack_object_kv *component) {
    char name[ORR_MAX_NAME_BYTES + 1];
    orr_string text = orr_as_string(&component->key);
    snprintf(name, sizeof name, "%.*s", ORR_QUOTED(text));
    const orr_component_info *info = orr_describe(world, orr_find_component(world, name));
    const msgpack_object *fields = orr_get_key(&component->val, "fields");
    bool same = info && info->type->field_count == orr_item_count(fields);
    for (uint32_t i = 0; same && i < info->type->field_count; i++) {
        const msgpack_object *field = orr_get_item(fields, i);
        same = orr_is_text(orr_get_item(field, 0), info->type->fields[i].name) &&
               orr_is_text(orr_get_item(field, 1), info->type->fields[i].type);
    }
    return same;
}

// Whether a component of the era's schema is gone, or has other fields.
static bool is_reshaped(const rerun *run) {
    orr_record record;
    orr_unpacked header;
    if (!orr_archive_record(run->job->archive, run->era->header_offset, &record) ||
        !orr_unpack_record(&record, &header, &(orr_error){0})) {
        return false;
    }
    const msgpack_object *components =
        orr_get_key(orr_get_key(&header.root, "schema"), "components");
    bool same = true;
    for (uint32_t i = 0; same && i < orr_key_count(components); i++) {
        same = has_fields(orr_sim_world(run->runner.sim), &components->via.map.ptr[i]);
    }
    orr_free_unpacked(&header);
    return !same;
}

// Returns whether to go on.
ORR_PRINTF(4, 5)
static bool differ(const rerun *run, uint64_t tick, orr_error *error, const char *format, ...) {
    orr_resimulation *job = run->job;
    if (job->difference.code == ORR_OK) {
        orr_error how;
        va_list arguments;
        va_start(arguments, format);
        orr_set_error_list(&how, ORR_DAMAGED, format, arguments);
        va_end(arguments);
        orr_set_error(&job->difference, ORR_DAMAGED,
                      "tick %" PRIu64
                      " differs from the recording (%s), which it matched at tick %" PRIu64 ": %s",
                      tick, how.message, run->matched_tick,
                      job->game && !orr_made_era(job->game, run->era)
                          ? "the game has changed since"
                          : "the game is not deterministic (try --check-determinism)");
    }
    *error = job->difference;
    return job->accepts_differences;
}

static bool adopt_snapshot(rerun *run, uint64_t tick, orr_error *error) {
    history__use_sim(&run->runner, NULL);
    history__use_sim(&run->runner, restore(run->job, run->era, &run->offset, error));
    run->matched_tick = tick;
    run->job->reshaped = run->runner.sim && !run->job->era && is_reshaped(run);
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

static bool run_input(rerun *run, uint64_t tick, const msgpack_object *recorded, bool was_refused,
                      orr_error *error) {
    orr_input input;
    orr_unpacked args;
    if (!orr_read_input(recorded, &input, &args, error)) {
        return ORR_FAIL_IN(error, "tick %" PRIu64, tick);
    }
    input.outdated = run->job->reshaped;
    orr_error refusal;
    // What was refused for its fields might pass, now that those are forgiven.
    bool applied = !(was_refused && input.outdated) &&
                   history__apply(&run->runner, &input, &run->result, &refusal);
    orr_free_unpacked(&args);
    if (applied != was_refused) {
        return true;
    }
    return applied ? differ(run, tick, error, "an input that was refused now applies")
                   : differ(run, tick, error, "an input is now refused: %.120s", refusal.message);
}

static bool run_inputs(rerun *run, orr_record_key key, const msgpack_object *payload,
                       orr_error *error) {
    const msgpack_object *inputs = orr_get_key(payload, "inputs");
    const msgpack_object *refused = orr_get_key(payload, "refused");
    if (key.ordinal == 0) {
        run->job->changed_tick_count += !orr_made_era(run->job->game, run->era);
        history__begin_tick(&run->runner);
    }
    for (uint32_t i = 0, refusal_count = 0; i < orr_item_count(inputs); i++) {
        uint64_t index;
        bool was_refused =
            orr_as_unsigned(orr_get_item(refused, refusal_count), &index) && index == i;
        refusal_count += was_refused;
        if (!run_input(run, key.tick, orr_get_item(inputs, i), was_refused, error)) {
            return false;
        }
    }
    if (key.ordinal == 0 && !history__finish_tick(&run->runner) &&
        !differ(run, key.tick, error, "it ran out of a budget here")) {
        return false;
    }
    if (run->runner.difference.code != ORR_OK) {
        *error = run->runner.difference;
        return false;
    }
    return true;
}

static bool compare_state(rerun *run, uint64_t tick, const msgpack_object *payload,
                          orr_error *error) {
    orr_world *world = orr_sim_world(run->runner.sim);
    uint64_t recorded;
    if (run->compares && !run->job->reshaped &&
        orr_as_unsigned(orr_get_key(payload, "hash"), &recorded)) {
        uint64_t actual = orr_hash(world);
        if (actual != recorded) {
            return differ(run, tick, error, "hash %016" PRIx64 ", recorded %016" PRIx64, actual,
                          recorded);
        }
        run->matched_tick = tick;
        run->job->hash_count++;
    }
    uint32_t count = orr_count_world(world).entities;
    return !orr_as_unsigned(orr_get_key(payload, "entities"), &recorded) || count == recorded ||
           differ(run, tick, error, "%u entities, recorded %" PRIu64, count, recorded);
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
        if (!check_can_run(run, key, error) || !run_inputs(run, key, payload, error)) {
            return false;
        }
    }
    return compare_state(run, key.tick, payload, error);
}

static bool follow_records(rerun *run, orr_error *error) {
    orr_record record;
    bool matched = true;
    while (matched && orr_archive_record(run->job->archive, run->offset, &record) &&
           record.key.tick <= run->job->tick) {
        run->offset = record.end;
        if (record.key.kind != ORR_RECORD_DELTA && record.key.kind != ORR_RECORD_KEYFRAME &&
            record.key.kind != ORR_RECORD_COMMIT) {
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
