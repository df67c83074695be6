// What a client draws: the clock and the trails, kept in step with the replica.
#pragma once

#include "server_clock.h"
#include "trails.h"

typedef struct {
    orr_server_clock clock;
    ORR_ARRAY_OF(orr_trails) components;
    bool lacks_memory;
} orr_motion;

bool orr_init_motion(orr_motion *motion, const orr_interpolation_desc *descs, orr_error *error);
void orr_free_motion(orr_motion *motion);

// For the decoder: the user's observer, with the trails kept ahead of it.
orr_replica_observer orr_motion_observer(orr_client *client);

// After a change of schema.
void orr_restart_motion(orr_client *client);

// Brings the status's times up to now.
void orr_advance_motion(orr_client *client);
