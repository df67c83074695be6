// A game grows from a grammar, in which $X stands for one of the rule X's choices.
#include "random_games.h"

#include <support/errors.h>
#include <support/memory.h>

#include <stdio.h>
#include <string.h>

static const char declarations[] =
    "game.enum('Mood', { 'calm', 'wary', 'wild' })\n"
    "game.struct('Pair', { p = 'f32', q = 'i16' })\n"
    "local A = game.component('A', { f = 'f32', d = 'f64', i = 'i32', w = 'i64', u = 'u64',\n"
    "  s = 'u8', h = 'i16', on = 'bool', who = 'entity', mood = 'Mood', pair = 'Pair' })\n"
    "local B = game.component('B', { n = 'i32', x = 'f64', mood = 'Mood', on = 'bool', text = "
    "'string' })\n"
    "local At = game.component('At', { x = 'f32', y = 'f32' }, { spatial = true })\n"
    "local Cell = game.component('Cell', { x = 'u16', y = 'u16' })\n"
    "local Sky = game.component('Sky', { n = 'i32' })\n"
    "local Tag, Knows = game.component('Tag'), game.relation('Knows')\n"
    "local Map = game.grid('Map', { width = 6, height = 5, occupants = Cell, solid = 'wall',\n"
    "  fields = { wall = 'bool', wet = 'bool', n = 'i16', f = 'f32', mood = 'Mood' } })\n"
    "local Flow = game.flow('Flow', { grid = Map, goals = 'Tag', position = At })\n"
    "local K, count, flag = { n = 3, f = 0.25, 7, 1.5, -2, calm = 1, wary = 2.5, wild = -3 }, 2, "
    "true\n"
    "local FOUR, WET = { four = true }, { radius = 2, where = 'wet', without = 'Tag' }\n"
    "G = 5\n"
    "local function two(x, y) if x < y then return y, x end return x, y end\n"
    "local function tail(x) return two(x, count) end\n"
    "local function down(n) if n <= 0 then return 0 end return 1 + down(n - 1) end\n"
    "local function bump(value, by) value.d = value.d / 2 + (by or 1) end\n"
    "local function point(x, y) return { x = x, y = y } end\n"
    "function K.scale(self, x) return self.f * x end\n"
    "game.on_start(function(world)\n"
    "  local last = false\n"
    "  world:set_singleton(Sky, { n = 4 })\n"
    "  world:set_cell(Map, 2, 2, 'wall', true)\n"
    "  for n = 1, COUNT do\n"
    "    local e = world:spawn { A = { f = n / 4 - 2, d = n * 1.5 - 9, i = n - 6, w = n << n * 3, "
    "s = n,\n"
    "      on = n % 2 == 0, who = last, mood = n % 3 == 0 and 'wild' or 'calm' }, B = n % 4 > 0 "
    "and { n = n } or nil,\n"
    "      At = { x = n % 6, y = n % 5 }, Cell = { x = n % 6, y = n % 2 }, Tag = n % 3 == 0 and {} "
    "or nil }\n"
    "    if last then world:relate(e, Knows, last) world:relate(last, Knows, e) end\n"
    "    world:set_cell(Map, n % 6, n % 5, 'wet', true)\n"
    "    last = e\n"
    "  end\n"
    "end)\n"
    "game.system('cull', function(world)\n"
    "  for n, e in ipairs(world:select('A')) do if n > COUNT + 6 then world:destroy(e) end end\n"
    "end)\n";

typedef struct {
    char name;
    uint32_t leaf_count; // The first choices lead to no long text.
    const char *choices[64];
} rule;

