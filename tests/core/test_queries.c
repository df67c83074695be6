#include "fixture.h"

#include <support/storage.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

WORLD_SUITE(queries);

static void refused(const char *query, const char *words) {
    cr_assert_null(orr_create_query(world, query), "%s", query);
    FAILED(ORR_BAD_ARGS, words);
}

static const char *about(const char *before, orr_entity target) {
    static char query[64];
    snprintf(query, sizeof query, "%s%" PRIu64 ")", before, target);
    return query;
}

// Notes the first two terms' values, as "1/2", for each entity.
static void note_values(orr_chunk *chunk) {
    const int32_t *first = orr_column(chunk, 0);
    const int32_t *second = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        second ? note("%d/%d", first[i], second[i]) : note("%d", first[i]);
    }
}

static void increment(orr_chunk *chunk) {
    int32_t *values = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        values[i]++;
    }
}

Test(queries, bad_text_is_explained) {
    DEFINE(.name = "Velocity");
    refused("A, Velocty", "unknown component \"Velocty\" (did you mean \"Velocity\"?)");
    refused("A B", "expected a comma at column 3");
    refused("A,", "at the end of the query");
    refused("(K, 5", "expected \")\"");
    refused("(K, 0)", "is not an id");
    refused("(K, 9007199254740992)", "is not an id");
    refused("(K, Nobody)", "unknown component \"Nobody\"");
    refused("(A, *)", "\"A\" is not a relation");
    refused("changed A", "only a system's query");
    refused("!changed A", "cannot take ! or ?");
    refused("A, \x1b[2J", "\"?[2J\"");
}

Test(queries, what_is_both_required_and_excluded_is_an_error) {
    DEFINE(.name = "Sub", .fields = NUMBER, .base = A);
    refused("A, B, !A", "both requires and excludes \"A\"");
    refused("(K, 5), !(K, *)", "both requires and excludes");
    refused("!(K, 5), (K, 5)", "both requires and excludes");
    refused("Sub, !A", "excludes its base");
    cr_assert_not_null(orr_create_query(world, "K, !(K, 5)"));
}

Test(queries, text_and_terms_have_limits) {
    char query[ORR_MAX_QUERY_BYTES + 2] = "A";
    for (size_t i = 1; i < ORR_MAX_TERMS; i++) {
        memcpy(query + 2 * i - 1, ",A", 3);
    }
    cr_assert_not_null(orr_create_query(world, query));
    memcpy(query + strlen(query), ",A", 3);
    refused(query, "at most 32 terms");
    memset(query, ' ', ORR_MAX_QUERY_BYTES + 1);
    refused(query, "at most 4096 bytes");
}

Test(queries, a_keyword_can_be_a_components_name) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({DEFINE(.name = "changed")}));
    SYNC();
    ARE(orr_select(world, "const changed, !A"), entity);
}

Test(queries, terms_require_exclude_and_offer) {
    orr_spawn_with(world, ORR_VALUES({A, &(int32_t){1}}));
    orr_spawn_with(world, ORR_VALUES({A, &(int32_t){2}}, {B, &(int32_t){3}}));
    orr_spawn_with(world, ORR_VALUES({A, &(int32_t){4}}, {D}));
    orr_spawn_with(world, ORR_VALUES({B}));
    SYNC();
    OK(orr_visit(world, "A, ?B, !D", note_values, NULL));
    NOTED("1 2/3");
}

Test(queries, an_excluded_pair_can_be_one_or_any) {
    orr_entity a = spawn();
    orr_entity b = spawn();
    orr_entity holders[3];
    OK(orr_spawn_many(world, 3, ORR_VALUES({A}), holders));
    relate(holders[0], K, a);
    relate(holders[1], K, b);
    SYNC();
    ARE(orr_select(world, about("A, !(K, ", a)), holders[1], holders[2]);
    ARE(orr_select(world, "A, !(K, *)"), holders[2]);
    orr_query *query = orr_create_query(world, about("A, (K, ", b));
    cr_assert_eq(orr_count(query), 1);
    cr_assert(orr_is_match(query, holders[1]) && !orr_is_match(query, holders[0]));
}

Test(queries, a_pair_with_a_target_has_values_in_the_order_of_the_rows) {
    orr_entity target = spawn();
    orr_entity holders[4];
    OK(orr_spawn_many(world, 4, ORR_VALUES({A}), holders));
    relate(holders[2], K, holders[0]);
    SYNC();
    for (int32_t i = 0; i < 4; i++) {
        OK(orr_relate(world, holders[i], K, i == 1 ? holders[0] : target, &i));
    }
    SYNC();
    OK(orr_visit(world, about("(K, ", target), increment, NULL));
    OK(orr_visit(world, about("A, ?(K, ", target), note_values, NULL));
    NOTED("0/3 0/1 0 0/4");
    OK(orr_visit(world, about("(K, ", target), note_values, NULL));
    NOTED("3 1 4");
}

