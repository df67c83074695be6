// Two flocks with one seed take turns at the same ticks, one on a single thread and one on several.
// The times are by the wall clock, for whole ticks, and the gain is the median over the turns.
#include <orrery/module.h>
#include <orrery/threads.h>
#include <sim/sim.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    TURNS = 21
};

typedef struct {
    const char *boids;
    const char *size;
    int ticks; // in a turn
} workload;

static orr_sim *start_flock(workload load, orr_executor executor) {
    orr_param params[] = {{"boids", load.boids}, {"size", load.size}};
    orr_sim_desc desc = {orrery_module.game, {.seed = 1, .executor = executor}, params, 2};
    orr_error error;
    orr_sim *sim = orr_create_sim(&desc, &error);
    if (!sim || !orr_start_sim(sim, &error)) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    return sim;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double time_tick_ms(orr_sim *sim, int ticks) {
    double start_ms = now_ms();
    for (int i = 0; i < ticks; i++) {
        orr_begin_sim_tick(sim);
        orr_finish_sim_tick(sim);
    }
    return (now_ms() - start_ms) / ticks;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[TURNS]) {
    qsort(values, TURNS, sizeof *values, compare);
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
    printf("%7s boids: %7.3f ms a tick on 1 thread, %7.3f on %u: %.2fx, %s\n", load.boids,
           median(alone_ms), median(helped_ms), executor.thread_count, median(gains),
           same ? "with the same hash" : "BUT THE HASHES DIFFER");
    orr_destroy_sim(alone);
    orr_destroy_sim(helped);
    return same;
}

int main(int count, char **arguments) {
    // The first is the game's default, and the others are as dense.
    static const workload loads[] = {
        {"2000", "2000", 60}, {"20000", "6325", 10}, {"200000", "20000", 1}};
    orr_error error;
    orr_threads *threads =
        orr_create_threads(count > 1 ? (uint32_t)strtoul(arguments[1], NULL, 10) : 2, &error);
    if (!threads) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    bool same = true;
    for (size_t i = 0; i < sizeof loads / sizeof *loads; i++) {
        same &= measure(loads[i], orr_threads_executor(threads));
    }
    orr_destroy_threads(threads);
    return !same;
}
