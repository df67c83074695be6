// What the game and its tests share.
#pragma once

#include <orrery/game.h>

typedef struct {
    float x;
    float y;
} Position, Velocity, Steer;

typedef struct {
    uint32_t coins;
} Wallet;

extern const orr_game the_game;
