#include "fixture.h"

#include <inttypes.h>

WORLD_SUITE(systems);

#define SYSTEM(...) OK(orr_add_system(world, &(orr_system_desc){__VA_ARGS__}))
#define NAMED(text) .name = (text), .context = (text), .run = note_name
#define AFTER_TICK(expected)                                                                       \
    do {                                                                                           \
        OK(orr_tick(world));                                                                       \
        NOTED(expected);                                                                           \
    } while (0)

static void note_name(orr_chunk *chunk) {
    note("%s", (const char *)chunk->context);
}

static void note_entities(orr_chunk *chunk) {
    for (uint32_t i = 0; i < chunk->count; i++) {
        note("%s%" PRIu64, chunk->context ? (const char *)chunk->context : "", chunk->entities[i]);
    }
}

Test(systems, run_by_priority_and_then_in_order_of_adding) {
    SYSTEM(NAMED("P"));
    SYSTEM(NAMED("Q"), .priority = 5);
    SYSTEM(NAMED("R"));
    AFTER_TICK("Q P R");
}

Test(systems, a_group_runs_as_one_at_its_own_priority) {
    OK(orr_add_group(world, &(orr_group_desc){"outer"}));
    SYSTEM(NAMED("last"));
    SYSTEM(NAMED("a"), .group = "outer");
    OK(orr_add_group(world, &(orr_group_desc){"inner", "outer", .priority = 1}));
    SYSTEM(NAMED("b"), .group = "inner", .priority = -9);
    SYSTEM(NAMED("c"), .group = "outer", .priority = -9);
    SYSTEM(NAMED("first"), .priority = 1);
    AFTER_TICK("first b a c last");
    cr_assert_str_eq(orr_describe_system(world, 3).group, "inner");
    OK(orr_remove_system(world, "outer"));
    AFTER_TICK("first last");
    cr_assert_eq(orr_system_count(world), 2);
}

static void note_dt(orr_chunk *chunk) {
    note("%s%g", (const char *)chunk->context, (double)chunk->dt);
}

Test(systems, phases_go_fixed_update_late_and_each_knows_its_dt) {
    tear_down();
    set_up_with(&(orr_world_desc){.rate_hz = 4});
    OK(orr_set_fixed_rate(world, 10));
    SYSTEM(.name = "late", .context = "L", .run = note_dt, .phase = ORR_LATE, .priority = 9);
    SYSTEM(.name = "update", .context = "U", .run = note_dt, .every = 2);
    SYSTEM(.name = "fixed", .context = "F", .run = note_dt, .phase = ORR_FIXED);
    AFTER_TICK("F0.1 F0.1 L0.25");
    AFTER_TICK("F0.1 F0.1 F0.1 U0.5 L0.25");
    FAILS(orr_set_fixed_rate(world, -1), ORR_BAD_ARGS, "positive");
}

