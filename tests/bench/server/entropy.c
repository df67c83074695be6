#include "entropy.h"

#include <orrery/ecs.h>

#include <err.h>
#include <math.h>
#include <stdlib.h>

enum {
    LANES = 3,
    HP_LANE = 2,
    SYMBOLS = 1 << 12, // more than a residual can span
    LEAD_IN_TICKS = 2,
};

typedef struct {
    long value[LANES];
    long step[LANES];
} past;

// Those that cannot move are told apart, since a coder would learn which they are.
typedef double histogram[2][LANES][SYMBOLS];

static void count_tick(orr_world *world, orr_entities entities, past *pasts, double weight,
                       histogram counts) {
    orr_component position = orr_find_component(world, "Position");
    orr_component velocity = orr_find_component(world, "Velocity");
    orr_component health = orr_find_component(world, "Health");
    for (uint32_t i = 0; i < entities.count; i++) {
        const float *at = orr_get(world, entities.ids[i], position);
        const uint16_t *hp = orr_get(world, entities.ids[i], health);
        long values[LANES] = {lrint(at[0] / 0.01), lrint(at[1] / 0.01), *hp};
        bool moves = orr_has(world, entities.ids[i], velocity);
        for (int lane = 0; lane < LANES; lane++) {
            long step = values[lane] - pasts[i].value[lane];
            long residual = lane == HP_LANE ? step : step - pasts[i].step[lane];
            counts[moves][lane][(unsigned long)residual % SYMBOLS] += weight;
            pasts[i].value[lane] = values[lane];
            pasts[i].step[lane] = step;
        }
    }
}

static double bits_of(const double counts[SYMBOLS]) {
    double total = 0;
    for (size_t i = 0; i < SYMBOLS; i++) {
        total += counts[i];
    }
    double bits = 0;
    for (size_t i = 0; i < SYMBOLS; i++) {
        bits += counts[i] > 0 ? counts[i] * log2(total / counts[i]) : 0;
    }
    return bits;
}

double measure_entropy(orr_world *world, void (*tick)(void *context), void *context, int count) {
    orr_query *swarm = orr_create_query(world, "const Position, const Health");
    past *pasts = calloc(orr_matches(swarm).count, sizeof *pasts);
    histogram *counts = calloc(1, sizeof *counts);
    if (!pasts || !counts) {
        errx(1, "out of memory");
    }
    for (int done = -LEAD_IN_TICKS; done < count; done++) {
        tick(context);
        count_tick(world, orr_matches(swarm), pasts, done >= 0, *counts);
    }
    double bits = 0;
    for (int lane = 0; lane < LANES; lane++) {
        bits += bits_of((*counts)[false][lane]) + bits_of((*counts)[true][lane]);
    }
    free(pasts);
    free(counts);
    return bits / 8 / count;
}
