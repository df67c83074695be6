// What happens where a translation ends.
#include "twins.h"

#include <stdio.h>

// The body is that of a system over 40 entities, and starts on line 4.
static void start_system(twins *both, const char *declarations, const char *body,
                         orr_translating when) {
    static char source[4096];
    snprintf(
        source, sizeof source,
        "local A = game.component('A', { n = 'i32', x = 'f64' }) %s\n"
        "game.on_start(function(world) for n = 1, 40 do world:spawn { A = { n = n } } end end)\n"
        "game.system('s', 'A', function(world, e, a)\n%s\nend)",
        declarations, body);
    start_twins_from(both, source, when);
}

static orr_call_counts play(const char *declarations, const char *body, orr_translating when) {
    twins both;
    start_system(&both, declarations, body, when);
    tick_twins(&both, 20);
    orr_call_counts counts = count_calls(&both, "\"s\"");
    end_twins(&both);
    return counts;
}

Test(exits, take_only_the_entities_that_reach_them) {
    orr_call_counts counts =
        play("", "a.x = a.x + world:random()\nif a.n == 7 then a.x = #tostring(a.x) end",
             ORR_TRANSLATE_IF_FASTER);
    cr_assert_eq(counts.interpreted, 20);
    cr_assert_eq(counts.translated, 20UL * 39);
    cr_assert_str_eq(counts.remark,
                     "interpreted: game.lua:5: \"tostring\" is unknown, or is not translated");
}

Test(exits, repeat_no_write_draw_or_command) {
    orr_call_counts counts =
        play("local B = game.component('B', {}, { counted = true })",
             "a.n = a.n + world:random(9) world:set(e, B) if e < 9 then world:copy(e) end\n"
             "print(a.n, math.random())",
             ORR_TRANSLATE_ALWAYS);
    cr_assert_eq(counts.translated, 0);
}

Test(exits, are_made_for_a_second_set_only_if_the_same_call_made_the_first) {
    const char *declarations = "local B = game.component('B', { n = 'i32' })";
    const char *once = "world:set(game.WORLD, B, { n = a.n })";
    const char *twice = "for _ = 1, 2 do local b = world:get(e, B)\n"
                        "world:set(e, B, { n = b and b.n + 1 or 0 }) end";
    cr_assert_eq(play(declarations, once, ORR_TRANSLATE_ALWAYS).interpreted, 0);
    cr_assert_eq(play(declarations, twice, ORR_TRANSLATE_ALWAYS).translated, 0);
}

Test(exits, name_their_line_and_their_reason) {
    static const char *const cases[][2] = {
        {"world:spawn {}", "game.lua:4: world:spawn is not translated"},
        {"\nlocal _ = 'a' .. e", "game.lua:5: joining strings is not translated"},
        {"helper()", "game.lua:1: making a function is not translated"},
        {"a.n = a.n // (e - e)", "game.lua:4: an integer is divided by 0"},
        {"a.m = 1", "game.lua:4: A has no field \"m\""},
        {"if a.n == 1 then for _ = 1, 200000 do end end", "game.lua:4: a loop is very long"},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(cases); i++) {
        orr_call_counts counts = play("local function helper() return function() end end",
                                      cases[i][0], ORR_TRANSLATE_ALWAYS);
        cr_expect_str_eq(counts.remark + strlen("interpreted: "), cases[i][1]);
    }
}

Test(exits, are_told_of_before_any_call_reaches_them) {
    static const char *const cases[][2] = {
        {"a.x = world:get(e, A).n", ""},
        {"if a.n > 50 then\nworld:spawn {} end",
         "would be interpreted: game.lua:5: world:spawn is not translated"},
    };
    for (size_t i = 0; i < ORR_COUNT_OF(cases); i++) {
        twins both;
        start_system(&both, "", cases[i][0], ORR_TRANSLATE_IF_FASTER);
        orr_enable_system(orr_rehearsal_world(both.interpreted.rehearsal), "s", false);
        orr_enable_system(orr_rehearsal_world(both.translated.rehearsal), "s", false);
        tick_twins(&both, 1);
        orr_call_counts counts = count_calls(&both, "\"s\"");
        cr_expect_str_eq(counts.place, "game.lua:3");
        cr_expect_eq(counts.translated + counts.interpreted, 0);
        cr_expect_str_eq(counts.remark, cases[i][1]);
        end_twins(&both);
    }
}

