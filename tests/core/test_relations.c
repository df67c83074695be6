#include "fixture.h"

#include <stdlib.h>

WORLD_SUITE(relations);

static void note_entity(const orr_change *change) {
    note("%u", (unsigned)change->entity);
}

static void note_removals(const char *query) {
    cr_assert(orr_add_hook(world, &(orr_hook_desc){query, .on_remove = note_entity}));
}

Test(relations, a_holder_has_several_targets_each_with_its_data) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity holder = spawn();
    OK(orr_relate(world, holder, K, b, &(int32_t){2}));
    OK(orr_relate(world, holder, K, a, &(int32_t){1}));
    SYNC();
    ARE(orr_targets(world, holder, K), a, b);
    ARE(orr_holders(world, K, b), holder);
    ARE(orr_holders(world, K, ORR_ANY), holder);
    cr_assert_eq(number_at(orr_get_pair(world, holder, K, b)), 2);
    cr_assert_eq(number_at(orr_get_pair(world, holder, K, ORR_ANY)), 1);
    cr_assert(orr_has_pair(world, holder, K, ORR_ANY) && !orr_has_pair(world, a, K, ORR_ANY));
}

Test(relations, components_as_targets_follow_entities_by_name) {
    orr_entity holder = spawn();
    relate(holder, K, orr_component_target(ORR_OWNER));
    relate(holder, K, orr_component_target(B));
    relate(holder, K, holder);
    SYNC();
    ARE(orr_targets(world, holder, K), holder, orr_component_target(B),
        orr_component_target(ORR_OWNER));
    ARE(orr_select(world, "(K, B)"), holder);
    cr_assert_eq(orr_target_component(orr_component_target(B)), B);
    cr_assert_eq(orr_target_component(holder), 0);
}

Test(relations, an_exclusive_one_keeps_only_the_last_target) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity child = spawn();
    relate(child, ORR_CHILD_OF, a);
    relate(child, ORR_CHILD_OF, b);
    SYNC();
    ARE(orr_targets(world, child, ORR_CHILD_OF), b);
    relate(child, ORR_CHILD_OF, a);
    OK(orr_unrelate(world, child, ORR_CHILD_OF, a));
    SYNC();
    cr_assert_not(orr_has(world, child, ORR_CHILD_OF));
}

Test(relations, a_wildcard_removal_sees_the_pairs_queued_before_it) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity c = spawn();
    relate(a, K, a);
    SYNC();
    relate(a, K, b);
    OK(orr_unrelate(world, a, K, ORR_ANY));
    relate(a, K, c);
    SYNC();
    ARE(orr_targets(world, a, K), c);
}

Test(relations, misuse_is_named) {
    orr_entity entity = spawn();
    FAILS(orr_relate(world, entity, A, entity, NULL), ORR_BAD_ARGS, "\"A\" is not a relation");
    FAILS(orr_relate(world, entity, K, ORR_ANY, NULL), ORR_BAD_ARGS, "wildcard");
    FAILS(orr_relate(world, entity, K, 99, NULL), ORR_NO_ENTITY, "the target: entity 99");
    FAILS(orr_set(world, entity, K, NULL), ORR_BAD_ARGS, "needs a target");
    cr_assert_eq(orr_holders(world, D, entity).count, 0);
    FAILED(ORR_BAD_ARGS, "\"D\" is not a relation");
}

Test(relations, destroying_a_target_removes_the_pairs_that_point_at_it) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity both = spawn();
    orr_entity late = spawn();
    relate(both, K, a);
    relate(both, K, b);
    SYNC();
    OK(orr_destroy(world, a));
    relate(late, K, a);
    SYNC();
    ARE(orr_targets(world, both, K), b);
    ARE(orr_select(world, "K"), both);
}

Test(relations, a_cascade_goes_parent_first_breadth_first_and_by_id) {
    orr_entity r = spawn();
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity g = spawn();
    relate(b, ORR_CHILD_OF, r);
    relate(a, ORR_CHILD_OF, r);
    relate(g, ORR_CHILD_OF, b);
    SYNC();
    note_removals("");
    OK(orr_destroy(world, r));
    SYNC();
    NOTED("2 3 4 5");
    cr_assert_eq(orr_count_world(world).entities, 0);
}

Test(relations, a_cascade_is_safe_on_a_cycle) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    relate(a, ORR_CHILD_OF, b);
    relate(b, ORR_CHILD_OF, a);
    SYNC();
    note_removals("ChildOf");
    OK(orr_destroy(world, a));
    SYNC();
    NOTED("2 3");
    cr_assert_not(orr_alive(world, a) || orr_alive(world, b));
}

Test(relations, a_child_given_a_new_parent_outlives_the_old) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity child = spawn();
    relate(child, ORR_CHILD_OF, a);
    SYNC();
    OK(orr_destroy(world, a));
    relate(child, ORR_CHILD_OF, b);
    SYNC();
    cr_assert_eq(orr_parent(world, child), b);
}

Test(relations, a_child_given_to_a_doomed_parent_dies_with_it) {
    orr_entity parent = spawn();
    orr_entity child = spawn();
    orr_entity freed = spawn();
    OK(orr_destroy(world, parent));
    relate(child, ORR_CHILD_OF, parent);
    relate(freed, ORR_CHILD_OF, parent);
    OK(orr_remove(world, freed, ORR_CHILD_OF));
    SYNC();
    cr_assert(!orr_alive(world, child) && orr_alive(world, freed));
}

