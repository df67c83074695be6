// Games of random systems, which use all that is translated, and some of what is not.
#pragma once

#include <stdint.h>

enum {
    SYSTEMS_A_GAME = 8
};

typedef enum {
    OF_ALL_KINDS,
    FOR_LANES, // many entities, and few loops or calls of the world
} game_kind;

// Returns the source, for the caller to free. It expects `game` to have been required.
char *make_random_game(uint64_t seed, game_kind kind);
