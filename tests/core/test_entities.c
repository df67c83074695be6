#include "fixture.h"

#include <support/engine.h>
#include <support/storage.h>

WORLD_SUITE(entities);

Test(entities, a_new_world_has_only_the_world_entity) {
    ARE(orr_select(world, ""), ORR_WORLD_ENTITY);
    cr_assert_eq(orr_current_tick(world), 0);
}

Test(entities, a_spawn_has_its_id_at_once_and_is_empty_until_the_sync) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A, &(int32_t){4}}, {D}));
    cr_assert(orr_alive(world, entity));
    cr_assert_not(orr_has(world, entity, A));
    SYNC();
    cr_assert_eq(get(entity, A), 4);
    cr_assert(orr_has(world, entity, D));
    cr_assert_null(orr_get(world, entity, B));
}

Test(entities, a_destroyed_one_lives_doomed_until_the_sync) {
    orr_entity entity = spawn();
    SYNC();
    OK(orr_destroy(world, entity));
    OK(orr_destroy(world, entity));
    cr_assert(orr_alive(world, entity) && orr_doomed(world, entity));
    SYNC();
    cr_assert_not(orr_alive(world, entity) || orr_doomed(world, entity));
    OK(orr_destroy(world, entity));
}

Test(entities, a_stale_id_never_reaches_the_new_entity_in_its_place) {
    orr_entity old = spawn();
    OK(orr_destroy(world, old));
    SYNC();
    cr_assert_not(orr_alive(world, old + ((orr_entity)1 << 32)));
    orr_entity fresh = orr_spawn_with(world, ORR_VALUES({A}));
    SYNC();
    cr_assert_eq(orr_entity_index(fresh), orr_entity_index(old));
    cr_assert_null(orr_get(world, old, A));
    FAILS(orr_set(world, old, A, NULL), ORR_NO_ENTITY, "dead");
    FAILS(orr_remove(world, old, A), ORR_NO_ENTITY, "dead");
    FAILS(orr_relate(world, fresh, K, old, NULL), ORR_NO_ENTITY, "target");
    OK(orr_destroy(world, old));
    cr_assert_not(orr_doomed(world, fresh));
}

Test(entities, churn_never_trips_a_small_cap_or_revives_an_id) {
    tear_down();
    set_up_with(&(orr_world_desc){.max_entities = 4});
    orr_entity first = spawn();
    orr_entity entity = first;
    for (int i = 0; i < 100000; i++) {
        bool replaced = orr_destroy(world, entity) == ORR_OK && orr_sync(world) == ORR_OK &&
                        (entity = orr_spawn(world)) != 0;
        if (!replaced || orr_alive(world, first) || entity >> 53) {
            cr_assert_fail("at %d", i);
        }
    }
    cr_assert_neq(orr_entity_index(entity), orr_entity_index(first), "the first index is retired");
    FAILS(orr_set(world, first, A, NULL), ORR_NO_ENTITY, "dead");

    SYNC();
    image saved = save(world);
    uint64_t hash = orr_hash(world);
    OK(orr_load(world, saved.items, saved.count));
    cr_assert_eq(orr_hash(world), hash);
    free_image(&saved);
}

Test(entities, the_cap_counts_neither_the_world_entity_nor_internal_ones) {
    tear_down();
    set_up_with(&(orr_world_desc){.max_entities = 2});
    OK(orr_spawn_many(world, 2, NULL, NULL));
    orr_entity internal = orr_spawn_internal(world);
    cr_assert(orr_is_internal(world, internal));
    cr_assert_eq(orr_spawn(world), 0);
    FAILED(ORR_FULL, "limit of 2");
    SYNC();
    cr_assert_eq(orr_select(world, "").count, 3);
    ARE(orr_select(world, "orrery.Internal"), internal);
}

Test(entities, a_bulk_spawn_reuses_indexes_and_then_takes_new_ones) {
    orr_entity ids[3000];
    OK(orr_spawn_many(world, 1000, NULL, ids));
    for (int i = 0; i < 1000; i++) {
        OK(orr_destroy(world, ids[i]));
    }
    SYNC();
    OK(orr_spawn_many(world, 3000, ORR_VALUES({A, &(int32_t){5}}, {D}), ids));
    SYNC();
    orr_entities found = orr_select(world, "A, D");
    cr_assert_eq(found.count, 3000);
    cr_assert_arr_eq(found.ids, ids, sizeof ids);
    cr_assert_eq(orr_entity_index(ids[2999]), 3001);
    for (int i = 0; i < 3000; i++) {
        cr_assert_eq(get(ids[i], A), 5);
    }
}

Test(entities, those_of_a_bulk_spawn_can_differ_before_the_sync) {
    orr_entity ids[5];
    OK(orr_spawn_many(world, 5, ORR_VALUES({A, &(int32_t){5}}), ids));
    set(ids[3], A, 6);
    set(ids[1], B, 1);
    OK(orr_destroy(world, ids[2]));
    SYNC();
    ARE(orr_select(world, "A, !B"), ids[0], ids[3], ids[4]);
    cr_assert(get(ids[1], A) == 5 && get(ids[3], A) == 6 && get(ids[4], A) == 5);
}