Test(relations, a_component_as_target_never_cascades) {
    orr_entity holder = spawn();
    relate(holder, ORR_CHILD_OF, orr_component_target(A));
    orr_entity of_component = orr_component_entity(world, A);
    SYNC();
    OK(orr_destroy(world, of_component));
    SYNC();
    cr_assert_eq(orr_parent(world, holder), orr_component_target(A));
}

Test(relations, a_cascade_spares_the_world_entity) {
    orr_entity parent = spawn();
    relate(ORR_WORLD_ENTITY, ORR_CHILD_OF, parent);
    SYNC();
    OK(orr_destroy(world, parent));
    SYNC();
    cr_assert(orr_alive(world, ORR_WORLD_ENTITY) && !orr_parent(world, ORR_WORLD_ENTITY));
}

Test(relations, ancestors_go_nearest_first_and_once_round_a_cycle) {
    orr_entity line[9];
    OK(orr_spawn_many(world, 9, NULL, line));
    for (int i = 0; i < 8; i++) {
        relate(line[i], ORR_CHILD_OF, line[i + 1]);
    }
    SYNC();
    ARE(orr_ancestors(world, line[6], ORR_CHILD_OF), line[7], line[8]);
    ARE(orr_children(world, line[1]), line[0]);
    for (int back = 0; back < 9; back++) {
        relate(line[8], ORR_CHILD_OF, line[back]);
        SYNC();
        orr_entities ancestors = orr_ancestors(world, line[0], ORR_CHILD_OF);
        cr_assert_eq(ancestors.count, 8, "with a cycle back to %d", back);
        cr_assert_arr_eq(ancestors.ids, line + 1, 8 * sizeof *line);
    }
}

// The tests from here on would not finish if any operation took quadratic time.
enum {
    MILLION = 1000000
};

static orr_entity *grow_tree(uint32_t count, uint32_t fan_out) {
    orr_entity *ids = calloc(count, sizeof *ids);
    OK(orr_spawn_many(world, count, NULL, ids));
    bool related = true;
    for (uint32_t i = 1; i < count; i++) {
        related &= orr_relate(world, ids[i], ORR_CHILD_OF, ids[(i - 1) / fan_out], NULL) == ORR_OK;
    }
    cr_assert(related);
    OK(orr_sync(world));
    return ids;
}

static void fell_tree(orr_entity *ids) {
    OK(orr_destroy(world, ids[0]));
    OK(orr_sync(world));
    cr_assert(orr_count_world(world).entities == 0 && orr_count_world(world).pairs == 0);
    free(ids);
}

Test(relations, a_chain_a_million_deep_is_built_and_destroyed) {
    orr_entity *ids = grow_tree(MILLION, 1);
    cr_assert_eq(orr_count_world(world).pairs, MILLION - 1);
    fell_tree(ids);
}

Test(relations, a_parent_of_a_million_is_built_and_destroyed) {
    orr_entity *ids = grow_tree(MILLION + 1, MILLION);
    cr_assert_eq(orr_children(world, ids[0]).count, MILLION);
    fell_tree(ids);
}

Test(relations, a_large_hierarchy_makes_no_table_for_a_target) {
    orr_entity *ids = grow_tree(100000, 10);
    cr_assert_eq(orr_count_world(world).tables, 2);
    fell_tree(ids);
}

Test(relations, one_holder_takes_and_loses_many_targets_in_a_round) {
    enum {
        COUNT = 100000
    };
    static orr_entity targets[COUNT];
    orr_component needs = DEFINE(.name = "Needs", .relation = true, .cascade = true);
    orr_entity holder = spawn();
    OK(orr_spawn_many(world, COUNT, NULL, targets));
    for (int i = 0; i < COUNT; i++) {
        orr_relate(world, holder, needs, targets[i], NULL);
    }
    OK(orr_sync(world));
    cr_assert_eq(orr_count_world(world).pairs, COUNT);
    for (int i = 0; i < COUNT; i++) {
        orr_unrelate(world, holder, needs, targets[i]);
        orr_destroy(world, targets[i]);
    }
    SYNC();
    ARE(orr_select(world, "!Needs"), ORR_WORLD_ENTITY, holder);
}

Test(relations, descendants_go_breadth_first_and_each_comes_once) {
    orr_entity ids[5];
    OK(orr_spawn_many(world, 5, NULL, ids));
    relate(ids[4], K, ids[0]);
    relate(ids[3], K, ids[0]);
    relate(ids[1], K, ids[4]);
    relate(ids[2], K, ids[4]);
    relate(ids[2], K, ids[3]);
    relate(ids[0], K, ids[1]);
    SYNC();
    ARE(orr_descendants(world, ids[0], K), ids[3], ids[4], ids[2], ids[1]);
    cr_assert_eq(orr_descendants(world, ids[2], K).count, 0);
}

Test(relations, a_list_of_any_length_is_filtered_and_sorted) {
    const orr_query *untagged = orr_create_query(world, "!D");
    orr_entity holder = spawn();
    orr_entity kept[100];
    for (uint32_t count = 1; count <= ORR_COUNT_OF(kept); count++) {
        orr_entity other = spawn();
        OK(orr_set(world, other, D, NULL));
        relate(holder, K, other);
        kept[count - 1] = spawn();
        relate(holder, K, kept[count - 1]);
        SYNC();
        orr_entities found = orr_targets_matching(world, holder, K, untagged);
        cr_assert_eq(found.count, count);
        cr_assert_arr_eq(found.ids, kept, count * sizeof *kept);
        cr_assert_eq(orr_targets(world, holder, K).count, 2 * count);
    }
}
