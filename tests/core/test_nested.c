// Declaring enums, structs, optionals, maps and `any` in C, and what their values may be.
#include "fixture.h"

#include <support/limits.h>
#include <support/named.h>
#include <support/values.h>

#include <math.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

typedef enum {
    WOOD,
    STONE,
    SWORD
} item;

typedef struct {
    item item;
    uint16_t count;
} stack;

typedef ORR_ENTRY(orr_string, uint32_t) tally;

typedef struct {
    ORR_OPTIONAL(stack) slots[8];
    stack hand;
    orr_list loot;
    orr_list tally;
    orr_bytes extra;
} bag;

static orr_component Bag;

static void declare(void) {
    OK(orr_define_enum(world,
                       &(orr_enum_desc){"Item", ORR_MEMBERS({"wood"}, {"stone"}, {"sword"})}));
    OK(orr_define_struct(world, &(orr_struct_desc){"Stack",
                                                   ORR_FIELDS({ORR_FIELD_OF(stack, item, "Item")},
                                                              {ORR_FIELD_OF(stack, count, "u16")}),
                                                   sizeof(stack), &(stack){.count = 1},
                                                   ORR_LIMITS({"count", 1, 99})}));
    Bag =
        DEFINE("Bag",
               ORR_FIELDS({ORR_FIELD_OF(bag, slots, "Stack?[8]")},
                          {ORR_FIELD_OF(bag, hand, "Stack")}, {ORR_FIELD_OF(bag, loot, "Stack[]")},
                          {ORR_FIELD_OF(bag, tally, "map<string, u32>")},
                          {ORR_FIELD_OF(bag, extra, "any")}),
               sizeof(bag));
}

static void set_up_bag(void) {
    set_up();
    declare();
}

TestSuite(nested, .init = set_up_bag, .fini = tear_down);

static bag full_bag(void) {
    static const stack loot[] = {{SWORD, 2}, {STONE, 30}};
    static const tally counts[] = {{{"stone", 5}, 30}, {{"wood", 4}, 7}};
    return (bag){.slots[3] = {{STONE, 5}, true},
                 .hand = {SWORD, 1},
                 .loot = {loot, 2},
                 .tally = {counts, 2},
                 .extra = {(const uint8_t *)"\x81\xa1k\x92\x01\xc3", 6}};
}

static void refuses(const char *spelling, const char *words) {
    cr_assert_eq(orr_define(world, &(orr_component_desc){"X", ORR_FIELDS({"x", spelling})}), 0,
                 "%s", spelling);
    FAILED(ORR_BAD_ARGS, words);
}

Test(nested, a_bad_spelling_is_refused_with_its_reason) {
    refuses("Stak[]", "unknown type \"Stak\" (did you mean \"Stack\"?)");
    refuses("Bag", "unknown type \"Bag\"");
    refuses("u8?\?", "an optional can be nil already");
    refuses("any?", "any can be nil already");
    refuses("map<f32,u8>", "an enum or an entity, not f32");
    refuses("map<Stack,u8>", "not Stack");
    refuses("map<u8[],u8>", "not u8[]");
    refuses("map<string>", "\",\" must come before \">\"");
    refuses("map<string,u8", "\">\" must come last");
    refuses("u8[]x", "can follow a type, not \"x\"");
    refuses("Stack[][][][][][][][]", "nests 9 deep, and the limit is 8");
    refuses("u64[60000][60000][60000]", "more than 65536 bytes");
    DEFINE("Deep", ORR_FIELDS({"x", "map<Item,Stack?[]?[2]>[][]"}));
}