Test(entities, a_bulk_spawn_gives_each_its_own_strings) {
    orr_entity ids[2];
    OK(orr_spawn_many(world, 2, ORR_VALUES({Text}), ids));
    SYNC();
    OK(orr_destroy(world, ids[0]));
    SYNC();
    cr_assert_str_eq(((const text *)orr_get(world, ids[1], Text))->label.text, "none");
}

Test(entities, a_spawn_that_fails_takes_no_id) {
    cr_assert_eq(orr_spawn_with(world, ORR_VALUES({A}, {K})), 0);
    FAILED(ORR_BAD_ARGS, "is a relation");
    cr_assert_eq(spawn(), 2);
}

Test(entities, a_disabled_one_keeps_its_data_and_leaves_every_query) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A, &(int32_t){3}}));
    OK(orr_disable(world, entity));
    SYNC();
    cr_assert(orr_alive(world, entity) && !orr_enabled(world, entity) && get(entity, A) == 3);
    cr_assert_eq(orr_select(world, "A").count, 0);
    ARE(orr_select(world, "A, ?orrery.Disabled"), entity);
    OK(orr_enable(world, entity));
    SYNC();
    ARE(orr_select(world, "A"), entity);
}

Test(entities, the_world_entity_cannot_be_destroyed_or_disabled) {
    FAILS(orr_destroy(world, ORR_WORLD_ENTITY), ORR_BAD_ARGS, "cannot be destroyed");
    FAILS(orr_disable(world, ORR_WORLD_ENTITY), ORR_BAD_ARGS, "cannot be disabled");
    FAILS(orr_move(world, ORR_WORLD_ENTITY, spawn()), ORR_BAD_ARGS, "cannot be destroyed");
}

Test(entities, one_without_components_lives) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}));
    SYNC();
    OK(orr_remove(world, entity, A));
    SYNC();
    cr_assert(orr_alive(world, entity));
}

Test(entities, one_dies_with_its_last_component_if_the_world_says_so) {
    tear_down();
    set_up_with(&(orr_world_desc){.destroy_when_empty = true});
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}, {B}));
    OK(orr_set_singleton(world, A, NULL));
    SYNC();
    OK(orr_remove(world, entity, A));
    SYNC();
    cr_assert(orr_alive(world, entity));
    OK(orr_remove(world, entity, B));
    OK(orr_remove(world, ORR_WORLD_ENTITY, A));
    SYNC();
    cr_assert_not(orr_alive(world, entity));
}

Test(entities, a_copy_can_be_moved_before_the_sync) {
    orr_entity source = orr_spawn_with(world, ORR_VALUES({A, &(int32_t){1}}, {D}));
    orr_entity target = orr_spawn_with(world, ORR_VALUES({A, &(int32_t){5}}, {B, &(int32_t){6}}));
    SYNC();
    orr_entity copy = orr_copy(world, source);
    OK(orr_move(world, copy, target));
    SYNC();
    cr_assert(get(target, A) == 1 && get(target, B) == 6 && orr_has(world, target, D));
    cr_assert_not(orr_alive(world, copy));
    cr_assert(get(source, A) == 1 && orr_has(world, source, D) && !orr_has(world, source, B));
}

Test(entities, a_copy_has_the_pairs_and_queued_changes_but_not_the_name) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity source =
        orr_spawn_with(world, ORR_VALUES({A}, {Text}, {ORR_NAME, &(orr_string){"tank", 4}}));
    OK(orr_relate(world, source, K, a, &(int32_t){8}));
    relate(source, K, b);
    SYNC();
    OK(orr_remove(world, source, A));
    OK(orr_unrelate(world, source, K, b));
    OK(orr_set_fields(world, source, Text, &(text){.number = 9}, 2));
    orr_entity copy = orr_copy(world, source);
    SYNC();
    cr_assert_not(orr_has(world, copy, A) || orr_has(world, copy, ORR_NAME));
    ARE(orr_targets(world, copy, K), a);
    cr_assert_eq(number_at(orr_get_pair(world, copy, K, a)), 8);
    const text *value = orr_get(world, copy, Text);
    cr_assert_str_eq(value->label.text, "none");
    cr_assert_eq(value->number, 9);
    cr_assert_eq(((const text *)orr_get(world, source, Text))->number, 9);
}

Test(entities, clearing_leaves_declarations_and_keeps_old_ids_dead) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}));
    orr_entity internal = orr_spawn_internal(world);
    OK(orr_set_singleton(world, B, NULL));
    SYNC();
    OK(orr_clear(world));
    cr_assert_null(orr_singleton(world, B));
    cr_assert(orr_alive(world, internal));
    cr_assert_neq(orr_spawn_with(world, ORR_VALUES({A})), entity);
    cr_assert_not(orr_alive(world, entity));
}

Test(entities, worlds_share_nothing) {
    orr_world *other = orr_create_world(NULL);
    orr_entity entity = spawn();
    cr_assert_not(orr_alive(other, entity));
    cr_assert_eq(orr_find_component(other, "A"), 0);
    cr_assert_eq(orr_random_bits(other), orr_random_bits(world));
    orr_destroy_world(other);
}
