// The thread that removes messages which are no longer needed. Nothing waits for it.
#pragma once

#include "backend.h"
#include "streams.h"

#include <sys/queue.h>

typedef struct {
    store__streams *streams;
    store__thread thread;
    pthread_mutex_t lock;                           // may be taken under the store's lock
    TAILQ_HEAD(store__purges, store__purge) purges; // in the order in which they are due
} store__pruner;

bool store__start_pruner(store__pruner *pruner, orr_error *error);

// Spends up to half of the cluster's timeout on the purges that are due, and forgets the rest.
void store__stop_pruner(store__pruner *pruner);

// Removes the messages before `sequence`, or for 0 all. Out of memory, it does nothing.
void store__purge_later(store__pruner *pruner, store__address address, uint64_t sequence,
                        uint64_t delay_ns);
