// A data folder as a store. queue.c has its threads, worlds.c what waits for each world, and
// store.c the rest.
#pragma once

#include "entries.h"

typedef struct {
    orr_store base;
    store__lock lock;
    pthread_t threads[2];
    int thread_count;
    uint64_t round; // the syncer's

    // Under the store's lock.
    pthread_cond_t may_write;
    pthread_cond_t may_sync;
    LIST_HEAD(, store__world) worlds;
    STAILQ_HEAD(, store__entry) entries;
    store__entry *unconfirmed;
    store__entry *unwritten;
    store__entry *last_written; // or failed; NULL if the syncer has dealt with all of those
    bool sync_wanted;
    orr_error lock_fault;
    uint32_t fault_count; // of the worlds and the lock
    bool closing;
    bool abandoned;
} store__folder;

// queue.c
bool store__start_queue(store__folder *folder, orr_error *error);

// Waits until all is synced, but tries what has failed only once more.
bool store__stop_queue(store__folder *folder, orr_error *error);
bool store__check_queue(orr_store *store, orr_error *error);

// worlds.c. All are called under the store's lock.

// NULL if no journal of it is open or has anything left to store.
store__world *store__find_world(const store__folder *folder, const char *world_folder);

// For one more journal. NULL when out of memory.
store__world *store__hold_world(store__folder *folder, const char *world_folder);
void store__free_entries_before(store__world *world, const store__entry *end); // NULL for all
void store__free_worlds(store__folder *folder);

// Into the queue: at once, or with its world's next attempt.
void store__enqueue(store__folder *folder, store__entry *entry);

// Takes the first out of the queue. It is freed if it is stored, and else kept for a retry.
void store__dequeue(store__folder *folder);

// `error` is NULL once there is no fault.
void store__set_fault(store__folder *folder, orr_error *fault, const orr_error *error);
void store__fail_entry(store__folder *folder, const store__entry *entry, const orr_error *error);
bool store__check_faults(const store__folder *folder, orr_error *error);

// Begins the attempts that are due by then, and returns when the next one is.
uint64_t store__retry_worlds(store__folder *folder, uint64_t now_ns);