// clang-format off
static const rule rules[] = {
    {'Y', 1, { // a system after its name
        "'A, At, ?B, ?Tag, singleton Sky', function(world, e, a, at, b, tagged, sky)\n$Fend)",
        "'A, const At, ?B, ?Tag, singleton Sky', function(world, e, a, at, b, tagged, sky)\n$Fend)",
        "'A, At, ?B, ?Tag, singleton Sky', function(world, e, a, at, b, tagged, sky)\n$Fend, "
            "{ order = 'random', immediate = true })",
        "'A, At, ?B, ?(Knows, *), singleton Sky', function(world, e, a, at, b, tagged, sky)\n$Fend)",
        "'A, At, ?B, ?Tag, singleton Sky, each (Knows, *)', function(world, _, a, at, b, tagged, sky, e)\n$Fend)",
        "'A, At, ?B, ?Tag, singleton Sky', function(world, e, a, at, b, tagged, sky)\n"
            "local i, j, x, y = a.i, a.s, a.f, $K\n$S$Sa.w = i ~ j a.d = x end, { parallel = true })",
        "function(world) for round = 1, 2 do local G = round * world.tick\n"
            "world:each('A, At, ?B, ?Tag, singleton Sky', function(e, a, at, b, tagged, sky)\n$Fend) end end)"}},
    {'F', 1, {"local i, j, x, y = a.i, a.s, a.f, $K\n$S$S$S$Sa.w = a.w ~ i ~ j << 8 a.d = x a.pair.p = y\n"}},
    {'B', 1, {"$S", "$S$S"}},
    {'S', 6, { // a statement
        "x = $N\n", "y = $N\n", "i = $I\n", "j = $I\n", "a.f = $N\n", "a.d = $N\n",
        "a.i = $I % 1000\n", "a.h, a.s = $U, $U\n", "a.u = $I\n", "a.pair.q = $U\n", "at.x = $U + 0.5\n",
        "a.on = $C\n", "a.mood = $M\n", "a.who = $E\n", "x, y = two($N, $N)\n", "x, y = tail($N)\n",
        "bump(a, $N) bump(a)\n", "x, y = y, x\n", "if b then b.x = $N b.mood = $M end\n",
        "if $C then\n$Bend\n", "if $C then\n$Belse\n$Bend\n", "if $C then\n$Selseif $C then\n$Send\n",
        "if $C and $C then return end\n",
        "for k = $U, $U do i = i + k\n$Bend\n", "for k = $U, -1.5, -2 do j = j + k\n$Send\n",
        "for k = 0.5, $U, $U - 1.5 do x = x + k if k < -9 then break end\n$Send\n",
        "for k = math.maxinteger - 2, math.maxinteger, $U do i = i ~ k end\n",
        "do local n = $U while n > 0 do n = n - 1\n$Sif $C then break end end end\n",
        "do local n = 0 repeat n = n + 1\n$Suntil n > 2 or $C end\n",
        "for o in $L do i = i + o if $C then break end end\n",
        "for n, o in ipairs($L) do j = j + n * o end\n", "for n, v in ipairs(K) do x = x + v * n end\n",
        "do local l = $L for o in l do for p in l do i = i + o * p end end end\n",
        "do local t = point($N, $N) local u = t u.x = t.y + 1 if $C then t.y = nil end x = t.x y = t.y or 2 end\n",
        "$W\n", "$W\n", "$W\n", "$W\n", "$W\n", "$W\n", "$W\n", "$W\n", "if $C and $C then $Z end\n"}},
    {'W', 1, { // a statement with the world
        "world:set($E or e, Tag)", "world:remove($E or e, 'Tag')", "world:set(e, B, { n = $U, x = $N })",
        "world:set($E or e, B, { mood = $M, on = $C })", "world:set(e, At, point($U, $U))",
        "if $C then world:remove(e, B) end", "if world:random() < 0.05 then world:destroy($E or e) end",
        "if world:random() < 0.1 then i = world:copy(e) end",
        "do local v = world:edit($E, B) if v then v.n = (v.n + $U) % 100 x = v.n v.mood = $M end end",
        "do local v = world:edit($E, A) if v then v.pair.q = 1 end end",
        "do local v = world:edit($E, A) if v then bump(v, $N) y = v.d end end",
        "do local v = world:get($E, B) if v then x = v.x world:set(e, B, { n = v.n % 9 + 1 }) end end",
        "if b then world:set(e, B, { n = world:get(e, B).n % 9 + 1 }) end",
        "if $C then world:disable($E or e) end", "world:enable($E or e)",
        "world:place(Map, e, $U, $U)", "world:set_cell(Map, $U, $U, 'n', $U)",
        "world:set_cell('Map', $U, $U, 'wet', $C)", "world:set_cell(Map, $U, $U, 'f', $N)",
        "world:set_cell(Map, $U, $U, 'mood', $M)",
        "do local p, q = world:random_empty_cell(Map) if p then world:place(Map, e, p, q) end end",
        "do local p, q = world:random_neighbor_cell(Map, $U, $U, $O) i, j = p or -1, q or -1 end",
        "do local p, q, cost = world:flow(Flow, $U, $U) if p then i, j, x = p, q, cost end end"}},
    {'Z', 1, { // a statement that is an error, or is not translated
        "count = count % 3 + 1", "flag = not flag", "K.n = K.n == 3 and 0.5 or 3", "FOUR.center = not FOUR.center or nil",
        "print(i, x, y)", "x = #('a' .. j)", "error('no')", "a.s = $I", "a.i = $N", "a.on = 1", "a.mood = 'glad'",
        "a.nothing = 1", "x = b.x + nil", "sky.n = 1", "i = i // (j - j)", "i = i % 0", "i = $N | 1", "x = unknown",
        "world:set(12345, Tag)", "world:set(e, B, { m = 1 })", "world:set(e, B, { text = 'a' })", "world:get(e, A).i = 1",
        "world:place(Map, e, 9, $N)", "i = world:random(0)", "x = '2' * x", "world:spawn { Tag = {} }", "world.has(e, A)",
        "for _ = 1, 2, 0 do end", "x = select('#', two(x, y))", "x = down(12)", "x = math.floor()", "x = math.max(x, a)",
        "world:set(e, 'Tog')", "i = world:count('A,,')", "x = a.mood < 'x' and 1 or 2", "world:edit(e, A).s = 256"}},
    {'N', 7, { // a number
        "x", "y", "a.f", "a.d", "$K", "i", "at.x",
        "$I", "($N + $N)", "($N - $N)", "($N * $N)", "($N / $N)", "($N % ($N + 0.0))", "($N // ($N * 1.0))", "($N ^ $N)",
        "($N ^ 2)", "(- $N)", "($N + 1)", "($N - 0)", "(2.5 * $N)", "($N % -1.5)", "($N // 2)", "($C and $N or $N)",
        "math.abs($N)", "math.sqrt($N)", "math.min($N, $N)", "math.max($N, $N, $N)", "math.clamp($N, $N, $N)",
        "math.floor($N)", "math.ceil($N)", "math.sin($N)", "math.cos($N)", "math.tan($N)", "math.exp($N)", "math.log($N)",
        "math.atan($N)", "math.atan($N, $N)", "world:random()", "math.random()", "world:draw($U)", "world:draw()",
        "world:random_between($N, $N)", "world:random_normal()", "K[a.mood]", "K[$U % 3 + 1]", "K:scale($N)",
        "(b and b.x or $N)", "a.pair.p", "(world:cell(Map, $U, $U, 'f') or 0)", "(two($N, $N))"}},
    {'K', 25, { // a constant
        "0", "1", "-1", "2", "0.0", "-0.0", "0.5", "-2.75", "3.0", "0.1", "1e308", "1e-320", "(0/0)", "math.huge",
        "-math.huge", "2^53", "2^63", "9007199254740993", "math.pi", "K.n", "K.f", "K[2]", "world.dt", "world.time",
        "world.rate"}},
    {'I', 9, { // an integer
        "i", "j", "a.i", "a.w", "a.u", "$J", "$J", "a.h", "e",
        "$U", "($I + $I)", "($I - $I)", "($I * $I)", "($I // ($I | 1))", "($I % ($I | 1))", "($I // -1)", "($I % -3)",
        "($I & $I)", "($I | 6)", "($I ~ $I)", "(~$I)", "($I << $I)", "($I >> $I)", "($I >> 3)", "($I << 62)", "(3 << $I)",
        "($I + 100)", "($I - 128)", "(- $I)", "($U * 1.0 | 0)", "math.abs($I)", "math.min($I, $I)", "($C and $I or $I)",
        "world:random(-5, $U)", "math.random($U + 1)", "#$L", "world:count('A, !Tag')", "down($U)", "($E or 0)",
        "world:count_neighbors(Map, $U, $U, $U, 'Tag')", "world:count_neighbors(Map, $U, $U, FOUR)",
        "(world:cell(Map, $U, $U * 2, 'n') or -1)", "world:singleton(Sky).n", "world:get(e, A).i"}},
    {'J', 17, { // an integer constant
        "0", "1", "-1", "7", "-64", "63", "64", "100000", "math.maxinteger", "math.mininteger", "count", "G", "sky.n",
        "world.tick", "world.seed", "Map.width", "K[1]"}},
    {'U', 6, {"0", "1", "3", "(i % 5)", "(j & 3)", "(a.s % 4)", "($I % 5)", "world:random(0, 4)"}}, // from 0 to 4
    {'C', 6, { // a boolean
        "a.on", "tagged", "flag", "(x < y)", "(i > 2)", "(b ~= nil)",
        "($N < $N)", "($N <= $N)", "($N == $N)", "($N ~= $N)", "($N > 1)", "($N >= -2.0)", "($N < 3)", "($N <= 0)",
        "($N == 0)", "($N == 0.5)", "($I < $I)", "($I <= $I)", "($I == $I)", "($I >= $N)", "(not $C)", "($C and $C)",
        "($C or $C)", "($C == $C)", "($M == $M)", "(a.mood ~= 'other')", "(a.mood == 1)", "(a.who == e)", "(A == B)",
        "world:has($E, Tag)", "world:alive($E)", "world:doomed($E)", "world:is_match($E, 'B, !Tag')",
        "world:enabled($E)", "world:line_of_sight(Map, at.x, $N, $U, 4.5)",
        "world:is_solid(Map, $U, $U)", "(world:cell(Map, $U, $U * 2, 'wet') == false)"}},
    {'M', 4, {"'calm'", "'wary'", "'wild'", "a.mood", "(b and b.mood or 'wary')", "world:cell(Map, $U, $U, 'mood')"}},
    {'E', 2, {"e", "a.who", "$L[$U]", "world:target(e, Knows)"}}, // an entity, or none
    {'L', 1, { // a list of entities
        "world:targets(e, Knows)", "world:select('Tag, B')",
        "world:targets($E, Knows, 'Tag')", "world:near(at.x, at.y, $U)",
        "world:near($U, $U, 0, 2.5, 'B')", "world:near($N, $U, 2, '!Tag, A')", "world:occupants(Map, $U, $U)",
        "world:occupants(Map, $U, $U, 'B')", "world:neighbors(Map, $U, $U, 1)",
        "world:neighbors(Map, $U, $U, { radius = $U, center = $C, query = 'B' })"}},
    {'O', 4, {"FOUR", "WET", "nil", "{ with = 'B' }", "{ radius = $U, four = $C }"}},
};
// clang-format on

