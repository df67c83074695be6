#include "busy_world.h"
#include "fixture.h"

#include <support/storage.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

WORLD_SUITE(snapshots);

static image saved;

static void start_over(void) {
    tear_down();
    world = orr_create_world(&(orr_world_desc){.seed = 99, .rate_hz = 7});
}

// Saves the world, and leaves a blank one in its place.
static void save_and_start_over(void) {
    SYNC();
    free_image(&saved);
    saved = save(world);
    start_over();
}

static orr_status load(void) {
    return orr_load(world, saved.items, saved.count);
}

static void save_busy_world(void) {
    start_over();
    cr_assert(live_a_little(world));
    saved = save(world);
}

Test(snapshots, a_restored_world_goes_on_exactly_like_the_original) {
    save_busy_world();
    orr_world *restored = orr_create_world(NULL);
    cr_assert(declare_everything(restored));
    cr_assert_eq(orr_load(restored, saved.items, saved.count), ORR_OK);
    cr_assert(orr_current_tick(restored) == 2 && orr_seed(restored) == 99 &&
              orr_rate(restored) == 7);
    for (int tick = 0; tick < 3; tick++) {
        cr_assert(queue_arrivals(world) && queue_arrivals(restored));
        cr_assert(orr_tick(world) == ORR_OK && orr_tick(restored) == ORR_OK);
        cr_assert_eq(orr_random_bits(restored), orr_random_bits(world));
        cr_assert_eq(orr_hash(restored), orr_hash(world));
    }
    orr_entities expected = orr_select(world, "");
    cr_assert_arr_eq(orr_select(restored, "").ids, expected.ids,
                     expected.count * sizeof(orr_entity));
    cr_assert_eq(orr_validate(restored), ORR_OK);
    orr_destroy_world(restored);
}

Test(snapshots, a_world_without_the_game_holds_and_saves_the_same) {
    save_busy_world();
    uint64_t hash = orr_hash(world);
    start_over();
    OK(load());
    cr_assert_eq(orr_hash(world), hash);
    image again = save(world);
    cr_assert_eq(again.count, saved.count);
    cr_assert_arr_eq(again.items, saved.items, saved.count);
    free_image(&again);
}

Test(snapshots, the_next_id_is_that_of_a_run_that_never_stopped) {
    orr_entity ids[] = {spawn(), spawn(), spawn()};
    OK(orr_destroy(world, ids[2]));
    OK(orr_destroy(world, ids[1]));
    SYNC();
    saved = save(world);
    orr_entity next[] = {spawn(), spawn(), spawn()};
    start_over();
    OK(load());
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(spawn(), next[i]);
    }
}

static void note_change(const orr_change *change) {
    note("%d", number_at(change->values[0]));
}

Test(snapshots, a_load_fires_no_hooks_and_leaves_hooks_and_queries_working) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}, {B}));
    save_and_start_over();
    B = DEFINE(.name = "B", .fields = NUMBER);
    orr_spawn_with(world, ORR_VALUES({B}));
    SYNC();
    orr_query *query = orr_create_query(world, "B");
    cr_assert_eq(orr_count(query), 1);
    cr_assert(orr_add_hook(world, &(orr_hook_desc){"B", NULL, note_change, note_change}));
    uint64_t epoch = orr_storage_epoch(world);
    OK(load());
    cr_assert_neq(orr_storage_epoch(world), epoch);
    ARE(orr_matches(query), entity);
    set(entity, B, 4);
    SYNC();
    NOTED("4");
}

static void spawn_one(orr_world *owner, void *context) {
    (void)context;
    orr_spawn(owner);
}

Test(snapshots, what_an_init_spawned_is_not_spawned_again) {
    OK(orr_add_system(world, &(orr_system_desc){"start", .init = spawn_one}));
    save_and_start_over();
    OK(orr_add_system(world, &(orr_system_desc){"start", .init = spawn_one}));
    OK(load());
    OK(orr_tick(world));
    cr_assert_eq(orr_count_world(world).entities, 1);
}

Test(snapshots, a_transient_value_is_neither_hashed_nor_restored) {
    orr_component cache =
        DEFINE(.name = "Cache", .fields = NUMBER, .defaults = &(int32_t){-1}, .transient = true);
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({cache, &(int32_t){1}}));
    SYNC();
    uint64_t hash = orr_hash(world);
    set(entity, cache, 2);
    SYNC();
    cr_assert_eq(orr_hash(world), hash);
    saved = save(world);
    OK(load());
    cr_assert_eq(get(entity, cache), -1);
}

Test(snapshots, opaque_values_and_components_own_components_come_back) {
    save_busy_world();
    orr_entity place = orr_component_entity(world, orr_find_component(world, "Place"));
    start_over();
    cr_assert(declare_everything(world));
    OK(load());
    orr_entity holder = orr_select(world, "Secret").ids[0];
    cr_assert_arr_eq(orr_get(world, holder, orr_find_component(world, "Secret")), "ab", 2);
    cr_assert_eq(orr_component_entity(world, orr_find_component(world, "Place")), place);
}

