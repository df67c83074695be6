// Times a tick of a crowd in each engine by the CPU clock, and says how well each kept bodies
// apart. With the argument "alone", the peers are left out.
#include "../timing.h"
#include "crowd.h"

#include <orrery/random.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    GATHERING_TICKS = 60,
    TIMED_TICKS = 30,
    PILE_COUNT = 1000,
};

static const engine *const engines[] = {
    &orrery_engine,
#ifdef HAS_BOX2D
    &box2d_engine,
#endif
#ifdef HAS_CHIPMUNK
    &chipmunk_engine,
#endif
    NULL,
};

// A fifth of the cells are walls, and about half of the others start with a body.
static crowd make_crowd(uint32_t count) {
    uint32_t side = BLOCK_CELLS * (uint32_t)ceil(sqrt(count * 2.5) / BLOCK_CELLS);
    crowd plan = {side, calloc(side, side), 0, calloc(count, sizeof(pair))};
    uint8_t *taken = calloc(side, side);
    for (uint32_t i = 0; i < side * side; i++) {
        uint32_t x = i % side;
        uint32_t y = i / side;
        plan.solid[i] = !x || !y || x == side - 1 || y == side - 1 || orr_draw(1, i, 0) < 0.2F;
    }
    for (uint32_t draw = 0; plan.count < count; draw++) {
        uint32_t i = (uint32_t)((uint64_t)orr_draw_bits(2, draw, 0) * side * side >> 32);
        if (!plan.solid[i] && !taken[i]) {
            div_t cell = div((int)i, (int)side);
            taken[i] = 1;
            plan.starts[plan.count++] = (pair){(float)cell.rem + 0.5F, (float)cell.quot + 0.5F};
        }
    }
    free(taken);
    return plan;
}

static int by_x(const void *a, const void *b) {
    float left = ((const pair *)a)->x;
    float right = ((const pair *)b)->x;
    return (left > right) - (left < right);
}

// Of the pairs that overlap, as a share of a body's width.
static double mean_overlap(pair *at, uint32_t count) {
    qsort(at, count, sizeof *at, by_x);
    double sum = 0;
    double pairs = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = i + 1; j < count && at[j].x - at[i].x < 2 * RADIUS; j++) {
            double overlap = 1 - hypotf(at[j].x - at[i].x, at[j].y - at[i].y) / (2 * RADIUS);
            sum += fmax(overlap, 0);
            pairs += overlap > 0;
        }
    }
    return pairs > 0 ? sum / pairs : 0;
}

// Counts the bodies that are in a wall by more than a twentieth of their width.
static uint32_t count_in_walls(const crowd *plan, const pair *at) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < plan->count; i++) {
        int is_in = 0;
        for (int corner = 0; corner < 4; corner++) {
            float x = floorf(at[i].x + (corner & 1 ? RADIUS : -RADIUS));
            float y = floorf(at[i].y + (corner & 2 ? RADIUS : -RADIUS));
            float gap = hypotf(fmaxf(fabsf(at[i].x - x - 0.5F) - 0.5F, 0),
                               fmaxf(fabsf(at[i].y - y - 0.5F) - 0.5F, 0));
            is_in |= !(fminf(x, y) >= 0 && fmaxf(x, y) < (float)plan->side) ||
                     (plan->solid[(uint32_t)y * plan->side + (uint32_t)x] && gap < 0.9F * RADIUS);
        }
        count += (uint32_t)is_in;
    }
    return count;
}

static int compare(uint32_t count, int is_alone) {
    crowd plan = make_crowd(count);
    pair *positions = calloc(count, sizeof *positions);
    double own_ms = 0;
    int is_right = 1;
    for (size_t i = 0; engines[i] && (i == 0 || !is_alone); i++) {
        void *state = engines[i]->create(&plan);
        double start_ms = 0;
        for (int tick = 0; tick < GATHERING_TICKS + TIMED_TICKS; tick++) {
            start_ms = tick == GATHERING_TICKS ? cpu_ms() : start_ms;
            engines[i]->tick(state);
        }
        double tick_ms = (cpu_ms() - start_ms) / TIMED_TICKS;
        own_ms = i == 0 ? tick_ms : own_ms;
        engines[i]->finish(state, positions);
        uint32_t in_walls = count_in_walls(&plan, positions);
        is_right &= i > 0 || in_walls == 0;
        printf("%6u bodies  %-9s %8.2f ms a tick  overlap %4.1f%%  %5u in walls", count,
               engines[i]->name, tick_ms, 100 * mean_overlap(positions, count), in_walls);
        double ratio = tick_ms / own_ms;
        if (i > 0) {
            printf("  %5.1fx Orrery; at least 1: %s; aim 4: %s", ratio,
                   ratio > 1 ? "met" : "MISSED", ratio >= 4 ? "met" : "missed");
        }
        putchar('\n');
    }
    free(positions);
    free(plan.solid);
    free(plan.starts);
    return is_right;
}

static void time_pile(void) {
    crowd plan = make_crowd(PILE_COUNT);
    for (uint32_t i = 1; i < plan.count; i++) {
        plan.starts[i] = plan.starts[0];
    }
    void *state = orrery_engine.create(&plan);
    double worst_ms = 0;
    for (int tick = 0; tick < TIMED_TICKS; tick++) {
        double start_ms = cpu_ms();
        orrery_engine.tick(state);
        worst_ms = fmax(worst_ms, cpu_ms() - start_ms);
    }
    orrery_engine.finish(state, plan.starts);
    printf("%6u bodies on one spot: %.2f ms in the worst tick\n", plan.count, worst_ms);
    free(plan.solid);
    free(plan.starts);
}

int main(int argc, char **argv) {
    (void)argv;
#ifndef HAS_BOX2D
    puts("Box2D is not installed (libbox2d-dev).");
#endif
#ifndef HAS_CHIPMUNK
    puts("Chipmunk is not installed (libchipmunk-dev).");
#endif
    int is_right = compare(2000, argc > 1);
    is_right &= compare(50000, argc > 1);
    time_pile();
    return !is_right;
}
