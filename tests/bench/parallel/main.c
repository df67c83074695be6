// Two flocks with one seed take turns at the same ticks, one on a single thread and one on several.
// The times are by the wall clock, for whole ticks, and the gain is the median over the turns.
#include "../timing.h"

#include <lua/lua_game.h>
#include <orrery/module.h>
#include <orrery/threads.h>
#include <sim/sim.h>

#include <stdio.h>
#include <stdlib.h>

#define LEAST_LUA_GAIN 1.6 // on two threads

enum {
    TURNS = 21
};

typedef struct {
    const orr_game *game;
    const char *boids;
    const char *size;
    int ticks; // in a turn
} workload;

static orr_sim *start_flock(workload load, orr_executor executor) {
    orr_param params[] = {{"boids", load.boids}, {"size", load.size}};
    orr_sim_desc desc = {load.game, {.seed = 1, .executor = executor}, params, 2};
    orr_error error;
    orr_sim *sim = orr_create_sim(&desc, &error);
    if (!sim || !orr_start_sim(sim, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return sim;
}

static double time_tick_ms(orr_sim *sim, int ticks) {
    double start_ms = wall_ms();
    for (int i = 0; i < ticks; i++) {
        orr_begin_sim_tick(sim);
        orr_finish_sim_tick(sim);
    }
    return (wall_ms() - start_ms) / ticks;
}

static double median(double values[TURNS]) {
    sort_times(values, TURNS);
    return values[TURNS / 2];
}

static bool measure(workload load, orr_executor executor) {
    orr_sim *alone = start_flock(load, (orr_executor){0});
    orr_sim *helped = start_flock(load, executor);
    double alone_ms[TURNS];
    double helped_ms[TURNS];
    double gains[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        alone_ms[turn] = time_tick_ms(alone, load.ticks);
        helped_ms[turn] = time_tick_ms(helped, load.ticks);
        gains[turn] = alone_ms[turn] / helped_ms[turn];
    }
    bool same = orr_hash(orr_sim_world(alone)) == orr_hash(orr_sim_world(helped));
    bool is_lua = load.game != orrery_module.game;
    printf("%3s, %6s boids: %7.3f ms a tick on 1 thread, %7.3f on %u: %.2fx, %s",
           is_lua ? "Lua" : "C", load.boids, median(alone_ms), median(helped_ms),
           executor.thread_count, median(gains),
           same ? "with the same hash" : "BUT THE HASHES DIFFER");
    if (is_lua && executor.thread_count == 2) {
        printf("; at least %gx: %s", LEAST_LUA_GAIN,
               median(gains) >= LEAST_LUA_GAIN ? "met" : "MISSED");
    }
    printf("\n");
    orr_destroy_sim(alone);
    orr_destroy_sim(helped);
    return same;
}

int main(int count, char **arguments) {
    orr_error error;
    orr_lua_game *script = orr_load_lua(&(orr_lua_desc){BENCH_FOLDER "/flock.lua"}, &error);
    uint32_t thread_count = count > 1 ? (uint32_t)strtoul(arguments[1], NULL, 10) : 2;
    orr_threads *threads = script ? orr_create_threads(thread_count, &error) : NULL;
    if (!threads) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    // The first is the game's default, and the others are as dense.
    const workload loads[] = {{orrery_module.game, "2000", "2000", 60},
                              {orrery_module.game, "20000", "6325", 10},
                              {orrery_module.game, "200000", "20000", 1},
                              {orr_lua_rules(script), "20000", "6325", 10}};
    bool same = true;
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        same &= measure(loads[i], orr_threads_executor(threads));
    }
    orr_destroy_threads(threads);
    orr_unload_lua(script);
    return !same;
}
