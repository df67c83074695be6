// A small game that uses one of everything, so that hostile input has much to reach.
#pragma once

#include <sim/sim.h>

enum {
    BAZAAR_MAX_ENTITIES = 600 // more than two pages of a replica
};

extern const orr_game bazaar;

// Neither started nor restored. NULL when out of memory.
orr_sim *create_bazaar(orr_error *error);
