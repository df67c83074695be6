// The thread that removes shared logs which are no longer written, once the journals have all their
// pieces. Every node collects all such logs, since their writers may be gone. Nothing waits for it.
//
// It also makes the stream of logs. A cluster that cannot have one works without, at a higher cost.
#pragma once

#include "log_reader.h"
#include "log_writer.h"

typedef struct {
    const store__log_writer *writer; // this node's
    store__log_cache *cache;
    store__pruner *pruner;
    store__thread thread;
    pthread_mutex_t lock; // guards `thread`
    bool has_warned;      // that there is no stream of logs
} store__log_collector;

bool store__start_log_collector(store__log_collector *collector, orr_error *error);
void store__stop_log_collector(store__log_collector *collector);