Test(nested, names_are_shared_and_a_second_declaration_must_be_the_same) {
    orr_component first = Bag;
    declare();
    cr_assert_eq(Bag, first);
    FAILS(orr_define_enum(world, &(orr_enum_desc){"Item", ORR_MEMBERS({"wood"})}), ORR_BAD_ARGS,
          "already defined, as another enum");
    FAILS(orr_define_struct(
              world, &(orr_struct_desc){"Stack", ORR_FIELDS({"item", "Item"}, {"count", "u16"})}),
          ORR_BAD_ARGS, "as another struct");
    FAILS(orr_define_enum(world, &(orr_enum_desc){"Bag", ORR_MEMBERS({"a"})}), ORR_BAD_ARGS,
          "already the name of a component");
    FAILS(orr_define_enum(world, &(orr_enum_desc){"u8", ORR_MEMBERS({"a"})}), ORR_BAD_ARGS,
          "built-in type");
    FAILS(orr_define_enum(world, &(orr_enum_desc){"E", ORR_MEMBERS({"a"}, {"b"}, {"a"})}),
          ORR_BAD_ARGS, "two members are named \"a\"");
    FAILS(orr_define_enum(world, &(orr_enum_desc){"E"}), ORR_BAD_ARGS, "1 to 16384 members");
    FAILS(orr_define_struct(world, &(orr_struct_desc){"S"}), ORR_BAD_ARGS, "needs a field");
    FAILS(orr_define_struct(world, &(orr_struct_desc){"S", ORR_FIELDS({"next", "S?"})}),
          ORR_BAD_ARGS, "unknown type \"S\"");
    cr_assert_eq(orr_define(world, &(orr_component_desc){"Stack"}), 0);
    FAILED(ORR_BAD_ARGS, "already the name of a struct");
}

typedef struct {
    uint8_t kind;
    alignas(16) float lanes[4];
    uint16_t flags;
    uint16_t reserved[3];
    uint32_t last;
} padded;

Test(nested, a_description_that_disagrees_with_its_struct_is_an_error) {
    orr_field_desc fields[] = {{ORR_FIELD_OF(padded, kind, "u16")},
                               {ORR_FIELD_OF(padded, lanes, "f32[4]")},
                               {ORR_FIELD_OF(padded, flags, "u16")},
                               {ORR_FIELD_OF(padded, last, "u32")},
                               {0}};
    orr_struct_desc desc = {"Padded", fields, sizeof(padded)};
    FAILS(orr_define_struct(world, &desc), ORR_BAD_ARGS,
          "field \"kind\": u16 takes 2 bytes, but the struct's member takes 1");
    fields[0].type = "u8";
    FAILS(orr_define_struct(world, &desc), ORR_BAD_ARGS,
          "field \"lanes\" comes at offset 4, but the struct has it at 16");
    fields[1].alignment = 32;
    FAILS(orr_define_struct(world, &desc), ORR_BAD_ARGS, "a power of two up to 16");
    fields[1].alignment = 16;
    FAILS(orr_define_struct(world, &desc), ORR_BAD_ARGS,
          "field \"last\" comes at offset 36, but the struct has it at 40");
    fields[2].padding = 6;
    OK(orr_define_struct(world, &desc));
}

Test(nested, padding_is_neither_saved_nor_hashed) {
    const orr_field_desc *fields = ORR_FIELDS({"kind", "u8"}, {"lanes", "f32[4]", .alignment = 16},
                                              {"flags", "u16", .padding = 6}, {"last", "u32"});
    orr_component component = DEFINE("Padded", fields, sizeof(padded));
    orr_entity entity =
        orr_spawn_with(world, ORR_VALUES({component, &(padded){1, {2}, 3, {9, 9, 9}, 4}}));
    SYNC();
    cr_assert_eq((uintptr_t)orr_get(world, entity, component) % 16, 0);
    image saved = save(world);
    orr_world *bare = orr_create_world(NULL);
    cr_assert_eq(orr_load(bare, saved.items, saved.count), ORR_OK);
    cr_assert_eq(orr_hash(bare), orr_hash(world));
    OK(orr_load(world, saved.items, saved.count));
    const padded *loaded = orr_get(world, entity, component);
    cr_assert(loaded->lanes[0] == 2 && loaded->flags == 3 && loaded->reserved[0] == 0 &&
              loaded->last == 4);
    orr_destroy_world(bare);
    free_image(&saved);
}

