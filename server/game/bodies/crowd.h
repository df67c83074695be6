// Works out where bodies that overlap push each other, with no regard to walls. It goes by the
// places of an index, so bodies that are near each other are near in memory.
#pragma once

#include "index.h"

// Two bodies are clear of each other if their centers are `clearance` apart along the normal.
typedef struct {
    bodies__vector normal; // out of the second
    double clearance;
    double share; // of a push, that the first takes
} bodies__separation;

typedef struct {
    bodies__pairs pairs;                          // whose bounds overlap
    ORR_ARRAY_OF(bodies__separation) separations; // by pair
    ORR_ARRAY_OF(bodies__vector) centers;         // by place; a caller may move them between rounds
} bodies__crowd;

// Finds the pairs among the items of an index that is built. Returns false when out of memory.
bool bodies__gather_crowd(bodies__crowd *crowd, const bodies__index *index);
void bodies__free_crowd(bodies__crowd *crowd);

// Moves the centers apart, in one round.
void bodies__part_crowd(bodies__crowd *crowd, const bodies__index *index);
