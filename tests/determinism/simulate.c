// `orrery run` for the games in C, with no library but libc, so that it builds for any machine.
//
//     simulate run GAME --ticks N [--set KEY=VALUE]...
#include <games/games.h>
#include <orrery/module.h>
#include <orrery/threads.h>
#include <sim/sim.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PARAMS = 8,
    THREADS = 3,
};

static const orr_game *find_game(const char *name) {
    const orr_game *const games[] = {&orr_swarm, &orr_blank, orrery_module.game, NULL};
    const orr_game *const *game = games;
    while (*game && strcmp((*game)->name, name) != 0) {
        game++;
    }
    return *game;
}

int main(int count, char **arguments) {
    orr_param params[MAX_PARAMS];
    orr_sim_desc desc = {count >= 5 ? find_game(arguments[2]) : NULL, {.seed = 1}, params};
    for (int i = 6; i < count && desc.param_count < MAX_PARAMS; i += 2) {
        char *value = arguments[i];
        const char *name = strsep(&value, "=");
        params[desc.param_count++] = (orr_param){name, value ? value : ""};
    }
    orr_error error = {.message = "usage: simulate run GAME --ticks N [--set KEY=VALUE]..."};
    orr_threads *threads = orr_create_threads(THREADS, &error);
    desc.world.executor = threads ? orr_threads_executor(threads) : (orr_executor){0};
    orr_sim *sim = threads && desc.game ? orr_create_sim(&desc, &error) : NULL;
    if (!sim || !orr_start_sim(sim, &error)) {
        fprintf(stderr, "%s\n", error.message);
        orr_destroy_sim(sim);
        orr_destroy_threads(threads);
        return 1;
    }
    orr_world *world = orr_sim_world(sim);
    for (uint64_t ticks = strtoull(arguments[4], NULL, 10); ticks > 0; ticks--) {
        orr_begin_sim_tick(sim);
        orr_finish_sim_tick(sim);
    }
    printf("tick %" PRIu64 " hash %016" PRIx64 "\n", orr_current_tick(world), orr_hash(world));
    orr_destroy_sim(sim);
    orr_destroy_threads(threads);
    return 0;
}
