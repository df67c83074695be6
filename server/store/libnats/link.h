// The table of cluster/nats.h, on libnats.
#pragma once

#include "cluster/nats.h"

#include <nats/nats.h>

#define MARK_HEADER "Orrery-Mark"
#define STARTS_HEADER "Orrery-Starts"

enum {
    REQUEST_TIMEOUT_MS = 2000
};

typedef struct {
    store__nats table;
    natsConnection *connection;
    jsCtx *jetstream;
} store__link;

// connection.c. The first is true for NATS_OK. The second's message lasts as long as `message`.
bool store__check_status(const store__link *link, natsStatus status, orr_error *error);
void store__unsubscribe(const store__link *link, natsSubscription *handle);
store__message store__view_message(natsMsg *message);

// streams.c
void store__add_stream_calls(store__nats *table);
