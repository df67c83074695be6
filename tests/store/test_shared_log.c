// A node with enough busy worlds to keep a shared log, and a second node that reads and takes them.
#include "disk.h"
#include "rig.h"

#include <store/files.h>

#include <criterion/criterion.h>

#include <stdio.h>
#include <stdlib.h>

TestSuite(shared_log, .init = make_disk, .fini = remove_disk, .timeout = 300);

enum {
    WORLD_COUNT = 12,
    KEPT_COUNT = 2,
    MORE_THAN_A_LOG_KEEPS = 540,
};

typedef struct {
    char name[8];
    rig *node;
    orr_journal *journal;
    orr_buffer segment; // all that the newest has been given. A chunk's position is its end in here
    uint64_t start;     // plus this, the position at which the segment starts
} world;

typedef struct {
    nats_server server;
    rig nodes[2];
    world worlds[WORLD_COUNT];
    unsigned seed;
} scene;

static void give(scene *test, world *one, size_t size, bool begins_segment) {
    if (begins_segment) {
        one->start += one->segment.size;
        orr_buffer_clear(&one->segment);
    }
    orr_journal_chunk chunk = {{0}, one->start + one->segment.size + size, begins_segment};
    for (size_t i = 0; i < size; i++) {
        orr_buffer_append(&chunk.bytes, &(uint8_t){(uint8_t)rand_r(&test->seed)}, 1);
    }
    orr_buffer_append(&one->segment, chunk.bytes.data, size);
    cr_assert(orr_append(one->journal, chunk));
}

static void await_world(const world *one) {
    while (orr_confirmed_position(one->journal) < one->start + one->segment.size) {
        cr_assert_neq(orr_ownership_of(one->journal), ORR_JOURNAL_LOST);
        sem_wait(&one->node->changed);
    }
}

static void await_loss(const world *one) {
    while (orr_ownership_of(one->journal) != ORR_JOURNAL_LOST) {
        sem_wait(&one->node->changed);
    }
}

static void tick_worlds(scene *test, size_t first) {
    for (size_t i = first; i < WORLD_COUNT; i++) {
        give(test, &test->worlds[i], 20, false);
    }
    for (size_t i = first; i < WORLD_COUNT; i++) {
        await_world(&test->worlds[i]);
    }
}

static orr_world_location find(scene *test, const world *one) {
    orr_error error;
    orr_world_location found;
    cr_assert(orr_find_world(test->nodes[1].cluster, one->name, &found, &error), "%s",
              error.message);
    return found;
}

// Goes on until the first world has had chunks confirmed without a message of its own.
static void tick_until_shared(scene *test) {
    uint64_t revision;
    do {
        revision = find(test, &test->worlds[0]).revision;
        for (int i = 0; i < 6; i++) {
            tick_worlds(test, 0);
        }
    } while (find(test, &test->worlds[0]).revision != revision);
}

// Returns the size of the newest segment, which must be a start of what the world was given.
static size_t read_world(scene *test, const world *one) {
    orr_store *store = test->nodes[1].store;
    orr_error error;
    orr_segment_numbers numbers = {0};
    orr_file_bytes bytes;
    cr_assert(orr_list_journal(store, one->name, &numbers, &error), "%s", error.message);
    cr_assert(orr_load_segment(store, one->name, numbers.items[numbers.count - 1], &bytes, &error),
              "%s", error.message);
    cr_assert_leq(bytes.size, one->segment.size);
    cr_assert(memcmp(bytes.data, one->segment.data, bytes.size) == 0);
    ORR_FREE_ARRAY(NULL, &numbers);
    orr_unmap_file(bytes);
    return bytes.size;
}

// As if the first node's lease had expired. That node may get a message in first.
static void take(scene *test, const world *one) {
    orr_error error;
    for (orr_world_location found = find(test, one);
         !orr_claim_world(test->nodes[1].cluster, one->name, &found, &error);
         found = find(test, one)) {
        cr_assert_eq(error.code, ORR_REPLACED, "%s", error.message);
    }
    orr_give_up_claim(test->nodes[1].cluster, one->name, ORR_WORLD_UNLOADED);
}

