#include "fixture.h"

#include <stdio.h>

WORLD_SUITE(merge);

static void append_digit(void *folded, const void *next, void *context) {
    (void)context;
    *(int32_t *)folded = 10 * *(int32_t *)folded + number_at(next);
}

static orr_entity holder_of_seven(orr_component component) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({component, &(int32_t){7}}));
    SYNC();
    return entity;
}

Test(merge, folds_the_sets_of_a_round_without_the_stored_value) {
    orr_component digits = DEFINE(.name = "M", .fields = NUMBER, .callbacks.merge = append_digit);
    orr_entity entity = holder_of_seven(digits);
    set(entity, digits, 1);
    set(entity, digits, 2);
    set(entity, digits, 3);
    SYNC();
    cr_assert_eq(get(entity, digits), 123);
}

Test(merge, starts_from_the_stored_value_on_request_until_a_remove) {
    orr_component digits = DEFINE(.name = "M", .fields = NUMBER, .merge_stored = true,
                                  .callbacks.merge = append_digit);
    orr_entity entity = holder_of_seven(digits);
    set(entity, digits, 1);
    set(entity, digits, 2);
    SYNC();
    cr_assert_eq(get(entity, digits), 712);
    set(entity, digits, 3);
    OK(orr_remove(world, entity, digits));
    set(entity, digits, 4);
    set(entity, digits, 5);
    SYNC();
    cr_assert_eq(get(entity, digits), 45);
}

Test(merge, folds_each_target_apart) {
    orr_component digits =
        DEFINE(.name = "M", .fields = NUMBER, .relation = true, .callbacks.merge = append_digit);
    orr_entity holder = spawn();
    orr_entity targets[] = {spawn(), spawn()};
    for (int32_t digit = 1; digit <= 4; digit++) {
        OK(orr_relate(world, holder, digits, targets[digit % 2], &digit));
    }
    SYNC();
    cr_assert_eq(number_at(orr_get_pair(world, holder, digits, targets[1])), 13);
    cr_assert_eq(number_at(orr_get_pair(world, holder, digits, targets[0])), 24);
}

typedef struct {
    uint8_t sum;
    int16_t least[2];
    float most;
    int32_t last;
} stats;

static orr_component define_stats(void) {
    return DEFINE(.name = "Stats", .defaults = &(stats){.sum = 100},
                  .fields =
                      ORR_FIELDS({"sum", "u8", ORR_MERGE_SUM}, {"least", "i16[2]", ORR_MERGE_MIN},
                                 {"most", "f32", ORR_MERGE_MAX}, {"last", "i32"}));
}

Test(merge, each_field_folds_its_own_way_and_a_sum_stops_at_its_limit) {
    orr_component component = define_stats();
    orr_entity entity =
        orr_spawn_with(world, ORR_VALUES({component, &(stats){200, {-5, 9}, 2.5F, 1}},
                                         {component, &(stats){99, {3, 4}, -1, 2}}));
    SYNC();
    const stats *value = orr_get(world, entity, component);
    cr_assert(value->sum == 255 && value->least[0] == -5 && value->least[1] == 4);
    cr_assert(value->most == 2.5F && value->last == 2);
}

Test(merge, a_field_that_a_set_leaves_out_takes_no_part) {
    orr_component component = define_stats();
    orr_entity entity = spawn();
    OK(orr_set_fields(world, entity, component, &(stats){.most = -3}, 4));
    OK(orr_set_fields(world, entity, component, &(stats){.sum = 1}, 1));
    OK(orr_set_fields(world, entity, component, &(stats){.sum = 2}, 1));
    SYNC();
    const stats *value = orr_get(world, entity, component);
    cr_assert(value->sum == 3 && value->most == -3);
}

static void join_text(void *folded, const void *next, void *context) {
    char joined[32];
    snprintf(joined, sizeof joined, "%s+%s", ((orr_string *)folded)->text,
             ((const orr_string *)next)->text);
    snprintf(context, sizeof joined, "%s", joined);
    *(orr_string *)folded = orr_text(context);
}

Test(merge, a_function_may_give_a_string_of_its_own) {
    char buffer[32];
    orr_component log = DEFINE(.name = "Log", .fields = ORR_FIELDS({"text", "string"}),
                               .callbacks = {.merge = join_text, .context = buffer});
    orr_entity entity =
        orr_spawn_with(world, ORR_VALUES({log, &(orr_string){"a", 1}}, {log, &(orr_string){"b", 1}},
                                         {log, &(orr_string){"c", 1}}));
    SYNC();
    buffer[0] = '\0';
    cr_assert_str_eq(((const orr_string *)orr_get(world, entity, log))->text, "a+b+c");
}