Test(queries, a_component_counts_as_its_base) {
    orr_component wide =
        DEFINE(.name = "Wide", .fields = ORR_FIELDS({"value", "i32"}, {"more", "i32"}), .base = A);
    orr_component wider = define(&(orr_component_desc){
        .name = "Wider", .fields = orr_describe(world, wide)->options.fields, .base = wide});
    orr_spawn_with(world, ORR_VALUES({A, &(int32_t){1}}));
    orr_spawn_with(world, ORR_VALUES({wide, (int32_t[]){2, -1}}));
    orr_spawn_with(world, ORR_VALUES({wide, (int32_t[]){3, -1}}));
    orr_spawn_with(world, ORR_VALUES({wider, (int32_t[]){4, -1}}));
    SYNC();
    OK(orr_visit(world, "A", note_values, NULL));
    NOTED("1 2 3 4");
    ARE(orr_select(world, "!A"), ORR_WORLD_ENTITY);
}

Test(queries, equal_ones_share_a_cache_until_the_last_is_released) {
    orr_query *first = orr_create_query(world, "A, B, !D");
    orr_query *again = orr_create_query(world, "A,B,!D");
    orr_query *turned = orr_create_query(world, "const B, A, !D");
    cr_assert_eq(orr_count_world(world).query_caches, 1);
    orr_spawn_with(world, ORR_VALUES({A, &(int32_t){1}}, {B, &(int32_t){2}}));
    SYNC();
    orr_release_query(first);
    OK(orr_each_chunk(again, note_values, NULL));
    orr_release_query(again);
    OK(orr_each_chunk(turned, note_values, NULL));
    NOTED("1/2 2/1");
    orr_release_query(turned);
    cr_assert_eq(orr_count_world(world).query_caches, 0);
}

static void note_count(orr_chunk *chunk) {
    note("%u", chunk->count);
}

Test(queries, by_entity_gives_chunks_of_one) {
    OK(orr_spawn_many(world, 3, ORR_VALUES({A}), NULL));
    SYNC();
    OK(orr_each_entity(orr_create_query(world, "A"), note_count, NULL));
    NOTED("1 1 1");
}

Test(queries, a_write_takes_effect_at_once_in_every_chunk) {
    orr_entity ids[2 * ORR_CHUNK_ROWS + 1];
    OK(orr_spawn_many(world, ORR_COUNT_OF(ids), ORR_VALUES({A}), ids));
    SYNC();
    OK(orr_visit(world, "A", increment, NULL));
    for (size_t i = 0; i < ORR_COUNT_OF(ids); i++) {
        cr_assert_eq(get(ids[i], A), 1);
    }
}

static void try_to_sync(orr_chunk *chunk) {
    OK(orr_destroy(world, chunk->entities[0]));
    FAILS(orr_sync(world), ORR_MISUSE, "cannot sync inside an iteration");
    FAILS(orr_tick(world), ORR_MISUSE, "inside an iteration");
    FAILS(orr_begin(world), ORR_MISUSE, "inside an iteration");
    FAILS(orr_clear(world), ORR_MISUSE, "inside an iteration");
    FAILS(orr_load(world, "", 0), ORR_MISUSE, "inside an iteration");
    note("tried");
}

Test(queries, a_sync_inside_an_iteration_is_refused_and_loses_nothing) {
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({A}));
    SYNC();
    OK(orr_visit(world, "A", try_to_sync, NULL));
    NOTED("tried");
    SYNC();
    cr_assert_not(orr_alive(world, entity));
}

// Draws both ways, writes, and changes the structure of some.
static void stir(orr_chunk *chunk) {
    int32_t *values = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        values[i] = (int32_t)orr_random_int(world, 0, 9);
        if (values[i] == 0) {
            orr_destroy(world, chunk->entities[i]);
        } else if (orr_draw(chunk->random_key, chunk->entities[i], 0) < 0.3F) {
            orr_set(world, chunk->entities[i], B, &values[i]);
        }
    }
}

static uint64_t hash_after(orr_status (*walk)(orr_query *, void (*)(orr_chunk *), void *)) {
    tear_down();
    set_up();
    OK(orr_spawn_many(world, 20000, ORR_VALUES({A}), NULL));
    orr_query *query = orr_create_query(world, "A");
    for (int pass = 0; pass < 3; pass++) {
        OK(orr_sync(world));
        OK(walk(query, stir, NULL));
    }
    SYNC();
    cr_assert(orr_count(query) < 20000 && orr_select(world, "B").count > 0);
    return orr_hash(world);
}

Test(queries, nothing_depends_on_the_size_of_a_chunk) {
    cr_assert_eq(hash_after(orr_each_chunk), hash_after(orr_each_entity));
}
