// Measures the ECS beside plain C and EnTT, and holds each figure to its target. A missed target is
// printed as MISSED. Only a wrong result makes the exit code 1.
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TRIALS = 9
};

typedef enum {
    PLAIN,
    ENTT,
    ORRERY,
    SIDE_COUNT,
    OWN_SET = SIDE_COUNT, // Orrery in the row SET
    OWN_LOOP,             // Orrery in the row ITERATE
    NO_SIDE,
} side;

#ifndef HAS_ENTT
#define run_entt NULL
#endif

static void run_own_set(job kind, trial *run) {
    (void)kind;
    run_orrery(SET, run);
}

static void run_own_loop(job kind, trial *run) {
    (void)kind;
    run_orrery(ITERATE, run);
}

static void run_c_or_typed(job kind, trial *run) {
    (kind == TYPED_SYSTEM || kind == TYPED_RANGE ? run_typed : run_orrery)(kind, run);
}

static const struct {
    const char *name;
    void (*run)(job kind, trial *run);
} sides[] = {
    {"plain C", run_plain}, {"EnTT", run_entt},           {"Orrery", run_c_or_typed},
    {"a set", run_own_set}, {"the C loop", run_own_loop},
};

static const struct {
    const char *name;
    const char *title;
    double at_most; // 0 for no target
    side times;     // whose figure `at_most` multiplies
} rows[] = {
    [ITERATE] = {"iterate", "iterate p += v * dt", 1.15, PLAIN},
    [ITERATE_ARCHETYPES] = {"archetypes", "the same over 256 archetypes", 1.15, PLAIN},
    [ITERATE_TREE] = {"tree", "the same over a tree", 1.15, PLAIN},
    [TYPED_SYSTEM] = {"lambda", "iterate in C++, with a lambda", 1.1, OWN_LOOP},
    [TYPED_RANGE] = {"range", "iterate in C++, with range-for", 0, OWN_LOOP},
    [PARENTS_FIRST] = {"parents", "add each parent's p, parents first", 4, PLAIN},
    [SPAWN] = {"spawn", "spawn one by one, memory reused", 1, ENTT},
    [SPAWN_BULK] = {"bulk", "spawn in bulk, fresh memory", 1.4, PLAIN},
    [DESTROY] = {"destroy", "destroy in random order", 0.6, ENTT},
    [TAG] = {"tag", "add a tag to all, then remove it", 2, ENTT},
    [SET] = {"set", "set", 2, ENTT},
    [SET_HOOKED] = {"hook", "set, with a hook", 2, ENTT},
    [SET_UNLIKE] = {"unlike", "set, no two neighbours alike", 0, ENTT},
    [EDIT] = {"edit", "edit", 2, OWN_SET},
    [EDIT_ITEM] = {"item", "edit one item of so many, and sync", 0, OWN_SET},
    [GET] = {"get", "get in random order", 1, ENTT},
    [CASCADE] = {"cascade", "destroy the tree's root", 1, ENTT},
    [MEMORY] = {"memory", "resident bytes", 40, NO_SIDE},
    [SAVE] = {"save", "save (plain C: memcpy the columns)", 10, PLAIN},
    [LOAD] = {"load", "load, memory reused (memcpy too)", 10, PLAIN},
    [LOAD_FRESH] = {"fresh", "load, fresh memory (memcpy too)", 10, PLAIN},
};

static uint32_t *shuffle(uint32_t count) {
    uint32_t *order = warm_array(count, sizeof *order);
    unsigned short seed[3] = {1, 2, 3};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = (uint32_t)nrand48(seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    return order;
}

static double run_trial(side who, job kind, trial *shared) {
    shared->best = 0;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        trial run = *shared;
        sides[who].run(kind, &run);
        shared->best = run.best;
        _Exit(EXIT_SUCCESS);
    }
    int status = -1;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
        fprintf(stderr, "%s failed at \"%s\"\n", sides[who].name, rows[kind].title);
        exit(EXIT_FAILURE);
    }
    return shared->best;
}

static void print_verdict(job kind, const double *best) {
    side base = rows[kind].times;
    if (base != NO_SIDE && best[base] == 0) {
        printf("  %s is not installed\n", sides[base].name);
        return;
    }
    double figure = base == NO_SIDE ? best[ORRERY] : best[ORRERY] / best[base];
    printf("%8.2f %s %-10s", figure, base == NO_SIDE ? " " : "x",
           base == NO_SIDE ? "" : sides[base].name);
    if (rows[kind].at_most == 0) {
        puts(" no target");
    } else {
        printf(" at most %-5g %s\n", rows[kind].at_most,
               figure <= rows[kind].at_most ? "met" : "MISSED");
    }
}

// The sides take turns, so that a noisy moment is not all one side's.
static void measure(job kind, trial *shared) {
    double best[NO_SIDE] = {0};
    side base = rows[kind].times;
    bool is_own = base == OWN_SET || base == OWN_LOOP; // the other sides have no such job
    for (int i = 0; i < TRIALS; i++) {
        for (side who = 0; who < NO_SIDE; who++) {
            bool runs = is_own ? who == ORRERY || who == base : who <= ORRERY && sides[who].run;
            double figure = runs ? run_trial(who, kind, shared) : 0;
            best[who] = i == 0 || figure < best[who] ? figure : best[who];
        }
    }
    printf("  %-36s", rows[kind].title);
    for (side who = 0; who < SIDE_COUNT; who++) {
        best[who] > 0 ? printf("%9.2f", best[who]) : printf("%9s", "-");
    }
    print_verdict(kind, best);
}

// JOB_COUNT for an unknown name.
static job job_named(const char *name) {
    job kind = 0;
    while (kind < JOB_COUNT && strcmp(rows[kind].name, name) != 0) {
        kind++;
    }
    return kind;
}

int main(int argument_count, char **arguments) {
    bool chosen[JOB_COUNT + 1] = {0};
    for (int i = 1; i < argument_count; i++) {
        chosen[job_named(arguments[i])] = true;
    }
    if (chosen[JOB_COUNT]) {
        fputs("The rows are:", stderr);
        for (job kind = 0; kind < JOB_COUNT; kind++) {
            fprintf(stderr, " %s", rows[kind].name);
        }
        fputs("\n", stderr);
        return 2;
    }
    trial *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(shared != MAP_FAILED);
    for (uint32_t count = 100000; count <= 1000000; count *= 10) {
        *shared = (trial){count, shuffle(count)};
        printf("\n%7u entities, ns of CPU for each  %9s%9s%9s\n", count, sides[PLAIN].name,
               sides[ENTT].name, sides[ORRERY].name);
        for (job kind = 0; kind < JOB_COUNT; kind++) {
            if (chosen[kind] || argument_count == 1) {
                measure(kind, shared);
            }
        }
    }
    return EXIT_SUCCESS;
}
