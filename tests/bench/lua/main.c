// What a Lua system costs, beside the same system in C and a bare Lua loop. Each figure is the best
// of several rounds, in which the forms take turns; each is checked by how far the entities went.
#include "../timing.h"
#include "bare.h"

#include <lua/lua_game.h>
#include <orrery/rehearsal.h>
#include <orrery/vectorize.h>
#include <support/memory.h>

#include <lauxlib.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define RATE_HZ 32.0
#define X_SPEED 3.0F
#define Y_SPEED (-4.0F)
#define CRUISE_SPEED 4.0F

enum {
    ROUNDS = 9
};

typedef struct {
    float x;
    float y;
} vector;

ORR_VECTORIZED static void move(orr_chunk *chunk) {
    vector *restrict position = orr_column(chunk, 0);
    const vector *restrict velocity = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        position[i].x += velocity[i].x * chunk->dt;
        position[i].y += velocity[i].y * chunk->dt;
    }
}

ORR_VECTORIZED static void cruise(orr_chunk *chunk) {
    vector *restrict position = orr_column(chunk, 0);
    const vector *restrict velocity = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        float share =
            CRUISE_SPEED / sqrtf(velocity[i].x * velocity[i].x + velocity[i].y * velocity[i].y);
        float step = chunk->dt * (share < 1 ? share : 1);
        position[i].x += velocity[i].x * step;
        position[i].y += velocity[i].y * step;
    }
}

typedef struct {
    const char *title;
    const char *system; // NULL: the bare loop
    uint32_t visits;    // of an entity, in a round
    int peer;           // the row that it is compared with, counted back from it
    double target;
    double speed; // as a share of the velocity
} form;

static const form forms[] = {
    {"move, bare Lua loop", NULL, 500000, .speed = 1},
    {"move, Lua interpreted", "move_entities", 500000, 1, 1.5, 1},
    {"move, C", "move_c", 50000000, .speed = 1},
    {"move, Lua columns", "move_columns", 50000000, 1, 3, 1},
    {"cruise, C", "cruise_c", 20000000, .speed = 0.8},
    {"cruise, Lua columns", "cruise_columns", 20000000, 1, .speed = 0.8},
};

static _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

// Adds the positions up, and sends them back to the origin.
static void collect(orr_chunk *chunk) {
    vector *position = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        *(double *)chunk->context += position[i].x + position[i].y;
        position[i] = (vector){0};
    }
}

static double time_form(const form *timed, orr_rehearsal *rehearsal, uint32_t count) {
    orr_world *world = orr_rehearsal_world(rehearsal);
    uint32_t ticks = ORR_MAX(timed->visits / count, 1);
    double sum = 0;
    double elapsed_ns;
    if (timed->system) {
        orr_enable_system(world, timed->system, true);
        double start_ns = cpu_ns();
        orr_rehearse_ticks(rehearsal, ticks);
        elapsed_ns = cpu_ns() - start_ns;
        orr_enable_system(world, timed->system, false);
        orr_visit(world, "Position", collect, &sum);
    } else {
        lua_State *lua = open_bare(count, X_SPEED, Y_SPEED);
        double start_ns = cpu_ns();
        for (uint32_t i = 0; i < ticks; i++) {
            step_bare(lua, 1 / RATE_HZ);
        }
        elapsed_ns = cpu_ns() - start_ns;
        sum = sum_bare(lua);
        lua_close(lua);
    }
    double expected = (X_SPEED + Y_SPEED) * timed->speed / RATE_HZ * ticks * count;
    if (fabs(sum / expected - 1) > 1e-3) {
        fail(timed->title, "the entities are not where they should be");
    }
    return elapsed_ns / ticks / count;
}

static orr_rehearsal *open_world(const orr_lua_game *game) {
    orr_error error;
    orr_rehearsal *rehearsal = orr_create_rehearsal(
        &(orr_rehearsal_desc){orr_lua_rules(game), .rate_hz = RATE_HZ}, &error);
    if (!rehearsal) {
        fail("game.lua", error.message);
    }
    return rehearsal;
}

