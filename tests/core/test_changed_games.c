// Loading an image under declarations that are not those it was saved with.
#include "fixture.h"

#include <support/values.h>

#include <math.h>
#include <string.h>

WORLD_SUITE(changed_games);

static image saved;
static uint64_t lost;

static void start_over(void) {
    tear_down();
    set_up();
}

static void save_and_start_over(void) {
    SYNC();
    free_image(&saved);
    saved = save(world);
    start_over();
}

static void note_difference(const orr_difference *difference, void *context) {
    cr_assert(context == &saved && strstr(difference->message, difference->name));
    cr_assert(!difference->field || strstr(difference->message, difference->field));
    lost += difference->lost;
    note("%s;", difference->message);
}

#define LOAD(...) load((orr_load_desc){.on_difference = note_difference, __VA_ARGS__})
static orr_status load(orr_load_desc desc) {
    uint64_t hash = orr_hash(world);
    uint32_t component_count = orr_component_count(world);
    desc.context = &saved;
    lost = 0;
    take_notes();
    orr_status status = orr_load_with(world, saved.items, saved.count, &desc);
    if (status != ORR_OK) {
        cr_assert(orr_hash(world) == hash && orr_component_count(world) == component_count);
        NOTED("");
    }
    cr_assert_eq(orr_validate(world), ORR_OK);
    return status;
}

static orr_entity save_old_stats(void) {
    typedef struct {
        double gone;
        double level;
        orr_list scores;
    } old_stats;
    orr_component old =
        DEFINE(.name = "Stats",
               .fields = ORR_FIELDS({"gone", "f64"}, {"level", "f64"}, {"scores", "i8[]"}));
    orr_entity entity =
        orr_spawn_with(world, ORR_VALUES({old, &(old_stats){1.5, 200, {(int8_t[]){-3, 4}, 2}}}));
    save_and_start_over();
    return entity;
}

Test(changed_games, fields_may_be_added_reordered_retyped_and_if_allowed_dropped) {
    typedef struct {
        orr_list scores;
        int32_t added;
        uint8_t level;
    } stats;
    orr_entity entity = save_old_stats();
    orr_component component =
        DEFINE(.name = "Stats", .defaults = &(stats){.added = 6},
               .fields = ORR_FIELDS({"scores", "f32[]"}, {"added", "i32"}, {"level", "u8"}));
    FAILS(LOAD(), ORR_BAD_ARGS,
          "\"Stats\": field \"gone\" is no longer saved, so entity 2 would lose 1.5");
    OK(LOAD(.may_drop = true));
    NOTED("\"Stats\": field \"gone\" is dropped (1 value lost); "
          "\"Stats\": field \"level\" was f64 and is now u8; "
          "\"Stats\": field \"scores\" was i8[] and is now f32[]; "
          "\"Stats\": field \"added\" is new, and has its default;");
    const stats *value = orr_get(world, entity, component);
    cr_assert(value->added == 6 && value->level == 200 && value->scores.count == 2);
    cr_assert_arr_eq(value->scores.items, ((float[]){-3, 4}), 2 * sizeof(float));
}

Test(changed_games, the_same_game_has_no_differences) {
    orr_spawn_with(world, ORR_VALUES({A}, {D}, {Text}));
    save_and_start_over();
    OK(LOAD(.changed_game = true));
    NOTED("");
}

#define OF(type, ...)                                                                              \
    &(type) {                                                                                      \
        __VA_ARGS__                                                                                \
    }
#define LIST(type, ...)                                                                            \
    OF(orr_list, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type))

// `refusal` is how the message quotes the value, or NULL if it fits.
static void retype(const char *from, const void *value, const char *to, const void *expected,
                   const char *refusal) {
    start_over();
    orr_component old = DEFINE(.name = "C", .fields = ORR_FIELDS({"v", from}));
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({old, value}));
    save_and_start_over();
    orr_component now = DEFINE(.name = "C", .fields = ORR_FIELDS({"v", to}),
                               .defaults = strcmp(to, "u8") == 0 ? OF(uint8_t, 9) : NULL);
    if (refusal) {
        FAILS(LOAD(.may_drop = true), ORR_BAD_ARGS, refusal);
        FAILED(ORR_BAD_ARGS, "\"C\": field \"v\" was ");
    }
    OK(LOAD(.lossy = refusal != NULL));
    cr_assert_eq(lost, refusal != NULL);
    cr_assert(orr_same_value(orr_describe(world, now)->type, orr_get(world, entity, now), expected),
              "%s to %s", from, to);
}

