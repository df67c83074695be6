// The model test holds kept checksums to fresh ones under random operations.
#include "fixture.h"

#include <support/checksums.h>

#include <math.h>

static orr_checksums *checksums;

static void free_checksums(void) {
    orr_destroy_checksums(checksums);
    checksums = NULL;
    tear_down();
}

TestSuite(checksums, .init = set_up, .fini = free_checksums);

// Returns how many bytes that read.
static size_t update(void) {
    size_t read_bytes;
    SYNC();
    checksums = checksums ? checksums : orr_create_checksums(world);
    cr_assert(orr_update_checksums(checksums, &read_bytes));
    return read_bytes;
}

static uint32_t sum_of(orr_component component, uint32_t field) {
    update();
    return orr_checksum_values(checksums,
                               &(size_t){0})[orr_first_checksum(checksums, component) + 1 + field];
}

static void count_up(orr_chunk *chunk) {
    text *values = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        values[i].number++;
    }
}

Test(checksums, a_world_at_rest_costs_nothing_and_one_large_value_costs_its_size) {
    static const uint8_t bytes[4096];
    orr_component blob = DEFINE(.name = "Blob", .fields = ORR_FIELDS({"bytes", "bytes"}));
    orr_entity last = 0;
    for (int i = 0; i < 2000; i++) {
        last = orr_spawn_with(world, ORR_VALUES({A}, {blob, &(orr_bytes){bytes, sizeof bytes}}));
    }
    cr_assert_gt(update(), 2000 * sizeof bytes);
    cr_assert_eq(update(), 0);

    uint32_t before = sum_of(blob, 0);
    OK(orr_set(world, last, blob, &(orr_bytes){bytes, sizeof bytes - 1}));
    cr_assert_lt(update(), 2 * sizeof bytes);
    cr_assert_neq(sum_of(blob, 0), before);

    OK(orr_destroy(world, last - 1500));
    cr_assert_lt(update(), 16 * sizeof bytes);
}

Test(checksums, they_follow_a_system_that_writes_in_place) {
    orr_spawn_with(world, ORR_VALUES({Text}));
    OK(orr_add_system(world, &(orr_system_desc){"count", "Text", count_up}));
    uint32_t label = sum_of(Text, 0);
    uint32_t number = sum_of(Text, 1);
    OK(orr_tick(world));
    cr_assert(sum_of(Text, 0) == label && sum_of(Text, 1) != number);
}

Test(checksums, a_number_counts_by_its_value_and_its_holder) {
    typedef struct {
        int64_t wide;
        double real;
        int8_t narrow;
    } numbers;
    orr_component component =
        DEFINE(.name = "N",
               .fields = ORR_FIELDS({"wide", "i64"}, {"real", "f64"}, {"narrow", "i8"}));
    orr_entity first = orr_spawn_with(world, ORR_VALUES({component, &(numbers){-5, -5, -5}}));
    orr_entity second = orr_spawn_with(world, ORR_VALUES({component, &(numbers){7, 7, 7}}));
    uint32_t sum = sum_of(component, 0);
    cr_assert(sum_of(component, 1) == sum && sum_of(component, 2) == sum);

    OK(orr_set(world, first, component, &(numbers){7, NAN}));
    OK(orr_set(world, second, component, &(numbers){-5}));
    cr_assert_neq(sum_of(component, 0), sum);
    uint32_t with_nan = sum_of(component, 1);
    OK(orr_set(world, first, component, &(numbers){7, -NAN}));
    cr_assert_eq(sum_of(component, 1), with_nan);
}
