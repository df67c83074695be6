#include "trial.h"
#include "../timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void start_timing(trial *run) {
    run->started_ns = cpu_ns();
}

void stop_timing(trial *run, uint32_t repeats) {
    double each_ns = (cpu_ns() - run->started_ns) / repeats / run->count;
    run->best = run->best == 0 || each_ns < run->best ? each_ns : run->best;
}

// Anonymous pages only, and counted exactly, which /proc/self/statm does not do.
double resident_bytes(void) {
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    CHECK(file);
    char line[256] = "";
    while (strncmp(line, "Anonymous:", strlen("Anonymous:")) != 0) {
        CHECK(fgets(line, sizeof line, file));
    }
    fclose(file);
    return strtod(line + strlen("Anonymous:"), NULL) * 1024;
}

void *warm_array(uint32_t count, uint32_t item_size) {
    void *items = malloc((size_t)count * item_size);
    CHECK(items);
    explicit_bzero(items, (size_t)count * item_size);
    return items;
}

void fail_trial(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: wrong result: expected %s\n", file, line, condition);
    _Exit(EXIT_FAILURE);
}

double expected_sum(const trial *run, uint32_t steps) {
    double sum = 0;
    for (uint32_t i = 0; i < run->count; i++) {
        sum += start_of(i).x + SPEED * DT * (float)steps;
    }
    return sum;
}
