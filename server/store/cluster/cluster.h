// The parts of a cluster's store, each of which uses only those before it. They stand behind
// store.c (the backend), nodes.c and ownership.c (the rest of <store/cluster.h>).
#pragma once

#include "log_collector.h"
#include "publisher.h"

enum {
    MAX_TOPICS = 4
};

typedef struct {
    orr_topic_listener *listener;
    void *context;
    void *subscriptions[2]; // for this node and for all; each may be NULL
} store__topic;

struct orr_cluster {
    orr_store base;
    store__streams streams;
    store__lease lease;
    store__pruner pruner;
    store__publisher publisher;
    store__log_cache log_cache;
    store__log_collector log_collector;

    orr_node_desc node;
    void *broadcasts; // a subscription, or NULL
    void *questions;  // a subscription, or NULL
    store__topic topics[MAX_TOPICS];
    uint32_t topic_count;
};