Test(changed_games, a_value_that_fits_converts) {
    retype("i64", OF(int64_t, -128), "i8", OF(int8_t, -128), NULL);
    retype("f32", OF(float, 0.1F), "f64", OF(double, 0.1F), NULL);
    retype("f64", OF(double, INFINITY), "f32", OF(float, INFINITY), NULL);
    retype("f64", OF(double, 0x1p63), "u64", OF(uint64_t, 1ULL << 63), NULL);
    retype("bool", OF(bool, true), "f32", OF(float, 1), NULL);
    retype("i32", OF(int32_t, 1), "bool", OF(bool, true), NULL);
    retype("bytes", OF(orr_string, "ab", 2), "string", OF(orr_string, "ab", 2), NULL);
    retype("string", OF(orr_string, "ab", 2), "bytes[]", LIST(orr_string, {"ab", 2}), NULL);
    retype("u8", OF(uint8_t, 7), "i16[2]", (int16_t[]){7, 0}, NULL);
    retype("entity", OF(orr_entity, 1), "entity[]", LIST(orr_entity, 1), NULL);
    retype("u8[3]", (uint8_t[]){1, 2, 0}, "u8[2]", (uint8_t[]){1, 2}, NULL);
    retype("u8[2]", (uint8_t[]){1, 0}, "u16[]", LIST(uint16_t, 1, 0), NULL);
    retype("u8[]", LIST(uint8_t, 4), "u8", OF(uint8_t, 4), NULL);
    retype("u8[]", NULL, "u8", OF(uint8_t, 9), NULL);
    retype("u8[]", NULL, "string[]", OF(orr_list, NULL), NULL);
}

Test(changed_games, a_value_that_does_not_fit_is_refused_by_name_unless_lossy) {
    retype("i32", OF(int32_t, 256), "u8", OF(uint8_t, 9),
           "i32 and is now u8, which cannot hold entity 2's 256");
    retype("i8", OF(int8_t, -1), "u64", OF(uint64_t, 0), "'s -1");
    retype("u8", OF(uint8_t, 2), "bool", OF(bool, false), "'s 2");
    retype("f32", OF(float, 2.75F), "u8", OF(uint8_t, 3), "'s 2.75");
    retype("f32", OF(float, NAN), "u8", OF(uint8_t, 9), "'s nan");
    retype("f64", OF(double, 0.1), "f32", OF(float, 0.1F), "'s 0.1");
    retype("f64", OF(double, 1e300), "f32", OF(float, 0), "'s 1e+300");
    retype("u64", OF(uint64_t, (1ULL << 53) + 1), "f64", OF(double, 0x1p53), "'s 9007199254740993");
    retype("u64", OF(uint64_t, 5), "entity", OF(orr_entity, 0), "'s 5");
    retype("string", OF(orr_string, "12", 2), "u8", OF(uint8_t, 9), "'s \"12\"");
    retype("bytes", OF(orr_string, "\xff!", 2), "string", OF(orr_string, NULL), "'s (2 bytes)");
    retype("u8[5]", (uint8_t[]){1, 2, 3, 4, 5}, "u8[2]", (uint8_t[]){1, 2}, "'s [1, 2, 3, 4, ...]");
    retype("u8[]", LIST(uint8_t, 4, 0), "u8", OF(uint8_t, 4), "'s [4, 0]");
    retype("i8[]", LIST(int8_t, -3, 4), "u16[]", LIST(uint16_t, 0, 4), "'s [-3, 4]");
}

Test(changed_games, a_declared_rename_is_followed_once_and_frees_the_old_name) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({DEFINE("Old", NUMBER), OF(int32_t, 5)}));
    for (int load_number = 0; load_number < 2; load_number++) {
        save_and_start_over();
        orr_component reused = DEFINE("Old", NUMBER);
        orr_component renamed = DEFINE(
            "New", ORR_FIELDS({"value", "i32"}, {"count", "i32", .was = "value"}), .was = "Old");
        OK(LOAD(.changed_game = true));
        cr_assert_arr_eq(orr_get(world, entity, renamed), ((int32_t[]){0, 5}), 2 * sizeof(int32_t));
        cr_assert_not(orr_has(world, entity, reused));
        NOTED(load_number ? ""
                          : "\"New\" was \"Old\"; \"New\": field \"count\" was \"value\"; "
                            "\"New\": field \"value\" is new, and has its default;");
    }
}

Test(changed_games, a_former_name_must_be_one_that_a_game_could_have) {
    cr_assert_not(orr_define(world, &(orr_component_desc){"C", .was = "a b"}));
    FAILED(ORR_BAD_ARGS, "\"C\": was: \"a b\" is not a name");
    cr_assert_not(
        orr_define(world, &(orr_component_desc){"C", ORR_FIELDS({"v", "u8", .was = ""})}));
    FAILED(ORR_BAD_ARGS, "field \"v\": was: ");
    cr_assert_not(orr_define(world, &(orr_component_desc){"C", .was = "Name"}));
    FAILED(ORR_BAD_ARGS, "\"Name\" is built in");
}