static void time_all(const orr_lua_game *game, uint32_t count) {
    orr_rehearsal *rehearsal = open_world(game);
    orr_world *world = orr_rehearsal_world(rehearsal);
    const char *query = "Position, const Velocity";
    orr_add_system(world, &(orr_system_desc){"move_c", query, move, .disabled = true});
    orr_add_system(world, &(orr_system_desc){"cruise_c", query, cruise, .disabled = true});
    orr_spawn_many(world, count,
                   ORR_VALUES({orr_find_component(world, "Position")},
                              {orr_find_component(world, "Velocity"), &(vector){X_SPEED, Y_SPEED}}),
                   NULL);
    orr_sync(world);

    double best[ORR_COUNT_OF(forms)];
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < ORR_COUNT_OF(forms); i++) {
            double each_ns = time_form(&forms[i], rehearsal, count);
            best[i] = round == 0 ? each_ns : fmin(best[i], each_ns);
        }
    }
    printf("%u entities, in ns for each\n", count);
    for (size_t i = 0; i < ORR_COUNT_OF(forms); i++) {
        printf("  %-22s %8.2f", forms[i].title, best[i]);
        double ratio = best[i] / best[i - (size_t)forms[i].peer];
        if (forms[i].peer) {
            printf("  %5.2fx the row above", ratio);
        }
        if (forms[i].target != 0) {
            printf(" (at most %gx: %s)", forms[i].target,
                   ratio <= forms[i].target ? "met" : "MISSED");
        }
        printf("\n");
    }
    orr_destroy_rehearsal(rehearsal);
}

typedef struct {
    uint32_t count;
    uint16_t item;
} stack;

// A tick in which a system adds 1 to one item of a list.
static double time_list(const orr_lua_game *game, const char *system, uint32_t length,
                        uint32_t ticks) {
    orr_rehearsal *rehearsal = open_world(game);
    orr_world *world = orr_rehearsal_world(rehearsal);
    orr_component chest = orr_find_component(world, "Chest");
    stack *empty = calloc(length, sizeof *empty);
    orr_entity entity = orr_spawn_with(world, ORR_VALUES({chest, &(orr_list){empty, length}}));
    free(empty);
    orr_sync(world);
    orr_enable_system(world, system, true);
    double best_ns = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = cpu_ns();
        orr_rehearse_ticks(rehearsal, ticks);
        best_ns = fmin(best_ns, cpu_ns() - start_ns);
    }
    const orr_list *stacks = orr_get(world, entity, chest);
    uint32_t total = 0;
    for (uint32_t i = 0; stacks && i < stacks->count; i++) {
        total += ((const stack *)stacks->items)[i].count;
    }
    if (total != ROUNDS * ticks) {
        fail(system, "the list has lost a change");
    }
    orr_destroy_rehearsal(rehearsal);
    return best_ns / ticks;
}

static void time_lists(const orr_lua_game *game) {
    printf("one item of a list changed, in µs for each tick\n");
    for (uint32_t length = 100; length <= 100000; length *= 10) {
        double edit_ns = time_list(game, "count_by_edit", length, 10000);
        double set_ns = time_list(game, "count_by_set", length, ORR_MAX(100000 / length, 1));
        printf("  %7u items: world:edit %6.2f, world:set %10.2f\n", length, edit_ns / 1e3,
               set_ns / 1e3);
    }
}

static orr_lua_game *load_game(const char *path, orr_translating when) {
    orr_error error;
    orr_lua_game *game = orr_load_lua(&(orr_lua_desc){path}, &error);
    if (!game) {
        fail(path, error.message);
    }
    orr_set_translation(game, when);
    return game;
}

enum {
    BOUNCING_COUNT = 10000, // as in bounce.lua
    BOUNCING_TICKS = 30,
};