Test(nested, a_struct_brings_its_defaults_and_an_optional_is_nil) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({Bag}));
    SYNC();
    const bag *stored = orr_get(world, entity, Bag);
    cr_assert(stored->hand.count == 1 && !stored->slots[0].has_value &&
              stored->slots[0].value.count == 0);
    const orr_field *fields = orr_describe(world, Bag)->type->fields;
    cr_assert_str_eq(fields[3].type, "map<string,u32>");
    cr_assert(fields[0].shape == ORR_NESTED && fields[4].shape == ORR_SINGLE);
}

static void refuses_value(bag value, orr_status status, const char *words) {
    FAILS(orr_set(world, spawn(), Bag, &value), status, words);
}

Test(nested, a_bad_value_is_refused_with_its_path) {
    refuses_value((bag){.slots[3] = {{7}, true}}, ORR_BAD_ARGS,
                  "Bag.slots[3].item: 7 is no member of Item");
    refuses_value((bag){.loot = {NULL, 2}}, ORR_BAD_ARGS, "Bag.loot: 2 items at a NULL pointer");
    refuses_value((bag){.loot = {"", ORR_MAX_ITEMS + 1}}, ORR_TOO_LARGE,
                  "Bag.loot: 1048577 items are more");
    tally entries[] = {{orr_text("wood")}, {orr_text("wood")}};
    refuses_value((bag){.tally = {entries, 2}}, ORR_BAD_ARGS,
                  "Bag.tally[\"wood\"]: the key is given twice");
    entries[1].key = orr_text("stone");
    refuses_value((bag){.tally = {entries, 2}}, ORR_BAD_ARGS,
                  "Bag.tally[\"stone\"]: the key is out of order");
    entries[1].key = (orr_string){NULL, 3};
    refuses_value((bag){.tally = {entries, 2}}, ORR_BAD_ARGS,
                  "Bag.tally: 3 bytes at a NULL pointer");
    OK(orr_set(world, spawn(), Bag, &(bag){.slots[3] = {{7}, false}}));
    orr_component held = DEFINE("Held", ORR_FIELDS({"item", "Item"}));
    FAILS(orr_set(world, spawn(), held, &(uint32_t){3}), ORR_BAD_ARGS, "Held.item: 3 is no member");
}

static void refuses_any(const char *bytes, orr_status status, const char *words) {
    refuses_value((bag){.extra = {(const uint8_t *)bytes, (uint32_t)strlen(bytes)}}, status, words);
}

Test(nested, an_any_holds_one_value_that_a_command_could_return) {
    refuses_any("\x92\x01", ORR_BAD_ARGS, "Bag.extra: its msgpack ends too soon");
    refuses_any("\xdd\xff\xff\xff\xff", ORR_BAD_ARGS, "ends too soon");
    refuses_any("\x01\x02", ORR_BAD_ARGS, "goes on after one value");
    refuses_any("\xd4\x01\x01", ORR_BAD_ARGS, "an extension");
    refuses_any("\x81\x01\x01", ORR_BAD_ARGS, "a key that is not a string");
    refuses_any("\xa1\xff", ORR_BAD_ARGS, "not UTF-8");
    refuses_any("\x83\xa1k\x01\xa1m\x01\xa1k\x02", ORR_BAD_ARGS, "has the key \"k\" twice");
    uint8_t wide[3 + 40 * 3] = {0xde, 0, 40};
    for (uint8_t i = 0; i < 40; i++) {
        memcpy(wide + 3 + 3 * i, (uint8_t[]){0xa1, 'z' - i % 39, 1}, 3);
    }
    refuses_value((bag){.extra = {wide, sizeof wide}}, ORR_BAD_ARGS, "has the key \"z\" twice");
    char deep[ORR_MAX_ANY_DEPTH + 2] = {0};
    memset(deep, 0x91, ORR_MAX_ANY_DEPTH);
    deep[ORR_MAX_ANY_DEPTH] = '\x90';
    refuses_any(deep, ORR_TOO_LARGE, "nested more than 16 deep");
    OK(orr_set(world, spawn(), Bag,
               &(bag){.extra = {(const uint8_t *)deep + 1, ORR_MAX_ANY_DEPTH}}));
}