Test(snapshots, an_image_cut_at_any_byte_is_refused_and_changes_nothing) {
    save_busy_world();
    uint64_t hash = orr_hash(world);
    for (size_t size = 0; size < saved.count; size++) {
        char *cut = memcpy(malloc(size + 1), saved.items, size);
        cr_assert_eq(orr_load(world, cut, size), ORR_DAMAGED, "at %zu", size);
        free(cut);
    }
    cr_assert_eq(orr_hash(world), hash);
}

static void load_damaged(bool with_game, bool changed_game) {
    start_over();
    cr_assert(!with_game || declare_everything(world));
    uint64_t hash = orr_hash(world);
    orr_load_desc desc = {.changed_game = changed_game, .lossy = changed_game};
    if (orr_load_with(world, saved.items, saved.count, &desc) != ORR_OK) {
        cr_assert_eq(orr_hash(world), hash);
        return;
    }
    OK(orr_validate(world));
    OK(orr_tick(world));
    image again = save(world);
    free_image(&again);
    OK(orr_clear(world));
}

Test(snapshots, an_image_damaged_at_any_byte_is_refused_or_gives_a_sound_world) {
    save_busy_world();
    for (size_t at = 0; at < saved.count; at++) {
        char intact = saved.items[at];
        const char damaged[] = {(char)(intact ^ 1), (char)(intact + 2), (char)~intact};
        for (size_t i = 0; i < sizeof damaged; i++) {
            saved.items[at] = damaged[i];
            load_damaged((at + i) % 2, (at + i) / 2 % 2);
        }
        saved.items[at] = intact;
    }
}

Test(snapshots, another_version_is_named) {
    saved = save(world);
    saved.items[4] = 9;
    FAILS(load(), ORR_BAD_VERSION, "version 9");
}

static bool refuse_to_write(void *context, const void *bytes, size_t size) {
    return !context && !bytes && size == 0;
}

Test(snapshots, a_save_needs_an_empty_buffer_and_a_willing_writer) {
    FAILS(orr_save(world, refuse_to_write, NULL), ORR_IO_FAILED, "could not be written");
    spawn();
    FAILS(orr_save(world, append_to_image, &saved), ORR_MISUSE, "sync first");
}

typedef struct {
    uint8_t small;
    float real;
} padded;

static uint64_t hash_of(bool reversed, int padding, float real) {
    start_over();
    const orr_component_desc components[] = {
        {"Padded", ORR_FIELDS({"small", "u8"}, {"real", "f32"})},
        {"Dense", ORR_FIELDS({"real", "f32"})},
        {"Is", .relation = true},
        {"Unused"},
    };
    for (int i = reversed ? 3 : 0; reversed ? i >= 0 : i < 3; i += reversed ? -1 : 1) {
        define(&components[i]);
    }
    padded value;
    memset(&value, padding, sizeof value);
    value.small = 1;
    value.real = real;
    orr_component dense = orr_find_component(world, "Dense");
    orr_entity entity = orr_spawn_with(
        world, ORR_VALUES({orr_find_component(world, "Padded"), &value}, {dense, &real}));
    relate(entity, orr_find_component(world, "Is"), orr_component_target(dense));
    SYNC();
    return orr_hash(world);
}

Test(snapshots, the_hash_ignores_numbering_padding_and_which_nan) {
    cr_assert_eq(hash_of(false, 0, 1), hash_of(true, 0xff, 1));
    cr_assert_eq(hash_of(false, 0, NAN), hash_of(false, 0, -nanf("5")));
    cr_assert_neq(hash_of(false, 0, 1), hash_of(false, 0, 2));
}

static void hash_is_new(void) {
    static uint64_t hashes[16];
    static size_t count;
    SYNC();
    hashes[count] = orr_hash(world);
    for (size_t i = 0; i < count; i++) {
        cr_assert_neq(hashes[i], hashes[count], "%zu and %zu", i, count);
    }
    count++;
}

Test(snapshots, the_hash_sees_every_kind_of_state) {
    static orr_entity ids[5000];
    OK(orr_add_group(world, &(orr_group_desc){"rules"}));
    OK(orr_spawn_many(world, ORR_COUNT_OF(ids), ORR_VALUES({A}), ids));
    hash_is_new();
    set(ids[4321], A, 1);
    hash_is_new();
    OK(orr_set(world, ids[0], D, NULL));
    hash_is_new();
    relate(ids[0], K, ids[1]);
    hash_is_new();
    OK(orr_relate(world, ids[0], K, ids[1], &(int32_t){1}));
    hash_is_new();
    OK(orr_disable(world, ids[0]));
    hash_is_new();
    OK(orr_destroy(world, spawn()));
    hash_is_new();
    OK(orr_enable_system(world, "rules", false));
    hash_is_new();
    orr_random(world);
    hash_is_new();
    OK(orr_tick(world));
    hash_is_new();
}