Test(changed_games, what_only_the_old_game_declared_goes_if_allowed_and_an_edits_stays) {
    orr_component old = DEFINE("Old", ORR_FIELDS({"label", "string"}));
    orr_component link = DEFINE("Link", NUMBER, .relation = true);
    DEFINE("Unused");
    OK(orr_begin(world));
    orr_component edited = DEFINE("Edited", NUMBER);
    OK(orr_commit(world));
    orr_entity first = orr_spawn_with(world, ORR_VALUES({A, OF(int32_t, 1)}));
    orr_entity second =
        orr_spawn_with(world, ORR_VALUES({A, OF(int32_t, 2)}, {old, OF(orr_string, "x", 1)}));
    relate(second, link, first);
    relate(second, link, second);
    set(ORR_WORLD_ENTITY, edited, 3);
    save_and_start_over();
    OK(LOAD());
    cr_assert(strstr(take_notes(), "\"Old\" is not declared, and is kept as data"));
    cr_assert(orr_has(world, second, orr_find_component(world, "Old")));

    save_and_start_over();
    FAILS(LOAD(.changed_game = true), ORR_BAD_ARGS,
          "\"Old\" is no longer declared, so entity 3 would");
    OK(LOAD(.changed_game = true, .may_drop = true));
    NOTED("\"Old\" is dropped (1 value lost); \"Link\" is dropped (2 values lost); \"Unused\" is "
          "dropped;");
    cr_assert(!orr_find_component(world, "Old") && get(first, A) == 1 && get(second, A) == 2);
    cr_assert_eq(get(ORR_WORLD_ENTITY, orr_find_component(world, "Edited")), 3);
}

Test(changed_games, a_components_own_components_are_not_lost_silently) {
    set(orr_component_entity(world, DEFINE("Old")), A, 1);
    save_and_start_over();
    FAILS(LOAD(.changed_game = true), ORR_BAD_ARGS, "its own components would be lost");
    OK(LOAD(.changed_game = true, .may_drop = true));
    NOTED("\"Old\" is dropped (1 value lost);");
}

Test(changed_games, a_component_that_is_a_target_is_not_dropped) {
    relate(spawn(), K, orr_component_target(DEFINE("Old")));
    save_and_start_over();
    FAILS(LOAD(.changed_game = true, .lossy = true), ORR_MISUSE, "\"Old\" cannot be dropped");
}

Test(changed_games, a_kept_component_gives_way_to_the_games) {
    const orr_field_desc *xy = ORR_FIELDS({"x", "i32"}, {"y", "i32"});
    orr_component old = DEFINE("Old", xy, .spatial = true, .base = DEFINE("Base", xy));
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({old, (int32_t[]){1, 2}}));
    save_and_start_over();
    DEFINE("Base", ORR_FIELDS({"x", "f32"}, {"y", "f32"}), .spatial = true);
    OK(LOAD());
    cr_assert_eq(get(entity, orr_find_component(world, "Old")), 1);
    cr_assert_eq(orr_near(world, (orr_point){0}, 10).count, 0);
}

Test(changed_games, a_change_of_kind_loses_data) {
    orr_entity holder = spawn();
    orr_entity other = spawn();
    orr_component link = DEFINE("Link", NUMBER, .relation = true);
    relate(holder, link, other);
    OK(orr_relate(world, holder, link, holder, OF(int32_t, 4)));
    save_and_start_over();
    link = DEFINE("Link", NUMBER, .relation = true, .exclusive = true);
    FAILS(LOAD(.may_drop = true), ORR_BAD_ARGS, "now exclusive, but entity 2 has several targets");
    OK(LOAD(.lossy = true));
    cr_assert_eq(lost, 1);
    ARE(orr_targets(world, holder, link), holder);

    start_over();
    link = DEFINE("Link", NUMBER);
    FAILS(LOAD(.may_drop = true), ORR_BAD_ARGS, "was saved as a relation, and is now a component");
    OK(LOAD(.lossy = true));
    cr_assert(lost == 2 && !orr_has(world, holder, link));

    start_over();
    DEFINE("Link", NUMBER, .relation = true, .transient = true);
    FAILS(LOAD(), ORR_BAD_ARGS, "field \"value\" is no longer saved");
}

static bool note_event(orr_world *owner, const orr_event *event, void *context) {
    (void)context;
    note("%s %d", orr_describe(owner, event->signal)->type->name, number_at(event->args));
    return true;
}

