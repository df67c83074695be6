// A parallel system has the result that it would have without that option.
#include "twins.h"

#include <stdio.h>

enum {
    COUNT = 600,
    TICKS = 20,
};

// Returns how many of the ticks ran in parallel.
static uint64_t play(const char *query, const char *body) {
    char source[2048];
    snprintf(
        source, sizeof source,
        "local At = game.component('At', { x = 'f32', y = 'f32' }, { spatial = true })\n"
        "local Push, Tag, total = game.component('Push', { x = 'f32' }), game.component('Tag'), 0\n"
        "game.on_start(function(world) for n = 1, %d do\n"
        "  world:spawn { At = { x = n %% 25, y = n // 25 }, Push = {}, Tag = n %% 3 == 0 and {} or "
        "nil } end end)\n"
        "game.system('s', '%s', function(world, e, at, push, same)\n%s\nend, { parallel = true })\n"
        "game.system('drift', 'At, const Push', function(_, _, at, push) at.x = at.x + push.x / 64 "
        "end)",
        COUNT, query, body);
    twins both;
    start_twins_from(&both, source, ORR_TRANSLATE_IF_FASTER);
    tick_twins(&both, TICKS);
    uint64_t parallel = count_calls(&both, "\"s\"").parallel;
    end_twins(&both);
    return parallel / COUNT;
}

#define NEIGHBORS                                                                                  \
    "push.x = 0 for other in world:near(at.x, at.y, 1.5) do push.x = push.x + at.x - "             \
    "world:get(other, At).x end"

Test(parallel, runs_what_only_reads_others_and_writes_its_own) {
    cr_assert_eq(play("const At, Push, ?Tag", NEIGHBORS), TICKS);
    cr_assert_eq(
        play("At, Push, ?Tag",
             "at.y = at.y + world:draw() * (same and 1 or -1) + #world:near(at.x, at.y, 2, 'Tag')"),
        TICKS);
}

Test(parallel, is_serial_where_one_call_could_see_another) {
    cr_assert_eq(play("At, Push, ?Tag", NEIGHBORS " at.x = at.x + 0.25"), 0);
    cr_assert_eq(play("At, Push, ?Tag", "push.x = world:random()"), 0);
    cr_assert_eq(play("At, Push, ?Tag", "total = total + 1 push.x = total"), 0);
    cr_assert_eq(play("At, Push, ?Tag", "world:set(e, Push, { x = at.y })"), 0);
}

Test(parallel, drops_a_run_in_which_one_call_fails_and_tries_again_later) {
    cr_assert_eq(play("At, Push, ?Tag",
                      "at.y = at.y + 1 if world.tick == 2 and e == 500 then error('no') end"),
                 TICKS - 17);
}
