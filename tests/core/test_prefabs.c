#include "fixture.h"

#include <support/engine.h>

#include <stdlib.h>

#define PREFAB(...) OK(orr_define_prefab(world, &(orr_prefab_desc){__VA_ARGS__}))
#define CHILD(...) (&(orr_prefab_desc){__VA_ARGS__})
#define IS(number) (&(int32_t){number})

static void note_spawned(orr_world *from, orr_entity instance, void *context) {
    note("%s:%d:%u", (const char *)context, get(instance, A), orr_children(from, instance).count);
}

static void define_tank(void) {
    PREFAB("gun", .values = ORR_VALUES({A, IS(3)}), .children = ORR_CHILDREN(CHILD("muzzle")),
           .on_spawned = note_spawned, .context = "gun");
    PREFAB("tank", .values = ORR_VALUES({A, IS(1)}, {B, IS(2)}, {D}),
           .children = ORR_CHILDREN(CHILD("left", "gun"), CHILD("right", "gun")),
           .on_spawned = note_spawned, .context = "tank");
}

static void declare(void) {
    set_up();
    define_tank();
}

TestSuite(prefabs, .init = declare, .fini = tear_down);

Test(prefabs, a_template_is_in_no_query_and_no_count) {
    cr_assert_eq(orr_select(world, "A").count, 0);
    cr_assert_eq(orr_count_world(world).entities, 0);
    cr_assert_eq(orr_lookup(world, "tank"), 0);
    cr_assert(orr_is_internal(
        world, orr_lookup_from(world, orr_find_prefab(world, "tank"), "left/muzzle")));
    NOTED("");
}

Test(prefabs, an_instance_has_the_values_and_children_with_its_overrides) {
    orr_entity tank = orr_spawn_prefab(world, "tank", ORR_VALUES({A, IS(9)}));
    SYNC();
    cr_assert(get(tank, A) == 9 && get(tank, B) == 2 && orr_has(world, tank, D));
    cr_assert_str_eq(orr_name(world, tank), "");
    cr_assert_eq(get(orr_find_child(world, tank, "left"), A), 3);
    cr_assert_neq(orr_lookup_from(world, tank, "right/muzzle"), 0);
    cr_assert_eq(orr_count_world(world).entities, 5);
    NOTED("tank:9:2 gun:3:1 gun:3:1");
    OK(orr_disable(world, tank));
    SYNC();
    OK(orr_enable(world, tank));
    SYNC();
    NOTED("");
}

Test(prefabs, an_override_replaces_a_value_that_would_merge) {
    orr_component sum = DEFINE(.name = "Sum", .fields = ORR_FIELDS({"n", "i32", ORR_MERGE_SUM}));
    PREFAB("purse", .values = ORR_VALUES({sum, IS(5)}));
    orr_entity purse = orr_spawn_prefab(world, "purse", ORR_VALUES({sum, IS(1)}));
    SYNC();
    cr_assert_eq(get(purse, sum), 1);
}

Test(prefabs, one_inherits_and_changes_values_children_and_callbacks) {
    PREFAB("lamp");
    PREFAB("heavy", "tank", ORR_VALUES({A, IS(50)}),
           ORR_CHILDREN(CHILD("left", .values = ORR_VALUES({A, IS(7)})), CHILD("right", "lamp"),
                        CHILD("hatch")),
           note_spawned, "heavy");
    orr_entity heavy = orr_instantiate(world, CHILD("boss", "heavy"));
    SYNC();
    NOTED("tank:50:3 heavy:50:3 gun:7:1");
    cr_assert_eq(get(heavy, B), 2);
    cr_assert(orr_is_instance(world, heavy, "tank") && orr_is_instance(world, heavy, "heavy"));
    cr_assert_not(orr_is_instance(world, heavy, "gun"));
    cr_assert(orr_is_instance(world, orr_lookup(world, "boss/right"), "lamp"));
    cr_assert_eq(orr_lookup(world, "boss/right/muzzle"), 0);
}

