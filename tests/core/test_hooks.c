#include "fixture.h"

#include <support/engine.h>
#include <support/indexes.h>

#include <inttypes.h>

WORLD_SUITE(hooks);

// Notes a call as "set(2,-)": the hook's context, the kind of call, and the values of its first two
// terms.
static void note_call(const char *kind, const orr_change *change) {
    const char *name = change->context ? change->context : "";
    if (name[0] != '2') {
        note("%s%s(%d)", name, kind, number_at(change->values[0]));
    } else if (change->values[1]) {
        note("%s(%d,%d)", kind, number_at(change->values[0]), number_at(change->values[1]));
    } else {
        note("%s(%d,-)", kind, number_at(change->values[0]));
    }
}

static void on_init(const orr_change *change) {
    note_call("init", change);
}

static void on_set(const orr_change *change) {
    note_call("set", change);
}

static void on_remove(const orr_change *change) {
    note_call("remove", change);
}

static orr_hook add_hook(orr_hook_desc desc) {
    orr_hook added = orr_add_hook(world, &desc);
    cr_assert(added, "%s", orr_last_error(world)->message);
    return added;
}

static orr_hook hook(const char *query, char *name) {
    return add_hook((orr_hook_desc){query, NULL, on_set, on_remove, name});
}

static orr_entity holder_of_a(int32_t value) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A, &value}));
    SYNC();
    return entity;
}

#define AFTER_SYNC(expected)                                                                       \
    do {                                                                                           \
        SYNC();                                                                                    \
        NOTED(expected);                                                                           \
    } while (0)

Test(hooks, two_sets_are_one_change) {
    hook("A", NULL);
    orr_entity entity = spawn();
    set(entity, A, 1);
    set(entity, A, 2);
    AFTER_SYNC("set(2)");
}

Test(hooks, a_set_that_is_then_removed_is_never_seen) {
    orr_entity entity = holder_of_a(1);
    hook("A", NULL);
    set(entity, A, 9);
    OK(orr_remove(world, entity, A));
    AFTER_SYNC("remove(1)");
}

Test(hooks, a_destroy_cancels_the_other_commands) {
    orr_entity entity = holder_of_a(1);
    hook("A", "A:");
    hook("B", "B:");
    set(entity, A, 2);
    OK(orr_destroy(world, entity));
    set(entity, B, 3);
    AFTER_SYNC("A:remove(1)");
}

Test(hooks, entities_go_by_first_mention_and_then_come_the_destroys) {
    orr_entity doomed = holder_of_a(1);
    orr_entity second = holder_of_a(2);
    orr_entity first = holder_of_a(3);
    hook("A", NULL);
    OK(orr_destroy(world, doomed));
    set(first, B, 0);
    set(second, A, 20);
    set(first, A, 30);
    AFTER_SYNC("set(30) set(20) remove(1)");
}

Test(hooks, removes_come_before_sets_each_in_order_of_adding) {
    orr_entity entity = holder_of_a(1);
    hook("B", "w:");
    hook("A", "x:");
    hook("B, !A", "y:");
    hook("A, !B", "z:");
    set(entity, B, 2);
    OK(orr_remove(world, entity, A));
    AFTER_SYNC("x:remove(1) z:remove(1) w:set(2) y:set(2)");
}

Test(hooks, an_optional_term_counts_only_while_the_rest_match) {
    hook("A, ?B", "2");
    orr_entity entity = spawn();
    set(entity, B, 1);
    AFTER_SYNC("");
    set(entity, A, 2);
    AFTER_SYNC("set(2,1)");
    OK(orr_remove(world, entity, B));
    AFTER_SYNC("set(2,-)");
    OK(orr_remove(world, entity, A));
    AFTER_SYNC("remove(2,-)");
}

Test(hooks, an_excluded_tag_takes_an_entity_out_and_back) {
    orr_entity entity = holder_of_a(1);
    hook("A, !D", NULL);
    OK(orr_set(world, entity, D, NULL));
    AFTER_SYNC("remove(1)");
    set(entity, A, 2);
    AFTER_SYNC("");
    OK(orr_remove(world, entity, D));
    AFTER_SYNC("set(2)");
}

Test(hooks, disabling_leaves_the_match_and_other_changes_are_silent) {
    orr_entity entity = holder_of_a(1);
    hook("A", NULL);
    set(entity, B, 1);
    OK(orr_ensure(world, entity, A, NULL));
    AFTER_SYNC("");
    OK(orr_disable(world, entity));
    AFTER_SYNC("remove(1)");
    OK(orr_enable(world, entity));
    AFTER_SYNC("set(1)");
}

