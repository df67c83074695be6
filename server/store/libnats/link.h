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

// connection.c. The checks are true for NATS_OK. A view lasts as long as its message.
bool store__check_status(const store__link *link, natsStatus status, orr_error *error);
bool store__check_jetstream(const store__link *link, natsStatus status, jsErrCode code,
                            orr_error *error);
void store__unsubscribe(const store__link *link, natsSubscription *handle);
store__message store__view_message(natsMsg *message);

// servers.c
natsStatus store__set_servers(natsOptions *options, const char *urls);

// streams.c. The second is the table's `read`, which may leave the bodies out.
void store__add_stream_calls(store__nats *table);
bool store__read_stream(const store__link *link, store__place place, uint64_t sequence,
                        bool has_bodies, store__reader *reader, void *context, orr_error *error);

// These are calls of the table, in traits.c, creating.c and purging.c.
bool store__find_traits(store__nats *nats, const char *stream, store__traits *traits,
                        orr_error *error);
bool store__add_stream(store__nats *nats, const store__stream *stream, orr_error *error);
bool store__purge_subject(store__nats *nats, store__place place, uint64_t sequence, bool *has_more,
                          orr_error *error);