#define STAGE(stage)                                                                               \
    static void stage(orr_world *owner, void *context) {                                           \
        (void)owner;                                                                               \
        note(#stage ":%s", (const char *)context);                                                 \
    }
STAGE(pre)
STAGE(init)
STAGE(destroy)
STAGE(post)
#define STAGED(text)                                                                               \
    NAMED(text), .pre_init = pre, .init = init, .destroy = destroy, .post_destroy = post

Test(systems, start_in_order_and_are_torn_down_in_reverse) {
    SYSTEM(STAGED("X"));
    OK(orr_add_group(world, &(orr_group_desc){"G"}));
    SYSTEM(STAGED("N"), .group = "G");
    SYSTEM(STAGED("Y"));
    OK(orr_start_systems(world));
    NOTED("pre:X pre:N pre:Y init:X init:N init:Y");
    OK(orr_enable_system(world, "G", false));
    cr_assert_not(orr_system_enabled(world, "N"));
    AFTER_TICK("X Y");
    SYSTEM(STAGED("unstarted"));
    tear_down();
    NOTED("destroy:Y destroy:N destroy:X post:Y post:N post:X");
}

static void disable_later(orr_chunk *chunk) {
    OK(orr_enable_system(chunk->world, "later", false));
}

Test(systems, disabling_takes_effect_in_the_same_tick) {
    SYSTEM(.name = "switch", .run = disable_later);
    SYSTEM(NAMED("later"));
    AFTER_TICK("");
}

static void replace_itself(orr_chunk *chunk) {
    OK(orr_remove_system(chunk->world, "once"));
    SYSTEM(STAGED("heir"));
    FAILS(orr_tick(world), ORR_MISUSE, "cannot tick inside a system");
}

Test(systems, one_may_remove_itself_and_add_another_for_the_next_tick) {
    SYSTEM(.name = "once", .run = replace_itself);
    SYSTEM(NAMED("other"));
    AFTER_TICK("other");
    AFTER_TICK("pre:heir init:heir other heir");
}

Test(systems, misuse_is_named) {
    SYSTEM(NAMED("move"));
    FAILS(orr_add_system(world, &(orr_system_desc){"move"}), ORR_BAD_ARGS, "that name already");
    FAILS(orr_add_system(world, &(orr_system_desc){0}), ORR_BAD_ARGS, "a name is 1 to 64");
    FAILS(orr_add_system(world, &(orr_system_desc){"x", "Txt"}), ORR_BAD_ARGS,
          "system \"x\": unknown component \"Txt\" (did you mean \"Text\"?)");
    FAILS(orr_add_system(world, &(orr_system_desc){"x", .group = "move"}), ORR_BAD_ARGS,
          "not a group");
    FAILS(orr_add_system(world, &(orr_system_desc){"x", .clears = A}), ORR_BAD_ARGS,
          "not one_frame");
    FAILS(orr_enable_system(world, "mvoe", true), ORR_BAD_ARGS, "did you mean \"move\"");
}

static void give_event(orr_chunk *chunk) {
    OK(orr_set(world, *(orr_entity *)chunk->context, orr_find_component(world, "Ev"), NULL));
}

Test(systems, a_one_frame_component_is_seen_after_a_sync_and_gone_after_the_tick) {
    DEFINE(.name = "Ev", .one_frame = true, .counted = true);
    orr_entity entity = spawn();
    SYSTEM(.name = "give", .run = give_event, .context = &entity);
    SYSTEM(.name = "give again", .run = give_event, .context = &entity);
    SYSTEM(.name = "see", .query = "Ev", .run = note_entities);
    AFTER_TICK("2");
    cr_assert_eq(orr_select(world, "Ev").count, 0);
}

Test(systems, a_one_frame_component_goes_where_the_game_says) {
    orr_component event = DEFINE(.name = "Ev", .one_frame = true);
    orr_entity k = spawn();
    orr_entity f = spawn();
    SYSTEM(.name = "S1 sees", .query = "Ev", .run = note_entities, .context = "S1:");
    SYSTEM(.name = "S1 gives", .run = give_event, .context = &k);
    SYSTEM(.name = "clear", .clears = event);
    SYSTEM(.name = "S2 sees", .query = "Ev", .run = note_entities, .context = "S2:");
    SYSTEM(.name = "S2 gives", .run = give_event, .context = &f);
    AFTER_TICK("");
    AFTER_TICK("S1:3");
}

static void set_again(const orr_change *change) {
    set(change->entity, A, 0);
}

static void set_singleton(orr_chunk *chunk) {
    OK(orr_set_singleton(chunk->world, A, NULL));
}

Test(systems, a_failed_sync_names_its_system_and_stops_no_other) {
    cr_assert(orr_add_hook(world, &(orr_hook_desc){"A", .on_set = set_again}));
    SYSTEM(.name = "loop", .run = set_singleton);
    SYSTEM(NAMED("after"));
    FAILS(orr_tick(world), ORR_MISUSE, "system \"loop\": hooks were still queuing");
    NOTED("after");
}

static void spend_time(orr_chunk *chunk) {
    *(uint64_t *)orr_service(chunk->world, "clock") += 5;
}

static uint64_t read_clock(void *context) {
    return *(uint64_t *)context;
}

Test(systems, are_timed_by_the_callers_clock_and_share_services) {
    uint64_t now_ns = 100;
    OK(orr_provide(world, "clock", &now_ns));
    cr_assert_null(orr_service(world, "other"));
    orr_set_clock(world, read_clock, &now_ns);
    SYSTEM(.name = "slow", .run = spend_time);
    OK(orr_tick(world));
    OK(orr_tick(world));
    orr_system_info info = orr_describe_system(world, 0);
    cr_assert(info.runs == 2 && info.last_ns == 5 && info.total_ns == 10);
}

static void keep_key(orr_chunk *chunk) {
    *(uint64_t *)chunk->context = chunk->random_key;
}

static uint64_t key_of(uint64_t seed, const char *name, int ticks) {
    uint64_t key = 0;
    orr_world *other = orr_create_world(&(orr_world_desc){.seed = seed});
    orr_add_system(other, &(orr_system_desc){name, .run = keep_key, .context = &key});
    while (ticks-- > 0) {
        orr_tick(other);
    }
    orr_destroy_world(other);
    return key;
}

Test(systems, the_random_key_follows_from_seed_name_and_tick) {
    uint64_t key = key_of(1, "a", 1);
    cr_assert_eq(key_of(1, "a", 1), key);
    cr_assert(key_of(2, "a", 1) != key && key_of(1, "b", 1) != key && key_of(1, "a", 2) != key);
}

static void note_turnover(orr_chunk *chunk, orr_entities added, orr_entities removed) {
    (void)chunk;
    for (uint32_t i = 0; i < added.count; i++) {
        note("+%" PRIu64, added.ids[i]);
    }
    for (uint32_t i = 0; i < removed.count; i++) {
        note("-%" PRIu64, removed.ids[i]);
    }
}

Test(systems, are_told_the_net_turnover_since_they_last_ran) {
    orr_entity ids[4];
    OK(orr_spawn_many(world, 4, NULL, ids));
    set(ids[1], A, 0);
    set(ids[0], A, 0);
    SYNC();
    SYSTEM(.name = "watch", .query = "A", .react = note_turnover);
    AFTER_TICK("+2 +3");
    OK(orr_enable_system(world, "watch", false));
    OK(orr_destroy(world, ids[0]));
    set(ids[2], A, 0);
    set(ids[3], A, 0);
    AFTER_TICK("");
    OK(orr_remove(world, ids[2], A));
    OK(orr_enable_system(world, "watch", true));
    AFTER_TICK("+5 -2");
    AFTER_TICK("");
}

static void write_odd_ids(orr_chunk *chunk) {
    int32_t *values = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        values[i] = chunk->entities[i] % 2 ? 7 : values[i];
    }
}

