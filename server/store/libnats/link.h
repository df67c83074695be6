// A connection of libnats, and what every use of it needs. connection.c opens it, and fills the
// table of cluster/nats.h.
#pragma once

#include "cluster/layout.h"

#include <nats/nats.h>

#define MARK_HEADER "Orrery-Mark"
#define STARTS_HEADER "Orrery-Starts"

typedef struct {
    store__nats table;
    natsConnection *connection;
    jsCtx *jetstream;
    int64_t timeout_ms;
} store__link;

// Succeeds for NATS_OK, and else says what is wrong in words that suit an operator.
bool store__check_status(const store__link *link, natsStatus status, orr_error *error);
const char *store__explain_status(natsStatus status);

// The view lasts as long as the message.
store__message store__view_message(natsMsg *message);
void store__unsubscribe(const store__link *link, natsSubscription *handle);

// Each fills in its part of the table: link.c for plain messages, and jetstream.c for streams.
void store__add_message_calls(store__nats *table);
void store__add_stream_calls(store__nats *table);