static void open_scene(scene *test) {
    *test = (scene){start_nats(), .seed = 1};
    open_cluster_rig(&test->nodes[0], test->server.url, KEPT_COUNT);
    open_cluster_rig(&test->nodes[1], test->server.url, KEPT_COUNT);
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        world *one = &test->worlds[i];
        snprintf(one->name, sizeof one->name, "w%zu", i);
        one->node = &test->nodes[0];
        open_world(one->node, one->name);
        one->journal = one->node->journal;
        one->node->journal = NULL;
        give(test, one, 100, true);
    }
    tick_until_shared(test);
}

static void close_scene(scene *test) {
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        orr_close_journal(test->worlds[i].journal, ORR_WORLD_STOPPED);
        orr_buffer_free(&test->worlds[i].segment);
    }
    close_rig(&test->nodes[0]);
    close_rig(&test->nodes[1]);
    stop_nats(test->server);
}

Test(shared_log, what_it_confirms_can_be_read_while_the_world_runs) {
    scene test;
    open_scene(&test);
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        cr_assert_eq(read_world(&test, &test.worlds[i]), test.worlds[i].segment.size);
    }
    close_scene(&test);
}

Test(shared_log, a_world_is_taken_whole_and_its_old_owner_confirms_no_more_of_it) {
    scene test;
    open_scene(&test);
    world *taken = &test.worlds[0];
    size_t size = taken->segment.size;
    take(&test, taken);
    give(&test, taken, 20, false);
    tick_worlds(&test, 1);
    cr_assert_eq(orr_confirmed_position(taken->journal), size);
    await_loss(taken);
    cr_assert_eq(orr_confirmed_position(taken->journal), size);
    cr_assert_eq(read_world(&test, taken), size);
    for (size_t i = 1; i < WORLD_COUNT; i++) {
        cr_assert_eq(read_world(&test, &test.worlds[i]), test.worlds[i].segment.size);
    }
    close_scene(&test);
}

Test(shared_log, a_world_that_goes_quiet_keeps_its_end_while_the_log_moves_on) {
    scene test;
    open_scene(&test);
    for (int i = 0; i < MORE_THAN_A_LOG_KEEPS; i++) {
        tick_worlds(&test, 1);
    }
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        take(&test, &test.worlds[i]);
        cr_assert_eq(read_world(&test, &test.worlds[i]), test.worlds[i].segment.size);
    }
    close_scene(&test);
}

// Chunks of any size, and now and then a segment, whose first chunk alone is waited for.
static void give_at_random(scene *test, int count) {
    for (int i = 0; i < count; i++) {
        world *one = &test->worlds[rand_r(&test->seed) % WORLD_COUNT];
        size_t size = 1 + (size_t)rand_r(&test->seed) % ((size_t)1 << rand_r(&test->seed) % 14);
        bool begins_segment = rand_r(&test->seed) % 64 == 0;
        give(test, one, size, begins_segment);
        if (begins_segment || rand_r(&test->seed) % 32 == 0) {
            await_world(one);
        }
    }
}

Test(shared_log, worlds_that_are_taken_with_chunks_in_flight_have_all_that_was_ever_confirmed) {
    scene test;
    open_scene(&test);
    give_at_random(&test, 2000);
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        for (size_t each = 0; each < WORLD_COUNT; each++) {
            give(&test, &test.worlds[each], 20, false);
        }
        take(&test, &test.worlds[i]);
    }
    for (size_t i = 0; i < WORLD_COUNT; i++) {
        world *one = &test.worlds[i];
        give(&test, one, 20, false);
        await_loss(one);
        cr_assert_geq(one->start + read_world(&test, one), orr_confirmed_position(one->journal));
    }
    close_scene(&test);
}