Test(changed_games, a_timer_follows_its_signals_rename_and_is_silent_once_that_is_dropped) {
    orr_signal old = orr_define_signal(world, &(orr_signal_desc){"Old", NUMBER});
    orr_entity timer = orr_start_timer(world, &(orr_event){old, OF(int32_t, 7)}, 1);
    save_and_start_over();
    FAILS(LOAD(.changed_game = true), ORR_BAD_ARGS, "\"Old\" is no longer declared");
    OK(LOAD(.changed_game = true, .may_drop = true));
    OK(orr_tick(world));
    cr_assert_not(orr_alive(world, timer));

    orr_signal now = orr_define_signal(world, &(orr_signal_desc){"New", NUMBER, .was = "Old"});
    cr_assert(orr_add_receiver(world, now, note_event, NULL));
    OK(LOAD(.changed_game = true));
    OK(orr_tick(world));
    NOTED("\"New\" was \"Old\"; New 7");
}

Test(changed_games, systems_and_layers_follow_renames_and_are_named_when_gone) {
    OK(orr_add_system(world, &(orr_system_desc){"old", .disabled = true}));
    OK(orr_add_layer(world, &(orr_layer_desc){"cave"}));
    OK(orr_open_layer(world, "cave"));
    orr_entity bat = spawn();
    OK(orr_set_layer(world, bat, "cave"));
    save_and_start_over();
    OK(LOAD(.changed_game = true));
    NOTED("layer \"cave\" is not declared, and its entities are kept; "
          "system or group \"old\" is not declared; system or group \"cave\" is not declared;");
    cr_assert(orr_alive(world, bat));

    start_over();
    OK(orr_add_system(world, &(orr_system_desc){"new", .was = "old"}));
    OK(orr_add_system(world, &(orr_system_desc){"added"}));
    OK(orr_add_layer(world, &(orr_layer_desc){"mine", .was = "cave"}));
    OK(LOAD(.changed_game = true));
    NOTED("");
    cr_assert(!orr_system_enabled(world, "new") && orr_system_enabled(world, "added"));
    cr_assert_str_eq(orr_layer_of(world, bat), "mine");
}

// A tank whose turret points back at it, by a pair and by a field.
static void define_tank(int32_t armour) {
    orr_component aim = DEFINE("Aim", ORR_FIELDS({"at", "entity"}));
    OK(orr_define_prefab(world, &(orr_prefab_desc){"tank", .values = ORR_VALUES({A, &armour}),
                                                   .children = ORR_CHILDREN(&(orr_prefab_desc){
                                                       "turret", .values = ORR_VALUES({Text})})}));
    orr_entity root = orr_find_prefab(world, "tank");
    orr_entity turret = orr_find_child(world, root, "turret");
    relate(turret, K, root);
    OK(orr_set(world, root, aim, &turret));
}

Test(changed_games, the_codes_prefabs_win_and_others_and_instances_stay) {
    OK(orr_define_prefab(world, &(orr_prefab_desc){"scenery"}));
    define_tank(1);
    SYNC();
    orr_entity veteran = orr_spawn_prefab(world, "tank", NULL);
    SYNC();
    uint64_t hash = orr_hash(world);
    save_and_start_over();
    define_tank(1);
    SYNC();
    OK(LOAD(.changed_game = true));
    NOTED("");
    cr_assert_eq(orr_hash(world), hash);

    start_over();
    define_tank(2);
    OK(orr_define_prefab(world, &(orr_prefab_desc){"heavy", "tank"}));
    OK(LOAD(.changed_game = true));
    NOTED("prefab \"tank\" has changed; prefab \"heavy\" is new;");
    orr_entity recruit = orr_spawn_prefab(world, "heavy", NULL);
    SYNC();
    orr_entity turret = orr_find_child(world, recruit, "turret");
    cr_assert(get(recruit, A) == 2 && orr_target(world, turret, K) == recruit);
    cr_assert_eq(*(const orr_entity *)orr_get(world, recruit, orr_find_component(world, "Aim")),
                 turret);
    cr_assert(orr_is_instance(world, recruit, "tank") && orr_is_instance(world, veteran, "tank"));
    cr_assert(get(veteran, A) == 1 && get(orr_find_prefab(world, "tank"), A) == 2);
    cr_assert(orr_find_prefab(world, "scenery"));
}

Test(changed_games, the_first_prefab_of_a_game_survives_a_load) {
    orr_entity old = spawn();
    save_and_start_over();
    define_tank(3);
    SYNC();
    OK(LOAD(.changed_game = true));
    orr_entity tank = orr_spawn_prefab(world, "tank", NULL);
    SYNC();
    cr_assert(get(tank, A) == 3 && get(old, A) == ABSENT);
}
