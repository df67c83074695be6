#include "fixture.h"

#include <support/engine.h>

WORLD_SUITE(transactions);

static void note_event(const orr_event *event, void *context) {
    (void)context;
    note("%s", ((const orr_string *)event->args)->text);
}

static orr_signal watched_signal(void) {
    orr_watch_events(world, note_event, NULL);
    return orr_define_signal(
        world, &(orr_signal_desc){.name = "said", .fields = ORR_FIELDS({"text", "string"})});
}

static void say(orr_signal signal, const char *words) {
    orr_string said = orr_text(words);
    OK(orr_emit(world, &(orr_event){signal, &said}));
}

Test(transactions, a_rollback_leaves_no_trace) {
    orr_entity ids[4];
    OK(orr_spawn_many(world, 4, ORR_VALUES({A}), ids));
    OK(orr_destroy(world, ids[2]));
    OK(orr_destroy(world, ids[0]));
    OK(orr_add_group(world, &(orr_group_desc){.name = "rules"}));
    SYNC();
    image before = save(world);

    OK(orr_begin(world));
    orr_component fresh = DEFINE(.name = "Fresh", .relation = true);
    relate(orr_spawn_with(world, ORR_VALUES({Text})), fresh, ids[1]);
    OK(orr_spawn_many(world, 5, ORR_VALUES({B}), NULL));
    set(orr_component_entity(world, A), B, 1);
    set(ids[1], A, 5);
    OK(orr_destroy(world, ids[3]));
    OK(orr_enable_system(world, "rules", false));
    orr_random(world);
    orr_rollback(world);

    SYNC();
    image after = save(world);
    cr_assert_eq(after.count, before.count);
    cr_assert_arr_eq(after.items, before.items, before.count);
    cr_assert_eq(spawn(), ids[0] + ((orr_entity)1 << 32));
    cr_assert_neq(orr_component_entity(world, A), 0);
    free_image(&before);
    free_image(&after);
}

Test(transactions, a_query_that_outlives_its_component_matches_nothing) {
    OK(orr_begin(world));
    DEFINE(.name = "Fresh", .relation = true);
    orr_query *plain = orr_create_query(world, "Fresh");
    orr_query *pair = orr_create_query(world, "(Fresh, 1), ?(K, Fresh)");
    orr_rollback(world);
    orr_spawn_with(world, ORR_VALUES({DEFINE(.name = "Other")}));
    SYNC();
    cr_assert(orr_count(plain) == 0 && orr_count(pair) == 0);
}

Test(transactions, events_wait_for_the_commit_and_go_with_a_rollback) {
    orr_signal said = watched_signal();
    say(said, "now");
    NOTED("now");
    OK(orr_begin(world));
    say(said, "never");
    orr_rollback(world);
    OK(orr_begin(world));
    say(said, "later");
    NOTED("");
    OK(orr_commit(world));
    NOTED("later");
}

static void note_count(orr_chunk *chunk) {
    note("%u", chunk->count);
}

Test(transactions, there_is_no_sync_and_no_writable_column_inside) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}, {D}));
    OK(orr_begin(world));
    set(entity, A, 1);
    FAILS(orr_sync(world), ORR_MISUSE, "inside a transaction");
    FAILS(orr_begin(world), ORR_MISUSE, "inside a transaction");
    FAILS(orr_visit(world, "A", note_count, NULL), ORR_MISUSE, "\"const A\"");
    OK(orr_visit(world, "const A, D", note_count, NULL));
    NOTED("1");
    OK(orr_commit(world));
    cr_assert_eq(get(entity, A), 1);
    FAILS(orr_commit(world), ORR_MISUSE, "without a transaction");
}

static void note_error(const orr_error *error, void *context) {
    (void)context;
    note("%s", orr_status_name(error->code));
}

Test(transactions, the_worlds_owner_hears_of_each_failure_once) {
    tear_down();
    set_up_with(&(orr_world_desc){.on_error = note_error});
    orr_set(world, 77, A, NULL);
    orr_spawn_with(world, ORR_VALUES({K}));
    orr_select(world, "Nothing");
    orr_commit(world);
    NOTED("no_entity bad_args bad_args misuse");
}
