// The workload: round bodies among walls, each heading for the middle of its block of the map.
#pragma once

#include <math.h>
#include <stdint.h>

enum {
    RATE_HZ = 30,
    BLOCK_CELLS = 16,
    PEER_ITERATIONS = 3, // fewer than either peer's default
};

#define RADIUS 0.35F
#define SPEED 3.0F

typedef struct {
    float x;
    float y;
} pair;

typedef struct {
    uint32_t side;
    uint8_t *solid; // The cells along the edges are solid.
    uint32_t count;
    pair *starts;
} crowd;

typedef struct {
    const char *name;
    void *(*create)(const crowd *plan);
    void (*tick)(void *state);                    // steers every body, and then steps
    void (*finish)(void *state, pair *positions); // and frees the state
} engine;

static inline pair steer(float x, float y) {
    float dx = ((float)(int)(x / BLOCK_CELLS) + 0.5F) * BLOCK_CELLS - x;
    float dy = ((float)(int)(y / BLOCK_CELLS) + 0.5F) * BLOCK_CELLS - y;
    float scale = SPEED / sqrtf(dx * dx + dy * dy + 0.01F);
    pair velocity = {dx * scale, dy * scale};
    return velocity;
}

// The peers get each row's run of solid cells as one box. Returns its length, if one starts here.
static inline uint32_t run_at(const crowd *plan, uint32_t x, uint32_t y) {
    const uint8_t *row = plan->solid + y * plan->side;
    uint32_t length = 0;
    while ((x == 0 || !row[x - 1]) && x + length < plan->side && row[x + length]) {
        length++;
    }
    return length;
}

extern const engine orrery_engine;
extern const engine box2d_engine;
extern const engine chipmunk_engine;
