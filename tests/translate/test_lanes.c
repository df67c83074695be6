// Rows that run together have the results that they would have one after another.
#include "twins.h"

#include <stdio.h>

enum {
    COUNT = 200,
    TICKS = 3,
};

// Returns how many calls were interpreted in each tick. `a.next` is the entity that comes next.
static uint64_t play(const char *body) {
    char source[2048];
    snprintf(source, sizeof source,
             "local A = game.component('A', { n = 'u8', x = 'f32', next = 'entity' })\n"
             "local At = game.component('At', { x = 'f32', y = 'f32' })\n"
             "local Cell = game.component('Cell', { x = 'u16', y = 'u16' })\n"
             "local Map = game.grid('Map', { width = 20, height = 11, occupants = Cell,\n"
             "  fields = { n = 'u8' } })\n"
             "local Flow = game.flow('Flow', { grid = Map, goals = 'A', position = At })\n"
             "local step = 1\n"
             "game.on_start(function(world) local last\n"
             "  for n = 1, %d do\n"
             "    local e = world:spawn { A = { n = n, x = n }, At = {},\n"
             "      Cell = { x = n %% 20, y = n // 20 } }\n"
             "    if last then world:set(last, A, { next = e }) end\n"
             "    last = e end end)\n"
             "game.system('s', 'A, At', function(world, e, a, at) %s end)",
             COUNT, body);
    twins both;
    start_twins_from(&both, source, ORR_TRANSLATE_IF_FASTER);
    tick_twins(&both, TICKS);
    uint64_t interpreted = count_calls(&both, "\"s\"").interpreted;
    end_twins(&both);
    return interpreted / TICKS;
}

Test(lanes, let_a_row_that_branches_off_see_the_next_as_it_was) {
    cr_assert_eq(play("a.x = a.x + 1 if a.n % 9 == 0 then a.x = world:get(a.next, A).x end"), 0);
}

Test(lanes, keep_the_order_of_random_numbers) {
    cr_assert_eq(play("a.x = world:draw(a.n) if a.x < 0.2 then a.x = world:random() end"), 0);
}

Test(lanes, follow_what_each_row_reads_of_the_world) {
    cr_assert_eq(play("a.x = world:count_neighbors(Map, a.n % 20, a.n // 20, 1)"), 0);
    cr_assert_eq(play("a.x = world:cell(Map, a.n // 9, 0, 'n') or -1"), 0);
    cr_assert_eq(play("local dx, dy, cost = world:flow(Flow, a.n % 23, a.n // 20)\n"
                      "if dx then a.x = cost * 9 + dx * 3 + dy end"),
                 0);
    cr_assert_eq(play("a.x = world:count_neighbors(Map, 3, 3, a.n == 9 and -1 or 1)"), 1);
}

Test(lanes, let_a_row_see_what_an_earlier_one_did_at_once) {
    cr_assert_eq(play("a.x = world:cell(Map, 0, 0, 'n')\n"
                      "if a.n % 9 == 0 then world:set_cell(Map, 0, 0, 'n', a.n) end"),
                 0);
    cr_assert_eq(play("a.x = world:count_neighbors(Map, 5, 5, 9)\n"
                      "if a.n % 9 == 0 then world:destroy(e) end"),
                 0);
    cr_assert_eq(play("a.x = world:count_neighbors(Map, 1, 1, 1)\n"
                      "if a.n % 9 == 0 then world:place(Map, e, 0, 0) end"),
                 0);
}

Test(lanes, find_the_goals_of_a_flow_where_earlier_rows_left_them) {
    cr_assert_eq(play("at.x = at.x + 3\n"
                      "if a.n > 2 then local _, _, cost = world:flow(Flow, 19, 0) a.x = cost end"),
                 0);
}

Test(lanes, end_at_an_exit_that_changes_what_later_rows_read) {
    cr_assert_eq(play("a.x = a.x + step if a.n == 70 then step = step + 1 end"), 1);
}

Test(lanes, leave_errors_to_the_interpreter) {
    cr_assert_eq(play("a.x = a.x + 1 a.x = 100 // (a.n - 30)"), 1);
    cr_assert_eq(play("a.x = a.x + 1 a.n = a.n + 56 a.n = a.n - 56"), 1);
    cr_assert_eq(play("a.x = (a.n - 30) / (a.n - 30)"), 1);
    cr_assert_eq(play("a.x = world:draw(a.n - 2)"), 1);
}

Test(lanes, miss_no_warning_of_a_write_that_an_edit_overwrites) {
    cr_assert_eq(play("a.x = a.x + 1 if a.n == 5 then world:edit(a.next, A).x = 0 end"), 1);
}