Test(nested, entries_are_sorted_and_found_by_key) {
    tally names[] = {
        {orr_text("b"), 1}, {orr_text("ab"), 2}, {orr_text(""), 3}, {orr_text("a"), 4}};
    orr_sort_entries(names, 4, sizeof *names, ORR_STRING);
    cr_assert(names[0].value == 3 && names[1].value == 4 && names[2].value == 2);
    cr_assert_eq(
        orr_find_entry((orr_list){names, 4}, sizeof *names, ORR_STRING, &(orr_string){"ab", 2}),
        &names[2]);
    cr_assert_null(
        orr_find_entry((orr_list){names, 4}, sizeof *names, ORR_STRING, &(orr_string){"c", 1}));
    ORR_ENTRY(int8_t, bool) numbers[] = {{3}, {-2}};
    orr_sort_entries(numbers, 2, sizeof *numbers, ORR_I8);
    cr_assert_eq(numbers[0].key, -2);
}

Test(nested, a_wrong_member_gets_a_suggestion) {
    orr_error error;
    uint32_t index = 0;
    const orr_form *form = orr_find_type(orr_world_types(world), orr_text("Item"));
    cr_assert(orr_find_member(form, orr_text("sword"), &index, &error) && index == SWORD);
    cr_assert(!orr_find_member(form, orr_text("wod"), &index, &error));
    cr_assert_str_eq(error.message, "\"wod\" is not an Item (did you mean \"wood\"?)");
}

Test(nested, limits_reach_into_structs_and_count_characters) {
    orr_error error;
    const orr_type *type = orr_describe(world, Bag)->type;
    bag value = full_bag();
    cr_assert(orr_check_limits(type, ORR_LIMITS({"loot", .max_length = 2}), &value, &error));
    cr_assert(!orr_check_limits(type, ORR_LIMITS({"tally", 1, 10}), &value, &error));
    cr_assert_str_eq(error.message, "Bag.tally[\"stone\"]: must be from 1 to 10, not 30");
    cr_assert(!orr_check_limits(type, ORR_LIMITS({"tally", -INFINITY, 10}), &value, &error));
    cr_assert_str_eq(error.message, "Bag.tally[\"stone\"]: must be at most 10, not 30");
    cr_assert(!orr_check_limits(type, ORR_LIMITS({"tally", 31, INFINITY}), &value, &error));
    cr_assert(strstr(error.message, "must be at least 31, not "), "%s", error.message);
    cr_assert(!orr_check_limits(type, ORR_LIMITS({"tally", .max_length = 1}), &value, &error));
    cr_assert_str_eq(error.message, "Bag.tally: must have at most 1 item, not 2");
    value.slots[3].value.count = 100;
    cr_assert(!orr_check_limits(type, NULL, &value, &error));
    cr_assert_str_eq(error.message, "Bag.slots[3].count: must be from 1 to 99, not 100");
    cr_assert(!orr_check_limit(type, &(orr_arg_limit){"loot", 1, 2}, &error));

    type = orr_describe(world, Text)->type;
    text words = {orr_text("Zo\xc3\xab"),
                  .words = {(orr_string[]){orr_text("a"), orr_text("abc")}, 2}};
    cr_assert(orr_check_limits(type, ORR_LIMITS({"label", .max_characters = 3}), &words, &error));
    cr_assert(!orr_check_limits(type, ORR_LIMITS({"label", .max_length = 3}), &words, &error));
    cr_assert(!orr_check_limits(type, ORR_LIMITS({"words", .max_characters = 2}), &words, &error));
    cr_assert_str_eq(error.message, "Text.words[1]: must have at most 2 characters, not 3");
}

