#include "fixture.h"

#include <support/storage.h>

static orr_entity ids[3 * ORR_CHUNK_ROWS];
static uint64_t seen;

static void set_up_rows(void) {
    set_up();
    OK(orr_spawn_many(world, ORR_COUNT_OF(ids), ORR_VALUES({A}, {B}), ids));
    for (size_t i = 0; i < ORR_COUNT_OF(ids); i++) {
        relate(ids[i], K, ORR_WORLD_ENTITY);
    }
    SYNC();
    seen = orr_next_mark(world);
}

TestSuite(marks, .init = set_up_rows, .fini = tear_down);

static void note_chunks(const char *name, const uint64_t *marks) {
    for (int chunk = 0; chunk < 3; chunk++) {
        if (marks[chunk] > seen) {
            note("%s%d", name, chunk);
        }
    }
}

static const char *marked(void) {
    orr_table_view table = orr_view_table(world, 1);
    note_chunks("rows", table.marks);
    for (uint32_t i = 0; i < table.column_count; i++) {
        orr_column_view column = orr_view_column(world, 1, i);
        note_chunks(orr_describe(world, column.component)->type->name, column.marks);
    }
    seen = orr_next_mark(world);
    return take_notes();
}

static void do_nothing(orr_chunk *chunk) {
    (void)chunk;
}

Test(marks, a_set_marks_one_chunk_of_one_column) {
    set(ids[ORR_CHUNK_ROWS], B, 1);
    SYNC();
    cr_assert_str_eq(marked(), "B1");
    cr_assert_str_eq(marked(), "");
}

Test(marks, a_query_marks_only_what_it_may_write) {
    OK(orr_visit(world, "const A, B", do_nothing, NULL));
    cr_assert_eq(orr_select(world, "A").count, ORR_COUNT_OF(ids));
    cr_assert_str_eq(marked(), "B0 B1 B2");
}

Test(marks, a_destroy_marks_the_hole_and_the_row_that_fills_it) {
    OK(orr_destroy(world, ids[0]));
    SYNC();
    cr_assert_str_eq(marked(), "rows0 rows2");
}

Test(marks, a_pair_marks_its_relation_when_it_comes_and_when_its_target_dies) {
    orr_entity target = spawn();
    relate(ids[5], K, target);
    SYNC();
    cr_assert_str_eq(marked(), "K0");
    OK(orr_destroy(world, target));
    SYNC();
    cr_assert_str_eq(marked(), "K0");
}

Test(marks, like_commands_on_many_entities_mark_each_chunk_that_they_touch) {
    for (size_t i = ORR_CHUNK_ROWS - 5; i < ORR_CHUNK_ROWS + 5; i++) {
        set(ids[i], A, 1);
    }
    SYNC();
    cr_assert_str_eq(marked(), "A0 A1");
    for (size_t i = 0; i < 10; i++) {
        OK(orr_remove(world, ids[i], A));
    }
    SYNC();
    cr_assert_str_eq(marked(), "rows0 rows2");
}
