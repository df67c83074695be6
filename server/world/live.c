// A live world: a runner, whose inputs and frames go to a recording and to a journal.
#include <support/errors.h>
#include <world/journal.h>
#include <world/recorder.h>

#include <stdlib.h>

// How much the checksums may read for each tick, on average. They go further for a tick that a
// client is told has happened, since a rerun must never change such a tick unnoticed.
enum {
    CHECKSUM_BYTES_PER_TICK = 512 << 10,
    CHECKSUM_BYTES_PER_ACKED_TICK = 4 << 20,
};

enum {
    RECORDING,
    JOURNAL,
    FILE_COUNT,
};

struct orr_live {
    orr_runner runner;
    bool in_tick;
    bool has_ticked;
    orr_map kept_seats; // the clients who stay at the first tick

    orr_checksums *checksums;
    size_t checksum_bytes;    // how much the last update of the checksums read
    uint32_t unchecked_count; // how many tick records were written since that update
    bool has_new_acks;        // a command, a join or an edit was applied since that update

    orr_recorder recorders[FILE_COUNT];
    bool is_open[FILE_COUNT]; // the file's inputs still lead to the world as it is
};

orr_live *orr_create_unwatched_live(orr_sim *sim, orr_error *error) {
    orr_live *live = calloc(1, sizeof *live);
    if (!live) {
        orr_destroy_sim(sim);
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    orr_set_runner_sim(&live->runner, sim, error);
    live->checksums = orr_create_checksums(orr_sim_world(sim));
    if (!live->checksums) {
        orr_destroy_live(live);
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    return live;
}

static bool start_publishing(orr_live *live, orr_error *error) {
    orr_publisher *publisher = &live->runner.publisher;
    return publisher->sim || orr_attach_publisher(publisher, live->runner.sim, error);
}

orr_live *orr_create_live(orr_sim *sim, orr_error *error) {
    orr_live *live = orr_create_unwatched_live(sim, error);
    if (live && !start_publishing(live, error)) {
        orr_destroy_live(live);
        return NULL;
    }
    return live;
}

void orr_destroy_live(orr_live *live) {
    if (!live) {
        return;
    }
    orr_free_recorder(&live->recorders[RECORDING]);
    orr_free_recorder(&live->recorders[JOURNAL]);
    orr_destroy_checksums(live->checksums);
    orr_map_free(NULL, &live->kept_seats);
    orr_free_runner(&live->runner);
    free(live);
}

orr_sim *orr_live_sim(const orr_live *live) {
    return live->runner.sim;
}

orr_mirror *orr_live_mirror(const orr_live *live) {
    return live->runner.publisher.mirror;
}

orr_scene *orr_live_scene(orr_live *live) {
    return &live->runner.publisher.scene;
}

bool orr_replace_sim(orr_live *live, orr_sim *next, orr_error *error) {
    ORR_ASSERT(!live->in_tick);
    uint64_t last_hash = live->is_open[RECORDING] ? orr_hash(orr_sim_world(live->runner.sim)) : 0;
    orr_checksums *checksums = orr_create_checksums(orr_sim_world(next));
    if (!(checksums || ORR_FAIL_MEMORY(error)) || !orr_set_runner_sim(&live->runner, next, error)) {
        orr_destroy_checksums(checksums);
        return false;
    }
    orr_destroy_checksums(live->checksums);
    live->checksums = live->recorders[RECORDING].checksums = checksums;
    if (live->is_open[RECORDING]) {
        orr_record_reload(&live->recorders[RECORDING], &live->runner.publisher, last_hash);
    }
    live->is_open[JOURNAL] = false;
    return true;
}

void orr_check_determinism(orr_live *live, orr_sim_factory create_sim) {
    live->runner.create_fresh_sim = create_sim;
}

bool orr_take_difference(orr_live *live, orr_error *difference) {
    if (live->runner.difference.code == ORR_OK) {
        return false;
    }
    *difference = live->runner.difference;
    live->runner.difference.code = ORR_OK;
    return true;
}

// The checksums are updated as often as their cost allows.
static bool checksums_are_due(orr_live *live) {
    uint64_t share = live->has_new_acks ? CHECKSUM_BYTES_PER_ACKED_TICK : CHECKSUM_BYTES_PER_TICK;
    if (++live->unchecked_count * share < live->checksum_bytes) {
        return false;
    }
    live->unchecked_count = 0;
    live->has_new_acks = false;
    return true;
}

// Ends a tick, or an edit between two, in each open file.
static void record_outcome(orr_live *live, bool repeatable) {
    bool is_recorded = live->is_open[RECORDING] || live->is_open[JOURNAL];
    bool due = repeatable && is_recorded && checksums_are_due(live);
    bool updated = due && orr_update_checksums(live->checksums, &live->checksum_bytes);
    orr_surroundings surroundings = orr_take_read_surroundings(live->runner.sim);
    for (int i = 0; i < FILE_COUNT; i++) {
        orr_recorder *recorder = &live->recorders[i];
        if (!live->is_open[i]) {
            continue;
        }
        ORR_ASSERT(recorder->sim == live->runner.sim && recorder->checksums == live->checksums);
        recorder->surroundings = surroundings;
        recorder->file.out.failed |= due && !updated;
        if (repeatable) {
            orr_record_tick(recorder, live->in_tick, updated);
        } else {
            orr_record_discontinuity(recorder, live->runner.publisher.schema, live->in_tick);
        }
    }
}

static void record_input(orr_live *live, orr_input input, bool applied) {
    if (input.kind == ORR_INPUT_JOIN && orr_join_type(live->runner.sim)->field_count == 0) {
        input.args = NULL; // the game never saw them
    }
    for (int i = 0; i < FILE_COUNT; i++) {
        if (live->is_open[i]) {
            orr_record_input(&live->recorders[i], &input, applied);
        }
    }
    live->has_new_acks |= applied && (input.kind == ORR_INPUT_COMMAND ||
                                      input.kind == ORR_INPUT_JOIN || input.kind == ORR_INPUT_EDIT);
}

bool orr_live_apply(orr_live *live, const orr_input *input, orr_buffer *result, orr_error *error) {
    orr_input_outcome outcome = orr_runner_apply(&live->runner, input, result, error);
    if (outcome == ORR_INPUT_DISCARDED) {
        return false;
    }
    record_input(live, *input, outcome == ORR_INPUT_APPLIED);
    if (!live->in_tick) {
        record_outcome(live, orr_take_repeatable(&live->runner));
    }
    return outcome == ORR_INPUT_APPLIED;
}

bool orr_keep_seat(orr_live *live, uint32_t client) {
    return orr_map_put(NULL, &live->kept_seats, client, true);
}

void orr_live_begin_tick(orr_live *live) {
    ORR_ASSERT(!live->in_tick);
    orr_runner_begin_tick(&live->runner);
    live->in_tick = true;
    uint32_t client = 0;
    while (!live->has_ticked && (client = orr_next_present_client(live->runner.sim, client)) != 0) {
        if (!orr_map_get(&live->kept_seats, client)) {
            orr_live_apply(live, &(orr_input){ORR_INPUT_LEAVE, client}, &(orr_buffer){0},
                           &(orr_error){0});
        }
    }
    live->has_ticked = true;
}

void orr_live_finish_tick(orr_live *live) {
    ORR_ASSERT(live->in_tick);
    record_outcome(live, orr_runner_finish_tick(&live->runner));
    live->in_tick = false;
}

bool orr_live_publish(orr_live *live) {
    if (!orr_update_scene(&live->runner.publisher)) {
        return false;
    }
    if (live->is_open[RECORDING]) {
        orr_record_frame(&live->recorders[RECORDING], &live->runner.publisher);
    }
    return true;
}

bool orr_write_snapshot_file(orr_live *live, orr_buffer *out, orr_error *error) {
    orr_recorder recorder = {"snapshot", live->runner.sim, .file.out = *out};
    orr_record_header(&recorder);
    orr_record_snapshot(&recorder);
    orr_record_end(&recorder);
    *out = orr_take_written(&recorder.file);
    orr_free_recorder(&recorder);
    return !out->failed || ORR_FAIL(error, ORR_NO_MEMORY, "out of memory for the snapshot");
}

bool orr_start_recording(orr_live *live, orr_error *error) {
    if (!start_publishing(live, error)) {
        return false;
    }
    live->is_open[RECORDING] =
        orr_begin_recording(&live->recorders[RECORDING], &live->runner.publisher, live->checksums);
    return live->is_open[RECORDING] || ORR_FAIL_MEMORY(error);
}

bool orr_is_recording(const orr_live *live) {
    return live->is_open[RECORDING];
}

void orr_stop_recording(orr_live *live) {
    if (live->is_open[RECORDING]) {
        orr_record_end(&live->recorders[RECORDING]);
        live->is_open[RECORDING] = false;
    }
}

orr_buffer orr_take_recorded(orr_live *live) {
    orr_buffer taken = orr_take_written(&live->recorders[RECORDING].file);
    live->is_open[RECORDING] &= !taken.failed;
    return taken;
}

bool orr_has_open_segment(const orr_live *live) {
    return live->is_open[JOURNAL];
}

bool orr_has_uncommitted(const orr_live *live) {
    const orr_buffer *out = &live->recorders[JOURNAL].file.out;
    return out->size > 0 || out->failed;
}

uint64_t orr_segment_bytes(const orr_live *live) {
    return live->recorders[JOURNAL].file.out_offset;
}

orr_buffer orr_commit_journal(orr_live *live, const orr_notes *notes) {
    orr_record_commit(&live->recorders[JOURNAL], &notes->values, notes->count);
    orr_buffer taken = orr_take_written(&live->recorders[JOURNAL].file);
    live->is_open[JOURNAL] = !taken.failed;
    return taken;
}

orr_buffer orr_begin_segment(orr_live *live, orr_buffer spare, const orr_notes *notes) {
    orr_recorder *recorder = &live->recorders[JOURNAL];
    orr_free_recorder(recorder);
    *recorder = (orr_recorder){"journal", live->runner.sim, live->checksums, .file.out = spare};
    orr_record_header(recorder);
    orr_record_snapshot(recorder);
    orr_buffer_free(&recorder->scratch);
    return orr_commit_journal(live, notes);
}
