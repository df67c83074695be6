// The recent past of one component's floats, for each entity, to draw it between two states.
#pragma once

#include <orrery/client.h>
#include <support/map.h>

typedef struct {
    uint32_t offset;
    bool is_double;
    bool is_angle;
} orr_float_place;

// A sample is a tick and then each float.
typedef struct {
    orr_entity entity;
    ORR_ARRAY_OF(double) samples;
} orr_trail;

typedef struct {
    char component[ORR_MAX_NAME_BYTES + 1];
    char angle[ORR_MAX_NAME_BYTES + 1];
    double jump;

    ORR_ARRAY_OF(orr_float_place) floats; // none while the schema lacks the component
    ORR_ARRAY_OF(uint8_t) value;          // room for one
    ORR_ARRAY_OF(orr_trail) trails;
    orr_map places; // an entity's index in `trails`, plus 1
} orr_trails;

// Each is false when out of memory.

// Forgets the past, and starts from the replica as it is.
bool orr_restart_trails(orr_trails *trails, orr_replica *replica);

// After a delta in which the entity came, went or changed. The delta before was of `previous_tick`,
// and nothing before `oldest_tick` will be asked for.
bool orr_extend_trail(orr_trails *trails, orr_replica *replica, orr_entity entity,
                      uint64_t previous_tick, double oldest_tick);

// Overwrites the floats of `value` with those of `tick`, if the entity has a trail.
void orr_read_trail(const orr_trails *trails, orr_entity entity, double tick, void *value);

void orr_free_trails(orr_trails *trails);