typedef struct {
    FILE *out;
    uint64_t state;
    game_kind kind;
} writer;

static uint32_t pick(writer *game, uint32_t count) {
    game->state = game->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(game->state >> 33) % count;
}

static const rule *find_rule(char name) {
    const rule *found = rules;
    while (found->name != name) {
        found++;
        ORR_ASSERT(found < rules + ORR_COUNT_OF(rules));
    }
    return found;
}

static bool has_any(const char *text, const char *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (strstr(text, parts[i])) {
            return true;
        }
    }
    return false;
}

static bool leaves_lanes(const char *text) {
    static const char *const signs[] = {"world:", "random", "$W", "$L", "for ", "local n"};
    static const char *const reads[] = {"world:draw",
                                        "world:cell",
                                        "world:has",
                                        "world:alive",
                                        "world:flow",
                                        "world:is_solid",
                                        "world:count_neighbors",
                                        "world:target("};
    return has_any(text, signs, ORR_COUNT_OF(signs)) && !has_any(text, reads, ORR_COUNT_OF(reads));
}

static const char *choose(writer *game, const rule *from, uint32_t count) {
    const char *choice = from->choices[pick(game, count)];
    while (game->kind == FOR_LANES && leaves_lanes(choice) && pick(game, 16) > 0) {
        choice = from->choices[pick(game, count)];
    }
    return choice;
}

// The deeper it is, the likelier a leaf.
static void expand(writer *game, const char *text, uint32_t depth) {
    for (; *text; text++) {
        if (*text != '$') {
            fputc(*text, game->out);
            continue;
        }
        const rule *next = find_rule(*++text);
        uint32_t count = next->leaf_count;
        for (bool is_leaf = depth > 3 + pick(game, 4); !is_leaf && next->choices[count];) {
            count++;
        }
        expand(game, choose(game, next, count), depth + 1);
    }
}

char *make_random_game(uint64_t seed, game_kind kind) {
    char *source = NULL;
    size_t size = 0;
    writer game = {open_memstream(&source, &size), seed * 0x9e3779b97f4a7c15U, kind};
    ORR_ASSERT(game.out);
    fprintf(game.out, "local COUNT = %d ", kind == FOR_LANES ? 200 : 18);
    fputs(declarations, game.out);
    for (int i = 0; i < SYSTEMS_A_GAME; i++) {
        fprintf(game.out, "game.system('random%d', ", i);
        expand(&game, "$Y\n", 0);
    }
    fclose(game.out);
    return source;
}
