// Who was playing in a tick, and where each was looking.
#pragma once

#include <sim/sim.h>
#include <sim/view_rules.h>
#include <support/map.h>
#include <support/space.h>

typedef struct {
    uint32_t client;
    bool narrowed; // it has a view or a group
    bool hiding;
} host__onlooker;

// One view of one player.
typedef struct {
    uint32_t client;
    orr_view_shape shape;
    double center[3]; // of a sphere
} host__lookout;

// Empty when zeroed.
typedef struct {
    ORR_ARRAY_OF(host__onlooker) players;
    orr_map places; // in `players`, plus 1, by entity
    ORR_ARRAY_OF(host__lookout) views;
    bool has_z;
} host__lookouts;

// Adds the views as of the last sync to those that it has. Of a player that it has already, it
// keeps the newer word. False when out of memory.
bool host__survey(host__lookouts *lookouts, orr_sim *sim);

// NULL unless the entity is one of its players.
const host__onlooker *host__onlooker_of(const host__lookouts *lookouts, orr_entity player);

typedef enum {
    OUT_OF_VIEW,
    IN_MARGIN,
    IN_VIEW,
} host__nearness;

// By the same tests as the spatial index makes.
host__nearness host__nearness_of(const host__lookouts *lookouts, const host__lookout *view,
                                 const orr_body *body);

// Nothing that lies wholly outside these bounds on x is in it, or in its margin.
void host__reach_of(const host__lookout *view, double *least_x, double *most_x);

void host__free_lookouts(host__lookouts *lookouts);
