// What the rest of the core needs to know of parallel systems. crew.h explains them.
#pragma once

#include "commands/buffer.h"
#include "queries/walk.h"

#include <orrery/signal.h>

typedef struct orr__crew orr__crew;
typedef struct orr__lane orr__lane;

typedef enum {
    ORR__SERIAL, // no parallel system is running
    ORR__LENT,   // one is, and this is the real world
    ORR__LANE,   // this is one thread's stand-in for it
} orr__role;

typedef struct {
    orr__role role;
    orr__crew *crew; // made for the first parallel system that runs
    orr__lane *lane;
} orr__parallel;

bool orr__walk_in_parallel(orr_query *query, const orr__walk *walk);
void orr__free_crew(orr_world *world);

// These are for a world that is not serial. A lent one refuses them.
bool orr__refuse_in_parallel(orr_world *world, const char *action);
orr_status orr__defer_report(orr_world *world);
orr__command *orr__defer_command(orr_world *world, orr_entity entity, orr__command_kind kind,
                                 orr_component component, uint32_t words);
orr__command *orr__defer_value(orr_world *world, orr_entity entity, orr__command_kind kind,
                               const orr__component *component, const void *value,
                               orr_field_mask fields);
bool orr__defer_destroy(orr_world *world, orr_entity entity);
bool orr__defer_event(orr_world *world, orr_event event, bool queued);

// orr__refresh_space, for a lane.
bool orr__share_index(orr_world *world, double width);
