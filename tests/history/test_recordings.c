#include "support/compare.h"

#include <games/games.h>
#include <history/live.h>
#include <history/playback.h>
#include <history/resimulate.h>

enum {
    MOST_TICKS = 700
};

typedef struct {
    orr_buffer file;
    uint64_t hashes[MOST_TICKS + 1];
} recording;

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

// A player joins and steers, and an admin edits the world between two ticks.
static recording record(const char *entities, uint64_t ticks) {
    const msgpack_object steer = {MSGPACK_OBJECT_STR, .via.str = {5, "steer"}};
    orr_error error;
    orr_sim_desc desc = {&orr_swarm, {.seed = 3}, &(orr_param){"entities", entities}, 1};
    orr_sim *sim = orr_create_sim(&desc, &error);
    cr_assert(sim && orr_start_sim(sim, &error));
    orr_live *live = orr_create_live(sim, &error);
    cr_assert(live && orr_start_recording(live, &error));
    recording made = {.hashes[0] = orr_hash(orr_sim_world(sim))};
    for (int tick = 1; tick <= (int)ticks; tick++) {
        orr_live_begin_tick(live);
        apply(live, (orr_input){tick == 1 ? ORR_INPUT_JOIN : ORR_INPUT_COMMAND, 1, .name = &steer},
              packed_json("{'x': %d}", tick % 50));
        orr_live_finish_tick(live);
        cr_assert(orr_live_publish(live));
        if (tick == 2) {
            apply(live, (orr_input){ORR_INPUT_EDIT},
                  packed_json("[['define', 'Note', {'text': 'string'}], ['set', 1, 'Note', "
                              "{'text': 'hi'}]]"));
            cr_assert(orr_live_publish(live));
        }
        made.hashes[tick] = orr_hash(orr_sim_world(sim));
    }
    orr_stop_recording(live);
    made.file = orr_take_recorded(live);
    orr_destroy_live(live);
    return made;
}

static void assert_exact_and_shown(const recording *made, const orr_archive *archive,
                                   uint64_t tick) {
    orr_error error;
    orr_sim *sim = orr_resimulate(&(orr_resimulation){archive, &orr_swarm, .tick = tick}, &error);
    CHECK(sim, "%s", error.message);
    CHECK(orr_hash(orr_sim_world(sim)) == made->hashes[tick], "tick %d differs", (int)tick);
    orr_playback *playback = orr_create_playback(archive, tick, &error);
    CHECK(playback, "%s", error.message);
    assert_same_world((orr_replica *)orr_playback_scene(playback)->replica, orr_sim_world(sim),
                      ORR_PUBLIC);
    orr_destroy_playback(playback);
    orr_destroy_sim(sim);
}

Test(recordings, any_tick_is_found_again_exactly_and_as_it_was_seen) {
    recording made = record("30", MOST_TICKS);
    orr_archive archive;
    cr_assert(orr_open_archive(&archive, (orr_file_bytes){made.file.data, made.file.size},
                               &(orr_error){0}));
    cr_assert_eq(archive.keyframes.count, 3);
    const uint64_t ticks[] = {0, 1, 2, 3, 299, 300, 301, 650, MOST_TICKS};
    for (size_t i = 0; i < ORR_COUNT_OF(ticks); i++) {
        assert_exact_and_shown(&made, &archive, ticks[i]);
    }
    orr_close_archive(&archive);
    orr_buffer_free(&made.file);
}

Test(recordings, a_flipped_byte_anywhere_is_refused) {
    recording made = record("3", 5);
    for (size_t at = 0; at < made.file.size; at++) {
        orr_archive archive;
        made.file.data[at] ^= 0x10;
        CHECK(!orr_open_archive(&archive, (orr_file_bytes){made.file.data, made.file.size},
                                &(orr_error){0}),
              "byte %zu", at);
        made.file.data[at] ^= 0x10;
    }
    orr_buffer_free(&made.file);
}

Test(recordings, a_cut_anywhere_gives_an_intact_prefix_or_a_refusal) {
    recording made = record("3", 8);
    uint64_t longest = 0;
    for (size_t size = 0; size < made.file.size; size++) {
        orr_archive archive;
        orr_error error;
        if (!orr_open_archive(&archive, (orr_file_bytes){made.file.data, size}, &error)) {
            CHECK(longest == 0 && strstr(error.message, size ? "cut short" : "empty"), "%s",
                  error.message);
            continue;
        }
        CHECK(archive.cut_short, "a cut at byte %zu went unnoticed", size);
        if (archive.last_tick > longest) {
            assert_exact_and_shown(&made, &archive, longest);
            longest = archive.last_tick;
        }
        orr_close_archive(&archive);
    }
    cr_assert_eq(longest, 8);
    orr_buffer_free(&made.file);
}

static void meddle(orr_chunk *chunk) {
    if (orr_current_tick(chunk->world) == 40) {
        orr_spawn(chunk->world);
    }
}

static void declare_changed(orr_sim *sim) {
    orr_swarm.declare(sim);
    orr_add_system(orr_sim_world(sim), &(orr_system_desc){.name = "meddle", .run = meddle});
}

Test(recordings, a_changed_game_does_not_verify) {
    recording made = record("3", 90);
    orr_archive archive;
    orr_error error;
    cr_assert(orr_open_archive(&archive, (orr_file_bytes){made.file.data, made.file.size}, &error));
    orr_resimulation job = {&archive, &(orr_game){"swarm", "2", declare_changed},
                            .tick = ORR_LAST_TICK, .era = archive.eras.items};
    cr_assert_null(orr_resimulate(&job, &error));
    cr_assert(strstr(error.message, "tick 40 differs") && strstr(error.message, "at tick 39"), "%s",
              error.message);
    orr_close_archive(&archive);
    orr_buffer_free(&made.file);
}

Test(recordings, hostile_msgpack_under_a_good_checksum_is_refused) {
    uint8_t deep[10000];
    memset(deep, 0x91, sizeof deep);
    const orr_bytes payloads[] = {{(const uint8_t *)"\xdd\xff\x00\x00\x00", 5},
                                  {(const uint8_t *)"\xdf\xff\xff\xff\xff", 5},
                                  {deep, sizeof deep}};
    for (size_t i = 0; i < ORR_COUNT_OF(payloads); i++) {
        orr_buffer file = {0};
        orr_write_preamble(&file);
        size_t start = orr_begin_record(&file);
        orr_buffer_append(&file, payloads[i].data, payloads[i].size);
        orr_end_record(&file, start, (orr_record_key){ORR_RECORD_HEADER}, 0);
        orr_archive archive;
        orr_error error;
        cr_assert_not(orr_open_archive(&archive, (orr_file_bytes){file.data, file.size}, &error));
        cr_assert(strstr(error.message, i < 2 ? "claims more" : "nested"), "%s", error.message);
        orr_buffer_free(&file);
    }
}