Test(systems, changed_is_exact_for_sets_and_for_writes_through_a_column) {
    orr_entity ids[4];
    OK(orr_spawn_many(world, 4, ORR_VALUES({A}, {B}), ids));
    SYSTEM(.name = "watch", .query = "changed const A, const B", .run = note_entities);
    AFTER_TICK("2 3 4 5");
    AFTER_TICK("");
    set(ids[2], A, 1);
    set(ids[1], B, 1);
    OK(orr_set(world, ids[0], D, NULL));
    AFTER_TICK("4");
    OK(orr_visit(world, "A", write_odd_ids, NULL));
    AFTER_TICK("5 3");
    OK(orr_visit(world, "A", write_odd_ids, NULL));
    OK(orr_visit(world, "B", write_odd_ids, NULL));
    AFTER_TICK("");
}

Test(systems, changed_on_a_relation_follows_its_pairs) {
    orr_entity holder = spawn();
    relate(holder, K, holder);
    relate(holder, K, ORR_WORLD_ENTITY);
    SYSTEM(.name = "watch", .query = "changed (K, *)", .run = note_entities);
    AFTER_TICK("2");
    OK(orr_unrelate(world, holder, K, holder));
    AFTER_TICK("2");
    AFTER_TICK("");
}

static void declare_watchers(void) {
    SYSTEM(.name = "lists", .query = "A", .react = note_turnover);
    SYSTEM(.name = "flags", .query = "changed A", .run = note_entities);
    SYSTEM(NAMED("off"));
}

Test(systems, what_they_have_yet_to_see_is_saved) {
    orr_entity ids[3];
    declare_watchers();
    OK(orr_spawn_many(world, 3, ORR_VALUES({A}), ids));
    AFTER_TICK("+2 +3 +4 2 3 4 off");
    orr_spawn_with(world, ORR_VALUES({A}));
    OK(orr_destroy(world, ids[0]));
    set(ids[1], A, 1);
    OK(orr_enable_system(world, "off", false));
    SYNC();
    uint64_t hash = orr_hash(world);
    image saved = save(world);

    tear_down();
    set_up();
    OK(orr_load(world, saved.items, saved.count));
    cr_assert_eq(orr_hash(world), hash, "without the systems");
    declare_watchers();
    cr_assert_eq(orr_hash(world), hash, "with systems added after the load");
    OK(orr_load(world, saved.items, saved.count));
    cr_assert_eq(orr_hash(world), hash);
    AFTER_TICK("+5 -2 5 3");
    free_image(&saved);
}

Test(systems, lists_saved_by_one_that_is_gone_or_different_do_no_harm) {
    declare_watchers();
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}));
    orr_spawn_with(world, ORR_VALUES({B}));
    SYNC();
    image saved = save(world);
    tear_down();
    set_up();
    SYSTEM(.name = "lists", .query = "B", .react = note_turnover);
    OK(orr_load(world, saved.items, saved.count));
    free_image(&saved);
    OK(orr_destroy(world, entity));
    AFTER_TICK("+3");
    saved = save(world);
    OK(orr_load(world, saved.items, saved.count));
    free_image(&saved);
}
