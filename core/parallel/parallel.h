// What the rest of the core needs to know of parallel systems. job.h explains them.
#pragma once

#include "commands/buffer.h"
#include "queries/walk.h"

#include <orrery/signal.h>

typedef struct orr__parallel_job orr__parallel_job;
typedef struct orr__thread orr__thread;

typedef enum {
    ORR__SERIAL, // no parallel system is running
    ORR__LENT,   // a parallel system is running, and this is the real world
    ORR__COPY,   // this is one thread's copy of a lent world
} orr__role;

typedef struct {
    orr__role role;
    orr__parallel_job *job; // made for the first parallel system that runs
    orr__thread *thread;
} orr__parallel;

bool orr__walk_in_parallel(orr_query *query, const orr__walk *walk);
bool orr__was_abandoned(const orr_world *world); // of the last such walk, if that succeeded
void orr__free_parallel_job(orr_world *world);

// The remaining calls are for a thread's copy of the world. A lent world refuses them.
bool orr__refuse_in_parallel(orr_world *world, const char *action);
orr_status orr__defer_report(orr_world *world);
orr__command *orr__defer_command(orr_world *world, orr_entity entity, orr__command_kind kind,
                                 orr_component component, uint32_t words);
orr__command *orr__defer_value(orr_world *world, orr_entity entity, orr__command_kind kind,
                               const orr__component *component, orr_entity target,
                               const void *value, orr_field_mask fields);
bool orr__defer_destroy(orr_world *world, orr_entity entity);
bool orr__defer_event(orr_world *world, orr_event event, bool queued);

// Replaces orr__refresh_space in a thread's copy of the world.
bool orr__share_index(orr_world *world, double width);
