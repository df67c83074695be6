// What a changed game no longer declares is set aside, and comes back.
#include "fixture.h"

#include <string.h>

WORLD_SUITE(aside);

#define GOLD                                                                                       \
    { "gold", "i32" }
#define GEMS                                                                                       \
    { "gems", "i32" }

typedef struct {
    int32_t first;
    int32_t second;
} two;

static image saved;

// Declare the next version after it, and then load.
static void next_version(void) {
    SYNC();
    free_image(&saved);
    saved = save(world);
    tear_down();
    set_up();
}

static void note_difference(const orr_difference *difference, void *context) {
    (void)context;
    note("%s;", difference->message);
}

static orr_status load_as(bool lossy) {
    take_notes();
    orr_load_desc how = {.changed_game = true,
                         .lossy = lossy,
                         .on_difference = note_difference,
                         .set_aside = !lossy};
    orr_status status = orr_load_with(world, saved.items, saved.count, &how);
    cr_assert_eq(orr_validate(world), ORR_OK);
    return status;
}

static void load(void) {
    OK(load_as(false));
}

static bool holds(orr_entity entity, orr_component component, int32_t first, int32_t second) {
    const two *value = orr_get(world, entity, component);
    return value && value->first == first && value->second == second;
}

static orr_entity spawn_purse(void) {
    orr_component purse = DEFINE("Purse", ORR_FIELDS(GOLD, GEMS));
    return orr_spawn_with(world, ORR_VALUES({purse, &(two){500, 3}}));
}

Test(aside, a_game_that_declares_nothing_loses_nothing) {
    for (int version = 0; version < 2; version++) {
        orr_component tag = DEFINE("Tag");
        orr_component count = DEFINE("Count", .counted = true);
        orr_component note = DEFINE("Note", ORR_FIELDS({"text", "string"}));
        orr_component owes = DEFINE("Owes", NUMBER, .relation = true, .cascade = true);
        static uint64_t hash;
        if (version == 1) {
            load();
            cr_assert_eq(orr_hash(world), hash);
            cr_assert_eq(orr_component_count(world), owes);
            return;
        }
        orr_string words = orr_text("kept");
        orr_entity holder = orr_spawn_with(world, ORR_VALUES({tag}, {count}, {note, &words}));
        OK(orr_relate(world, holder, owes, spawn(), &(int32_t){7}));
        OK(orr_relate(world, holder, K, orr_component_target(tag), NULL));
        set(orr_component_entity(world, note), A, 1);
        SYNC();
        hash = orr_hash(world);
        for (int restart = 0; restart < 2; restart++) {
            next_version();
            load();
            cr_assert(!orr_find_component(world, "Note"));
        }
        NOTED("");
        next_version();
    }
}

Test(aside, fields_come_back_one_by_one_beside_what_has_changed_since) {
    orr_entity entity = spawn_purse();
    next_version();
    DEFINE("Purse", ORR_FIELDS(GEMS));
    load();
    NOTED("\"Purse\": field \"gold\" is no longer declared, and is set aside until it is;");
    next_version();
    orr_component purse = DEFINE("Purse", ORR_FIELDS({"age", "i32"}));
    load();
    set(entity, purse, 9);
    orr_entity newer = orr_spawn_with(world, ORR_VALUES({purse}));
    next_version();
    purse = DEFINE("Wallet", ORR_FIELDS({"age", "i32"}, GOLD), .defaults = &(two){0, 1},
                   .was = "Purse");
    load();
    NOTED("\"Wallet\" was \"Purse\"; "
          "\"Wallet\": field \"gold\" is declared again, and its values are back;");
    cr_assert(holds(entity, purse, 9, 500) && holds(newer, purse, 0, 1));
    next_version();
    purse = DEFINE("Wallet", ORR_FIELDS(GOLD, GEMS));
    load();
    cr_assert(holds(entity, purse, 500, 3));
}

Test(aside, a_field_does_not_bring_back_a_component_that_was_removed) {
    orr_entity entity = spawn_purse();
    next_version();
    orr_component purse = DEFINE("Purse", ORR_FIELDS(GEMS));
    load();
    OK(orr_remove(world, entity, purse));
    next_version();
    purse = DEFINE("Purse", ORR_FIELDS(GOLD, GEMS));
    load();
    cr_assert(orr_alive(world, entity) && !orr_has(world, entity, purse));
}

Test(aside, a_field_and_then_its_component_come_back_together) {
    orr_entity entity = spawn_purse();
    next_version();
    DEFINE("Purse", ORR_FIELDS(GEMS));
    load();
    next_version();
    load();
    next_version();
    orr_component purse = DEFINE("Purse", ORR_FIELDS(GOLD, GEMS));
    load();
    cr_assert(holds(entity, purse, 500, 3));
}