Test(nested, a_world_without_the_game_loads_it_all_and_saves_the_same_bytes) {
    bag value = full_bag();
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({Bag, &value}));
    SYNC();
    image saved = save(world);
    uint64_t hash = orr_hash(world);
    tear_down();
    world = orr_create_world(NULL);
    OK(orr_load(world, saved.items, saved.count));
    cr_assert_eq(orr_hash(world), hash);
    cr_assert(orr_same_value(orr_describe(world, Bag)->type, orr_get(world, entity, Bag), &value));
    image again = save(world);
    cr_assert(again.count == saved.count && memcmp(again.items, saved.items, saved.count) == 0);
    free_image(&saved);
    free_image(&again);
}

Test(nested, no_damage_to_an_image_leaves_a_trace_or_a_bad_value) {
    bag value = full_bag();
    orr_spawn_with(world, ORR_VALUES({Bag, &value}));
    SYNC();
    image saved = save(world);
    const char *first = memmem(saved.items, saved.count, "Bag", 3);
    for (size_t i = (size_t)(first - saved.items); i < saved.count; i++) {
        orr_world *bare = orr_create_world(NULL);
        saved.items[i] ^= 3;
        bool is_sound = orr_load(bare, saved.items, saved.count) == ORR_OK
                            ? orr_validate(bare) == ORR_OK
                            : orr_world_types(bare)->count == 0;
        cr_assert(is_sound, "byte %zu", i);
        saved.items[i] ^= 3;
        orr_destroy_world(bare);
    }
    free_image(&saved);
}

Test(nested, an_image_keeps_version_1_until_a_component_needs_more) {
    image with = save(world);
    tear_down();
    set_up();
    OK(orr_define_enum(world, &(orr_enum_desc){"Unused", ORR_MEMBERS({"a"})}));
    image without = save(world);
    cr_assert(with.items[4] == 2 && without.items[4] == 1);
    free_image(&with);
    free_image(&without);
}

static void write_stray(orr_chunk *chunk) {
    *(uint32_t *)orr_column(chunk, 0) = 9;
}

Test(nested, a_stray_number_in_a_column_is_found_and_saved_as_the_first_member) {
    orr_component held = DEFINE("Held", ORR_FIELDS({"item", "Item"}));
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({held}));
    OK(orr_add_system(world, &(orr_system_desc){"stray", "Held", write_stray}));
    OK(orr_tick(world));
    cr_assert_neq(orr_validate(world), ORR_OK);
    image saved = save(world);
    OK(orr_load(world, saved.items, saved.count));
    cr_assert_eq(get(entity, held), WOOD);
    free_image(&saved);
}

Test(nested, ids_at_any_depth_follow_a_template_into_its_instance) {
    typedef ORR_ENTRY(orr_entity, orr_entity) link;
    typedef struct {
        ORR_OPTIONAL(orr_entity) chief;
        orr_list links;
    } team;
    orr_component component =
        DEFINE("Team", ORR_FIELDS({"chief", "entity?"}, {"links", "map<entity,entity>"}));
    OK(orr_define_prefab(
        world, &(orr_prefab_desc){"ship", .children = ORR_CHILDREN(&(orr_prefab_desc){"mast"})}));
    orr_entity root = orr_find_prefab(world, "ship");
    orr_entity mast = orr_find_child(world, root, "mast");
    orr_entity outsider = spawn();
    OK(orr_set(world, root, component,
               &(team){{mast, true}, {(link[]){{mast, root}, {outsider, mast}}, 2}}));
    SYNC();
    orr_entity ship = orr_spawn_prefab(world, "ship", NULL);
    SYNC();
    orr_entity own = orr_find_child(world, ship, "mast");
    const team *copy = orr_get(world, ship, component);
    const link expected[] = {{outsider, own}, {own, ship}};
    cr_assert(copy->chief.value == own &&
              memcmp(copy->links.items, expected, sizeof expected) == 0);
}