static void note_reason(const orr_change *change) {
    note("entered=%d set=%u lost=%u", change->entered, change->set, change->lost);
}

Test(hooks, on_set_says_why) {
    add_hook((orr_hook_desc){"A, ?B, ?(K, 1)", .on_set = note_reason});
    orr_entity entity = holder_of_a(1);
    NOTED("entered=1 set=1 lost=0");
    set(entity, B, 1);
    relate(entity, K, ORR_WORLD_ENTITY);
    relate(entity, K, entity);
    AFTER_SYNC("entered=0 set=6 lost=0");
    set(entity, A, 1);
    OK(orr_unrelate(world, entity, K, ORR_WORLD_ENTITY));
    AFTER_SYNC("entered=0 set=1 lost=4");
}

static void note_targets(const orr_change *change) {
    orr_entities targets = orr_targets(world, change->entity, *(orr_component *)change->context);
    for (uint32_t i = 0; i < targets.count; i++) {
        note("%" PRIu64, targets.ids[i]);
    }
}

Test(hooks, a_displaced_target_is_never_mentioned) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_component child_of = ORR_CHILD_OF;
    hook("(ChildOf, 2)", "a:");
    add_hook((orr_hook_desc){"(ChildOf, *)", NULL, note_targets, note_targets, &child_of});
    orr_entity child = spawn();
    relate(child, ORR_CHILD_OF, a);
    relate(child, ORR_CHILD_OF, b);
    AFTER_SYNC("3");
}

Test(hooks, a_wildcard_is_left_with_the_last_pair_which_can_still_be_listed) {
    orr_entity targets[] = {spawn(), spawn(), spawn()};
    orr_entity entity = spawn();
    for (int i = 0; i < 3; i++) {
        relate(entity, K, targets[i]);
    }
    SYNC();
    add_hook((orr_hook_desc){"(K, *)", .on_remove = note_targets, .context = &K});
    OK(orr_unrelate(world, entity, K, targets[0]));
    AFTER_SYNC("");
    OK(orr_unrelate(world, entity, K, ORR_ANY));
    AFTER_SYNC("3 4");
}

Test(hooks, one_pair_is_followed_among_others) {
    orr_entity target = spawn();
    orr_entity entity = spawn();
    hook("(K, 2)", NULL);
    relate(entity, K, entity);
    AFTER_SYNC("");
    OK(orr_relate(world, entity, K, target, &(int32_t){5}));
    AFTER_SYNC("set(5)");
    relate(entity, K, entity);
    AFTER_SYNC("");
    OK(orr_destroy(world, target));
    AFTER_SYNC("remove(5)");
}

Test(hooks, on_init_is_called_for_each_current_match_and_a_removed_hook_no_more) {
    holder_of_a(1);
    holder_of_a(2);
    orr_hook added = add_hook((orr_hook_desc){"A", on_init, on_set});
    NOTED("init(1) init(2)");
    OK(orr_spawn_many(world, 2, ORR_VALUES({A}), NULL));
    AFTER_SYNC("set(0) set(0)");
    orr_remove_hook(world, added);
    orr_remove_hook(world, added);
    holder_of_a(3);
    NOTED("");
}

static void remove_itself(const orr_change *change) {
    note("once");
    orr_remove_hook(world, *(orr_hook *)change->context);
    cr_assert_eq(orr_add_hook(world, &(orr_hook_desc){"A"}), 0);
    FAILED(ORR_MISUSE, "inside a hook");
    FAILS(orr_sync(world), ORR_MISUSE, "cannot sync inside a hook");
}

Test(hooks, one_may_remove_itself_but_neither_add_nor_sync) {
    orr_hook self = add_hook((orr_hook_desc){"A", .on_set = remove_itself, .context = &self});
    OK(orr_spawn_many(world, 2, ORR_VALUES({A}), NULL));
    AFTER_SYNC("once");
}

static void count_to(const orr_change *change) {
    int32_t value = number_at(change->values[0]);
    if (value < *(int32_t *)change->context) {
        set(change->entity, A, value + 1);
        orr_spawn(world);
    }
}

