#include "fixture.h"

#include <string.h>

WORLD_SUITE(names);

static orr_entity named(const char *name, orr_entity parent) {
    orr_entity entity = spawn();
    OK(orr_set_name(world, entity, name));
    if (parent) {
        relate(entity, ORR_CHILD_OF, parent);
    }
    return entity;
}

Test(names, a_path_goes_through_children) {
    orr_entity tank = named("tank", 0);
    orr_entity turret = named("turret", tank);
    orr_entity muzzle = named("muzzle", turret);
    orr_entity odd = named("a/b", tank);
    OK(orr_disable(world, turret));
    SYNC();
    cr_assert_eq(orr_lookup(world, "tank/turret/muzzle"), muzzle);
    cr_assert_eq(orr_lookup_from(world, tank, "turret"), turret);
    cr_assert_eq(orr_find_child(world, tank, "a/b"), odd);
    cr_assert_str_eq(orr_name(world, muzzle), "muzzle");
    const char *missing[] = {"turret", "tank/", "/tank", "tank//turret", "gun/tank", "", NULL};
    for (size_t i = 0; i < ORR_COUNT_OF(missing); i++) {
        cr_assert_eq(orr_lookup(world, missing[i]), 0, "%zu", i);
    }
}

Test(names, a_round_that_repeats_one_among_siblings_is_refused_whole) {
    orr_entity tank = named("tank", 0);
    orr_entity turret = named("turret", tank);
    orr_entity stray = named("turret", 0);
    named("", tank);
    named("", tank);
    SYNC();
    set(tank, A, 1);
    named("turret", tank);
    FAILS(orr_sync(world), ORR_BAD_ARGS, "\"turret\"");
    cr_assert_eq(get(tank, A), ABSENT);
    relate(stray, ORR_CHILD_OF, tank);
    FAILS(orr_sync(world), ORR_BAD_ARGS, "children of entity 2");
    OK(orr_remove(world, turret, ORR_CHILD_OF));
    FAILS(orr_sync(world), ORR_BAD_ARGS, "without a parent");
    cr_assert_eq(orr_lookup(world, "tank/turret"), turret);
}

Test(names, can_be_swapped_or_passed_on_within_a_round) {
    orr_entity left = named("left", 0);
    orr_entity right = named("right", 0);
    SYNC();
    OK(orr_set_name(world, left, "right"));
    OK(orr_set_name(world, right, "left"));
    SYNC();
    cr_assert_eq(orr_lookup(world, "left"), right);
    orr_entity heir = named("left", 0);
    OK(orr_destroy(world, right));
    OK(orr_remove(world, left, ORR_NAME));
    SYNC();
    cr_assert_eq(orr_lookup(world, "left"), heir);
    cr_assert_eq(orr_lookup(world, "right"), 0);
}

static void find_self(const orr_change *change) {
    note("%d",
         orr_lookup(change->world, orr_name(change->world, change->entity)) == change->entity);
}

Test(names, a_hook_finds_those_that_come_and_those_that_go) {
    orr_add_hook(world, &(orr_hook_desc){"const Name", NULL, find_self, find_self});
    orr_entity entity = named("visitor", 0);
    SYNC();
    OK(orr_destroy(world, entity));
    SYNC();
    NOTED("1 1");
}

Test(names, an_image_that_repeats_one_is_refused) {
    named("twin1", 0);
    named("twin2", 0);
    SYNC();
    image saved = save(world);
    memcpy(memmem(saved.items, saved.count, "twin2", 5), "twin1", 5);
    FAILS(orr_load(world, saved.items, saved.count), ORR_DAMAGED, "twin1");
    free_image(&saved);
    cr_assert_neq(orr_lookup(world, "twin2"), 0);
}
