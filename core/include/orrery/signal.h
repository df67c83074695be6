// Signals: typed messages between systems, which can also reach clients as events.
#pragma once

#include <orrery/component.h>

typedef orr_component orr_signal;

typedef struct {
    const char *name;
    const orr_field_desc *fields;
    size_t size;
    const void *defaults;
    bool local; // never sent to clients; described as ORR_REPLICATE_NONE
} orr_signal_desc;

orr_signal orr_define_signal(orr_world *world, const orr_signal_desc *desc);

// Clients get an event unless its signal is local: all of them, or those that it names.
typedef struct {
    orr_signal signal;
    const void *args; // NULL for the defaults
    uint32_t client;  // only this client
    orr_entity about; // only those who see this entity
} orr_event;

// Calls the receivers now. Inside a transaction it is queued instead.
orr_status orr_emit(orr_world *world, const orr_event *event);