// The inner world:each shares the outer one's translation, and has checked it last.
Test(exits, see_what_changes_after_a_call_of_the_same_function) {
    twins both;
    start_twins_from(
        &both,
        "local A, step, depth = game.component('A', { n = 'i32' }), 1, 0\n"
        "game.on_start(function(world) for n = 1, 20 do world:spawn { A = { n = n } } end end)\n"
        "local function walk(world) world:each('A', function(_, a)\n"
        "  if a.n == 5 and depth == 0 then depth = 1 walk(world) depth, step = 0, 7 end\n"
        "  a.n = a.n + 100 * step end) end\n"
        "game.system('s', walk)",
        ORR_TRANSLATE_ALWAYS);
    tick_twins(&both, 1);
    end_twins(&both);
}

Test(exits, see_what_other_code_has_changed) {
    static const char *const changes[] = {
        "step = step + 1",
        "step = step == 1 and 0.5 or 1",
        "T.on = not T.on",
        "f = f == math.abs and function(n) return n // 2 end or math.abs",
        "local old = math.floor math.floor = math.ceil math.ceil = old",
        "setmetatable(T, not getmetatable(T) and { __index = { extra = 3 } } or nil)",
    };
    for (size_t i = 0; i < ORR_COUNT_OF(changes); i++) {
        char declarations[512];
        snprintf(declarations, sizeof declarations,
                 "local step, T, f = 1, { on = true }, math.abs local function change() %s end "
                 "game.system('changer', change)",
                 changes[i]);
        const char *body =
            "a.x = f(a.x + step) + math.floor(a.n / 7) + (T.on and 1 or 0) + (T.extra or 0)\n"
            "if a.n == 9 or a.n == 30 then change() end";
        cr_expect_gt(play(declarations, body, ORR_TRANSLATE_ALWAYS).translated, 700);
        cr_expect_gt(play(declarations, body, ORR_TRANSLATE_IF_FASTER).translated, 0);
    }
}

Test(exits, see_what_a_hook_changes_between_two_turns) {
    twins both;
    start_twins_from(
        &both,
        "local A, Tag = game.component('A', { n = 'i32' }), game.component('Tag') local tagged = "
        "0\n"
        "game.on_start(function(world) for _ = 1, 40 do world:spawn { A = {} } end end)\n"
        "game.hook('Tag', { on_set = function() tagged = tagged + 1 end })\n"
        "game.system('s', 'A', function(world, e, a) a.n = tagged world:set(e, Tag) end, { "
        "immediate = true })",
        ORR_TRANSLATE_ALWAYS);
    tick_twins(&both, 2);
    cr_assert_eq(count_calls(&both, "\"s\"").translated, 80);
    end_twins(&both);
}

// Each variable is an integer or a float by itself, which makes 2^16 versions of the last line.
Test(exits, bound_the_translation_of_a_function_with_many_paths) {
    char body[2048] = "";
    for (int i = 0; i < 16; i++) {
        snprintf(body + strlen(body), sizeof body - strlen(body),
                 "local %c = world:random() < 0.5 and 1 or 0.5 ", 'B' + i);
    }
    snprintf(body + strlen(body), sizeof body - strlen(body),
             "a.x = B + C + D + E + F + G + H + I + J + K + L + M + N + O + P + Q");
    cr_assert(strstr(play("", body, ORR_TRANSLATE_ALWAYS).remark, "too many ways"));
}

Test(exits, leave_an_endless_loop_to_the_budget) {
    static const char *const loops[] = {
        "while true do end", "::again:: goto again", "for _ = 1.0, math.huge do end",
        "while true do world:copy(e) end", "repeat a.n = 1 until false"};
    for (size_t i = 0; i < ORR_COUNT_OF(loops); i++) {
        twins both;
        start_system(&both, "game.budget { seconds = 0.05 }", loops[i], ORR_TRANSLATE_ALWAYS);
        twin *one = &both.translated;
        orr_set_budgets(orr_rehearsal_sim(one->rehearsal), ORR_BUDGETS_STRICT);
        orr_rehearse_ticks(one->rehearsal, 1);
        cr_assert(ORR_PUSH(NULL, &one->said, '\0'));
        cr_expect(strstr(one->said.items, "ran out of time"), "%s: %s", loops[i], one->said.items);
        cr_expect_eq(orr_select(orr_rehearsal_world(one->rehearsal), "A").count, 40);
        end_twins(&both);
    }
}