Test(prefabs, what_points_within_a_template_points_within_each_copy) {
    orr_component aim = DEFINE(.name = "Aim", .fields = ORR_FIELDS({"at", "entity[2]"}));
    orr_entity outsider = spawn();
    orr_entity gun = orr_find_prefab(world, "gun");
    orr_entity muzzle = orr_find_child(world, gun, "muzzle");
    relate(muzzle, K, gun);
    OK(orr_set(world, gun, aim, (orr_entity[]){muzzle, outsider}));
    PREFAB("pair", .children = ORR_CHILDREN(CHILD("a", "gun"), CHILD("b", "gun")));
    orr_entity pair = orr_spawn_prefab(world, "pair", NULL);
    SYNC();
    orr_entities guns = orr_children(world, pair);
    cr_assert_eq(guns.count, 2);
    for (uint32_t i = 0; i < guns.count; i++) {
        muzzle = orr_find_child(world, guns.ids[i], "muzzle");
        cr_assert_eq(orr_target(world, muzzle, K), guns.ids[i]);
        ARE(((orr_entities){orr_get(world, guns.ids[i], aim), 2}), muzzle, outsider);
    }
}

Test(prefabs, defining_again_changes_only_later_instances) {
    orr_entity old = orr_spawn_prefab(world, "tank", NULL);
    PREFAB("tank", .values = ORR_VALUES({A, IS(4)}), .children = ORR_CHILDREN(CHILD("left")));
    take_notes();
    orr_entity fresh = orr_spawn_prefab(world, "tank", NULL);
    SYNC();
    NOTED("");
    cr_assert(get(old, B) == 2 && orr_is_instance(world, old, "tank"));
    cr_assert(get(fresh, A) == 4 && get(fresh, B) == ABSENT);
    cr_assert_eq(orr_children(world, fresh).count, 1);
}

Test(prefabs, misuse_is_named_and_leaves_no_trace) {
    uint64_t before = orr_hash(world);
    cr_assert_eq(orr_spawn_prefab(world, "tonk", NULL), 0);
    FAILED(ORR_BAD_ARGS, "unknown prefab \"tonk\" (did you mean \"tank\"?)");
    cr_assert_eq(orr_spawn_prefab(world, "tank", ORR_VALUES({K})), 0);
    FAILED(ORR_BAD_ARGS, "relation");
    FAILS(orr_define_prefab(world, CHILD("tank", "tank")), ORR_BAD_ARGS, "its own base");
    FAILS(orr_define_prefab(world, CHILD("tank", .children = ORR_CHILDREN(CHILD("x"), CHILD("x")))),
          ORR_BAD_ARGS, "named \"x\"");
    orr_prefab_desc endless = {"endless"};
    endless.children = ORR_CHILDREN(&endless);
    FAILS(orr_define_prefab(world, &endless), ORR_TOO_LARGE, "65536");
    SYNC();
    cr_assert_eq(orr_hash(world), before);
}

static void *count_calls(void *context, void *block, size_t old_size, size_t new_size) {
    (void)old_size;
    ++*(size_t *)context;
    if (new_size == 0) {
        free(block);
        return NULL;
    }
    return realloc(block, new_size);
}

Test(prefabs, a_pool_gives_fresh_ids_without_allocating) {
    static size_t calls;
    tear_down();
    set_up_with(&(orr_world_desc){.allocator = {count_calls, &calls}});
    define_tank();
    OK(orr_reserve_instances(world, "tank", 50));
    SYNC();
    cr_assert_eq(orr_count_world(world).entities, 0);
    calls = 0;
    orr_entity tanks[50] = {0};
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < ORR_COUNT_OF(tanks); i++) {
            orr_entity old = tanks[i];
            tanks[i] = orr_spawn_prefab(world, "tank", NULL);
            cr_assert(tanks[i] && !orr_alive(world, old));
        }
        OK(orr_sync(world));
        take_notes();
        for (size_t i = 0; i < ORR_COUNT_OF(tanks); i++) {
            OK(orr_destroy(world, tanks[i]));
        }
        OK(orr_sync(world));
    }
    cr_assert_eq(calls, 0, "%zu calls", calls);
}
