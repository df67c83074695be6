#include "past.h"

#include <world/journal.h>

static void apply(orr_live *live, orr_input input, orr_buffer args) {
    orr_unpacked unpacked;
    orr_buffer result = {0};
    orr_error error;
    cr_assert(orr_unpack(args.data, args.size, SIZE_MAX, &unpacked, &error));
    input.args = &unpacked.root;
    cr_assert(orr_live_apply(live, &input, &result, &error), "%s", error.message);
    orr_free_unpacked(&unpacked);
    orr_buffer_free(&args);
    orr_buffer_free(&result);
}

static void commit(orr_live *live, past *made) {
    orr_buffer chunk = orr_commit_journal(live, &(orr_notes){0});
    orr_buffer_append(&made->segment, chunk.data, chunk.size);
    orr_buffer_free(&chunk);
}

past live_through(const char *entities, uint64_t ticks) {
    const msgpack_object steer = {MSGPACK_OBJECT_STR, .via.str = {5, "steer"}};
    orr_error error;
    orr_sim_desc desc = {&orr_swarm, {.seed = 3}, &(orr_param){"entities", entities}, 1};
    orr_sim *sim = orr_create_sim(&desc, &error);
    cr_assert(sim && orr_start_sim(sim, &error));
    orr_offer_surroundings(sim, &(orr_surroundings){"fork", .is_isolated = true}); // for the header
    orr_live *live = orr_create_live(sim, &error);
    cr_assert(live && orr_start_recording(live, &error));
    past made = {0};
    made.segment = orr_begin_segment(live, (orr_buffer){0}, &(orr_notes){0});
    made.hashes[0] = orr_hash(orr_sim_world(sim));
    for (int tick = 1; tick <= (int)ticks; tick++) {
        orr_live_begin_tick(live);
        apply(live, (orr_input){tick == 1 ? ORR_INPUT_JOIN : ORR_INPUT_COMMAND, 1, .name = &steer},
              packed_json("{'x': %d}", tick % 50));
        orr_live_finish_tick(live);
        cr_assert(orr_live_publish(live));
        if (tick == EDITED_TICK) {
            made.unedited_hash = orr_hash(orr_sim_world(sim));
            apply(live, (orr_input){ORR_INPUT_EDIT},
                  packed_json("[['define', 'Note', {'text': 'string'}], ['set', 1, 'Note', "
                              "{'text': 'hi'}]]"));
            cr_assert(orr_live_publish(live));
        }
        commit(live, &made);
        made.hashes[tick] = orr_hash(orr_sim_world(sim));
    }
    orr_stop_recording(live);
    made.recording = orr_take_recorded(live);
    orr_destroy_live(live);
    return made;
}

void free_past(past *made) {
    orr_buffer_free(&made->recording);
    orr_buffer_free(&made->segment);
}

// A file that ends between a tick and the edit after it has the tick as it was then.
bool is_exact(const past *made, orr_timeline *timeline, uint64_t tick) {
    orr_error error;
    const orr_archive *archive = orr_archive_at(timeline, &tick, &error);
    orr_sim *sim =
        archive ? orr_rerun(&(orr_rerun_job){archive, &orr_swarm, .tick = tick}, &error) : NULL;
    if (!sim) {
        return false;
    }
    uint64_t hash = orr_hash(orr_sim_world(sim));
    bool ends_here = archive->last_tick == tick || orr_tick_after(archive, tick) > tick + 1;
    CHECK(hash == made->hashes[tick] ||
              (tick == EDITED_TICK && ends_here && hash == made->unedited_hash),
          "tick %d differs", (int)tick);
    orr_destroy_sim(sim);
    return true;
}

void assert_true_view(const past *made, orr_playback *playback) {
    orr_replica *replica = (orr_replica *)orr_playback_scene(playback)->replica;
    uint64_t tick = orr_replica_tick(replica);
    orr_archive whole;
    orr_error error;
    CHECK(orr_open_by_index(&whole, bytes_of(&made->recording), &error), "%s", error.message);
    // If the edit is yet to be shown, the records from there on are left out.
    orr_record record;
    size_t offset = ORR_PREAMBLE_BYTES;
    while (tick == EDITED_TICK && !orr_replica_has(replica, ORR_WORLD_ENTITY, "Note") &&
           orr_next_record(&whole, &offset, tick, &record, &error)) {
        whole.file.size = record.key.ordinal > 0 ? record.offset : whole.file.size;
    }
    orr_sim *sim = orr_rerun(&(orr_rerun_job){&whole, &orr_swarm, .tick = tick}, &error);
    CHECK(sim, "%s", error.message);
    assert_same_world(replica, orr_sim_world(sim), ORR_PUBLIC);
    orr_destroy_sim(sim);
    orr_close_archive(&whole);
}

bool is_shown(const past *made, orr_timeline *timeline, uint64_t tick) {
    orr_playback *playback =
        orr_create_playback(&(orr_playback_desc){timeline, tick, &orr_swarm}, &(orr_error){0});
    if (!playback) {
        return false;
    }
    assert_true_view(made, playback);
    bool current = orr_replica_tick(orr_playback_scene(playback)->replica) == tick;
    orr_destroy_playback(playback);
    return current;
}
