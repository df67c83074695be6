// A data folder as a store. queue.c has its threads, and store.c the rest.
#pragma once

#include "entries.h"

typedef struct {
    orr_store base;
    int lock_descriptor;
    pthread_t threads[2];
    int thread_count;

    // Under the store's lock.
    pthread_cond_t may_write;
    pthread_cond_t may_sync;
    STAILQ_HEAD(, store__entry) entries;
    store__entry *unconfirmed;
    store__entry *unwritten;
    store__entry *last_written; // NULL if all that is written has been synced
    bool sync_wanted;
    bool write_failing;
    bool sync_failing;
    orr_error failure;
    bool closing;
    bool abandoned;
} store__folder;

bool store__start_queue(store__folder *folder, orr_error *error);

// Waits until all is synced, but does not try a failure again.
bool store__stop_queue(store__folder *folder, orr_error *error);
bool store__check_queue(orr_store *store, orr_error *error);

// Under the store's lock.
void store__enqueue(store__folder *folder, store__entry *entry);