Test(hooks, a_sync_stops_after_a_hundred_rounds_and_keeps_them) {
    int32_t goal = ORR_MAX_ROUNDS;
    add_hook((orr_hook_desc){"A", .on_set = count_to, .context = &goal});
    orr_entity entity = holder_of_a(1);
    cr_assert_eq(get(entity, A), ORR_MAX_ROUNDS);

    goal++;
    set(entity, A, 1);
    FAILS(orr_sync(world), ORR_MISUSE, "after 100 rounds");
    cr_assert_eq(get(entity, A), ORR_MAX_ROUNDS);
    cr_assert_eq(orr_count_world(world).entities, 1 + 2 * (ORR_MAX_ROUNDS - 1));
    SYNC();
}

static void meddle_with_the_dying(const orr_change *change) {
    OK(orr_set(world, change->entity, Text, NULL));
    relate(orr_spawn_with(world, ORR_VALUES({B})), K, change->entity);
}

Test(hooks, what_is_queued_for_the_dying_never_reaches_their_successors) {
    orr_entity first = holder_of_a(1);
    orr_entity second = holder_of_a(2);
    add_hook((orr_hook_desc){"A", .on_remove = meddle_with_the_dying});
    OK(orr_destroy(world, first));
    OK(orr_destroy(world, second));
    SYNC();
    cr_assert_eq(orr_select(world, "B, !Text, !K").count, 2);
}

Test(hooks, like_commands_are_heard_by_each_hook_that_they_concern_and_no_other) {
    orr_entity ids[] = {holder_of_a(1), holder_of_a(2), holder_of_a(3)};
    relate(ids[1], K, ORR_WORLD_ENTITY);
    relate(ids[0], K, ids[0]);
    relate(ids[2], K, ids[0]);
    SYNC();
    add_hook((orr_hook_desc){"A, !D", .on_remove = on_remove});
    const struct {
        orr_component component;
        const char *heard;
    } passes[] = {{B, ""}, {B, ""}, {D, "remove(1) remove(2) remove(3)"}, {B, "set(3)"}};
    for (int32_t pass = 0; pass < 4; pass++) {
        if (pass == 3) {
            hook("B, (K, 1)", NULL);
        }
        for (int i = 0; i < 3; i++) {
            set(ids[i], passes[pass].component, pass);
        }
        AFTER_SYNC(passes[pass].heard);
        cr_assert_eq(get(ids[2], B), pass == 2 ? 1 : pass);
    }
}

static orr_entity row_of_four[4];

static void note_all_and_quit_at_the_third(const orr_change *change) {
    note("%d%d%d%d", get(row_of_four[0], A), get(row_of_four[1], A), get(row_of_four[2], A),
         get(row_of_four[3], A));
    if (change->entity == row_of_four[2]) {
        orr_remove_hook(world, *(orr_hook *)change->context);
    }
}

Test(hooks, each_of_many_like_sets_is_heard_before_the_next_applies) {
    OK(orr_spawn_many(world, 4, ORR_VALUES({A}), row_of_four));
    SYNC();
    orr_hook self =
        add_hook((orr_hook_desc){"A", .on_set = note_all_and_quit_at_the_third, .context = &self});
    for (int i = 0; i < 4; i++) {
        set(row_of_four[i], A, i + 1);
    }
    AFTER_SYNC("1000 1200 1230");
    cr_assert_eq(get(row_of_four[3], A), 4);
}

static void note_number(const orr_change *change) {
    note("%d", number_at(change->values[1]));
}

Test(hooks, an_overwrite_is_refused_wherever_a_set_would_differ) {
    orr_entity internal = orr_spawn_internal(world);
    orr_entity ordinary = spawn();
    set(internal, A, 1);
    set(ordinary, A, 1);
    SYNC();
    cr_assert(orr_overwrite(world, internal, A, &(int32_t){2}) && get(internal, A) == 2);

    const int32_t *three = &(int32_t){3};
    cr_assert(!orr_overwrite(world, internal, B, three) && !orr_overwrite(world, 0, A, three));
    cr_assert(!orr_overwrite(world, ordinary, A, three));
    OK(orr_begin(world));
    cr_assert(!orr_overwrite(world, internal, A, three));
    orr_rollback(world);
    set(internal, A, 4);
    cr_assert(!orr_overwrite(world, internal, A, three));
    SYNC();

    cr_assert(
        orr_add_hook(world, &(orr_hook_desc){"orrery.Internal, const A", .on_set = note_number}));
    cr_assert(!orr_overwrite(world, internal, A, three));
    set(internal, A, 5);
    SYNC();
    cr_assert(!orr_overwrite(world, internal, A, three));
    NOTED("5");
}
