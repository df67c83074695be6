// Signals, and the events that a transaction holds back.
#pragma once

#include <support/memory.h>

#include <orrery/signal.h>

typedef struct {
    void (*watch)(const orr_event *event, void *context);
    void *watch_context;
    ORR_ARRAY_OF(orr_event) held; // their arguments are the world's own copies
} orr__signals;

// After a commit, and on a rollback.
void orr__release_held_events(orr_world *world);
void orr__drop_held_events(orr_world *world);

void orr__free_signals(orr_world *world);