Test(aside, a_relations_field_comes_back_to_the_pairs_that_are_left) {
    orr_component owes = DEFINE("Owes", ORR_FIELDS(GOLD, GEMS), .relation = true);
    orr_entity holder = spawn();
    orr_entity kept = spawn();
    orr_entity paid = spawn();
    OK(orr_relate(world, holder, owes, kept, &(two){1, 2}));
    OK(orr_relate(world, holder, owes, paid, &(two){3, 4}));
    next_version();
    owes = DEFINE("Owes", ORR_FIELDS(GEMS), .relation = true);
    load();
    OK(orr_unrelate(world, holder, owes, paid));
    next_version();
    owes = DEFINE("Owes", ORR_FIELDS(GOLD, GEMS), .relation = true);
    load();
    ARE(orr_targets(world, holder, owes), kept);
    const two *debt = orr_get_pair(world, holder, owes, kept);
    cr_assert(debt->first == 1 && debt->second == 2);
}

Test(aside, a_was_that_was_forgotten_can_be_added_later) {
    orr_entity entity = spawn_purse();
    next_version();
    DEFINE("Purse", ORR_FIELDS({"coins", "i32"}, GEMS));
    load();
    next_version();
    orr_component purse = DEFINE("Purse", ORR_FIELDS({"coins", "i32", .was = "gold"}, GEMS));
    load();
    cr_assert(holds(entity, purse, 500, 3));

    next_version();
    DEFINE("Wallet", ORR_FIELDS({"coins", "i32"}, GEMS));
    load();
    next_version();
    purse = DEFINE("Wallet", ORR_FIELDS({"coins", "i32"}, GEMS), .was = "Purse");
    load();
    cr_assert(holds(entity, purse, 500, 3));
}

Test(aside, two_values_for_one_field_are_refused_until_one_may_be_lost) {
    orr_entity entity = spawn_purse();
    next_version();
    orr_component purse = DEFINE("Purse", ORR_FIELDS({"coins", "i32"}, GEMS));
    load();
    OK(orr_set(world, entity, purse, &(two){5, 3}));
    next_version();
    purse = DEFINE("Purse", ORR_FIELDS({"coins", "i32", .was = "gold"}, GEMS));
    FAILS(load_as(false), ORR_BAD_ARGS, "\"coins\" of entity 2 has one value now, and another");
    OK(load_as(true));
    cr_assert(holds(entity, purse, 5, 3) && strstr(take_notes(), "1 value lost"));
}

Test(aside, an_old_was_does_not_take_a_later_field_of_that_name) {
    const orr_field_desc coins = {"coins", "i32", .was = "gold"};
    orr_component purse = DEFINE("Purse", ORR_FIELDS(coins, GOLD));
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({purse, &(two){0, 500}}));
    for (int restart = 0; restart < 2; restart++) {
        next_version();
        purse = DEFINE("Purse", ORR_FIELDS(coins));
        load();
        cr_assert_eq(get(entity, purse), 0);
    }
    next_version();
    purse = DEFINE("Purse", ORR_FIELDS(coins, GOLD));
    load();
    cr_assert(holds(entity, purse, 0, 500));
}

Test(aside, only_a_lossy_load_forgets_it) {
    orr_entity entity = spawn_purse();
    next_version();
    load();
    next_version();
    OK(load_as(true));
    NOTED("what was set aside of \"Purse\" is dropped (1 value lost);");
    next_version();
    orr_component purse = DEFINE("Purse", ORR_FIELDS(GOLD, GEMS));
    load();
    cr_assert(!orr_has(world, entity, purse));
}

static bool ring(orr_world *in, const orr_event *event, void *context) {
    (void)in;
    (void)context;
    note("rang %d", number_at(event->args));
    return true;
}

Test(aside, a_timer_waits_for_its_signal) {
    orr_signal bell = orr_define_signal(world, &(orr_signal_desc){"Bell", NUMBER});
    cr_assert(orr_start_timer(world, &(orr_event){bell, &(int32_t){4}}, 1));
    next_version();
    load();
    OK(orr_tick(world));
    OK(orr_tick(world));
    next_version();
    bell = orr_define_signal(world, &(orr_signal_desc){"Bell", NUMBER});
    cr_assert(orr_add_receiver(world, bell, ring, NULL));
    load();
    take_notes();
    OK(orr_tick(world));
    NOTED("rang 4");
}

Test(aside, the_longest_name_fits) {
    char name[ORR_MAX_NAME_BYTES + 1] = {0};
    memset(name, 'a', ORR_MAX_NAME_BYTES);
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({DEFINE(name, NUMBER), &(int32_t){8}}));
    next_version();
    load();
    next_version();
    orr_component component = DEFINE(name, NUMBER);
    load();
    cr_assert_eq(get(entity, component), 8);
}