// Each of these returns the time of its ticks, and adds up the positions that they lead to.
static double bounce_tables(double *sum) {
    lua_State *lua = luaL_newstate();
    if (luaL_dofile(lua, BENCH_FOLDER "/tables.lua")) {
        fail("tables.lua", lua_tostring(lua, -1));
    }
    double start_ns = cpu_ns();
    for (int i = 0; i < BOUNCING_TICKS; i++) {
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 0);
    }
    double elapsed_ns = cpu_ns() - start_ns;
    lua_call(lua, 0, 1);
    *sum = lua_tonumber(lua, -1);
    lua_close(lua);
    return elapsed_ns;
}

static double bounce_entities(orr_translating when, double *sum) {
    orr_lua_game *game = load_game(BENCH_FOLDER "/bounce.lua", when);
    orr_rehearsal *rehearsal = open_world(game);
    double start_ns = cpu_ns();
    orr_rehearse_ticks(rehearsal, BOUNCING_TICKS);
    double elapsed_ns = cpu_ns() - start_ns;
    orr_visit(orr_rehearsal_world(rehearsal), "Position", collect, sum);
    orr_destroy_rehearsal(rehearsal);
    orr_unload_lua(game);
    return elapsed_ns;
}

// It gives its own best round. INFINITY if Node is not installed.
static double bounce_objects(double *sum) {
    FILE *node = popen("node '" BENCH_FOLDER "/objects.js' 2>/dev/null", "r");
    char line[128] = "";
    bool has_line = node && fgets(line, sizeof line, node);
    if (!node || pclose(node) != 0 || !has_line) {
        return INFINITY;
    }
    char *rest;
    double elapsed_ns = strtod(line, &rest);
    *sum = strtod(rest, NULL);
    return elapsed_ns;
}

static void time_bouncing(void) {
    static const char *const titles[] = {"plain Lua tables", "interpreted", "translated", "V8"};
    double v8_sum = 0;
    double best_ns[] = {INFINITY, INFINITY, INFINITY, bounce_objects(&v8_sum)};
    bool has_v8 = isfinite(best_ns[3]);
    for (int round = 0; round < ROUNDS; round++) {
        double sums[3] = {0};
        best_ns[0] = fmin(best_ns[0], bounce_tables(&sums[0]));
        best_ns[1] = fmin(best_ns[1], bounce_entities(ORR_TRANSLATE_NEVER, &sums[1]));
        best_ns[2] = fmin(best_ns[2], bounce_entities(ORR_TRANSLATE_IF_FASTER, &sums[2]));
        if (sums[0] != sums[1] || sums[0] != sums[2] || (has_v8 && sums[0] != v8_sum)) {
            fail("bounce", "the entities are not where they should be");
        }
    }
    printf("%d entities that move and bounce, in ns for each\n", BOUNCING_COUNT);
    for (size_t i = 0; i < ORR_COUNT_OF(titles) - !has_v8; i++) {
        printf("  %-22s %8.2f  %5.2fx plain tables\n", titles[i],
               best_ns[i] / BOUNCING_TICKS / BOUNCING_COUNT, best_ns[i] / best_ns[0]);
    }
    printf("  translated, at most 0.3x: %s\n", best_ns[2] <= 0.3 * best_ns[0] ? "met" : "MISSED");
    if (has_v8) {
        printf("  translated takes %.2fx V8's time; the aim is under 1x\n",
               best_ns[2] / best_ns[3]);
    } else {
        printf("  Node is not installed, so V8 is left out\n");
    }
}

int main(void) {
    time_bouncing();
    orr_lua_game *game = load_game(BENCH_FOLDER, ORR_TRANSLATE_NEVER);
    for (uint32_t count = 10000; count <= 1000000; count *= 10) {
        time_all(game, count);
    }
    time_lists(game);
    orr_unload_lua(game);
    return 0;
}
