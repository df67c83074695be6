// A shooting range: a target that runs round a circle, and players who walk and shoot from its
// middle.
#pragma once

#include "rig.h"

typedef struct {
    float aim_x;
    float aim_y;
    int8_t walk; // from -1 to 1
    bool shoot;
    bool finish;
} range_input;

// On each player's own entity.
typedef struct {
    int32_t walked;
    uint32_t shots;
    uint32_t hits;       // on the target as it was seen
    uint32_t plain_hits; // on the target as it is
} range_tally;

// Its command "quit" redirects to the world "lobby".
extern const orr_game range_game;

range_tally tally_of(const client *user);

// The target, as the client has it.
orr_point replicated_target(const client *user);

void send_input(client *user, uint64_t number, range_input input, double seen_tick);
