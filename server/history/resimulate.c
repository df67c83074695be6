#include <history/inputs.h>
#include <history/resimulate.h>
#include <support/errors.h>

#include <inttypes.h>

typedef struct {
    orr_resimulation *job;
    orr_sim *sim;
    msgpack_zone *zone;
    orr_buffer result;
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

static orr_sim *restore(const orr_resimulation *job, size_t *offset, orr_error *error) {
    const orr_archive *archive = job->archive;
    orr_sim_desc desc = {job->game, job->world, archive->params.items, archive->params.count};
    orr_sim *sim = orr_create_sim(&desc, error);
    orr_buffer image = {0};
    if (sim && !(read_image(archive, offset, &image, error) &&
                 orr_restore_sim(sim, image.data, image.size, error))) {
        orr_destroy_sim(sim);
        sim = NULL;
    }
    orr_buffer_free(&image);
    return sim;
}

orr_sim *orr_first_snapshot(const orr_archive *archive, orr_error *error) {
    size_t offset = archive->snapshots.items[0].offset;
    return restore(&(orr_resimulation){archive}, &offset, error);
}

static bool run_record(rerun *run, orr_record_key key, const msgpack_object *inputs,
                       orr_error *error) {
    orr_world *world = orr_sim_world(run->sim);
    if (!run->job->game) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "tick %" PRIu64 " cannot be reached without the game %s", key.tick,
                        run->job->archive->game);
    }
    if (key.tick != orr_current_tick(world) + (key.ordinal == 0)) {
        return ORR_FAIL(error, ORR_DAMAGED, "tick %" PRIu64 " follows tick %" PRIu64, key.tick,
                        orr_current_tick(world));
    }
    if (key.ordinal == 0) {
        orr_begin_sim_tick(run->sim);
    }
    for (uint32_t i = 0; i < orr_item_count(inputs); i++) {
        orr_input input;
        orr_unpacked args;
        if (!orr_read_input(orr_get_item(inputs, i), &input, &args, error)) {
            return ORR_FAIL_IN(error, "tick %" PRIu64, key.tick);
        }
        // An input that was refused then is refused again.
        orr_apply_input(run->sim, &input, run->zone, &run->result, &(orr_error){0});
        orr_free_unpacked(&args);
    }
    if (key.ordinal == 0) {
        orr_finish_sim_tick(run->sim);
    }
    return true;
}

static bool compare_hash(rerun *run, uint64_t tick, const msgpack_object *hash, orr_error *error) {
    uint64_t recorded;
    if (!orr_as_unsigned(hash, &recorded)) {
        return true;
    }
    uint64_t actual = orr_hash(orr_sim_world(run->sim));
    if (actual != recorded) {
        return ORR_FAIL(error, ORR_DAMAGED,
                        "tick %" PRIu64 " differs from the recording (hash %016" PRIx64
                        ", recorded %016" PRIx64 "), which it matched at tick %" PRIu64
                        ": the game has changed, or is not deterministic",
                        tick, actual, recorded, run->matched_tick);
    }
    run->matched_tick = tick;
    run->job->hash_count++;
    return true;
}

static bool run_records(rerun *run, size_t offset, orr_error *error) {
    // A snapshot file opens under a changed game, whose hash may rightly differ.
    bool checked = run->job->from_the_start;
    orr_record record;
    for (; orr_archive_record(run->job->archive, offset, &record); offset = record.end) {
        orr_record_kind kind = record.key.kind;
        if (record.key.tick > run->job->tick) {
            break;
        }
        if (kind == ORR_RECORD_DELTA || kind == ORR_RECORD_KEYFRAME) {
            continue;
        }
        checked |= kind == ORR_RECORD_TICK;
        orr_unpacked payload;
        bool matched = orr_unpack_record(&record, &payload, error) &&
                       (kind != ORR_RECORD_TICK ||
                        run_record(run, record.key, orr_get_key(&payload.root, "inputs"), error)) &&
                       (!checked || compare_hash(run, record.key.tick,
                                                 orr_get_key(&payload.root, "hash"), error));
        orr_free_unpacked(&payload);
        if (!matched) {
            return false;
        }
    }
    return true;
}

orr_sim *orr_resimulate(orr_resimulation *job, orr_error *error) {
    const orr_landmarks *snapshots = &job->archive->snapshots;
    if (!orr_resolve_tick(job->archive, &job->tick, error)) {
        return NULL;
    }
    const orr_landmark *start =
        job->from_the_start ? snapshots->items : orr_landmark_before(snapshots, job->tick);
    size_t offset = start->offset;
    rerun run = {job, restore(job, &offset, error), msgpack_zone_new(1024), {0}, start->tick};
    if (run.sim && !((run.zone || ORR_FAIL_MEMORY(error)) && run_records(&run, offset, error))) {
        orr_destroy_sim(run.sim);
        run.sim = NULL;
    }
    msgpack_zone_free(run.zone);
    orr_buffer_free(&run.result);
    return run.sim;
}
