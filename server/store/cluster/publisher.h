// This node's journals, and the two threads that get their messages stored.
//
// The sender publishes each journal's next message, and again if no ack comes. That is safe, since
// only one copy can follow the message before it. The resolver finds out why a message was refused,
// which takes a request that would hold up the sender. The sender also publishes the shared log's
// messages. The store's lock guards all that changes.
#pragma once

#include "log_writer.h"

typedef TAILQ_HEAD(, store__cluster_journal) store__cluster_journals;

typedef struct {
    orr_store *store;
    const store__lease *lease;
    store__pruner *pruner;
    void *acks; // the subscription
    store__thread sender;
    store__thread resolver;

    store__cluster_journals all;
    store__cluster_journals ready; // for the sender to look at
    store__cluster_journals sent;  // whose message waits for its ack, or to be sent again
    store__log_writer log;
    uint64_t last_id;
    pthread_cond_t progress; // signalled when a message is stored or a world is lost
    uint64_t progress_ns;
} store__publisher;

typedef struct store__cluster_journal {
    store__appender appender;
    store__publisher *publisher;
    uint32_t stream_index;
    TAILQ_ENTRY(store__cluster_journal) in_all;
    TAILQ_ENTRY(store__cluster_journal) in_list;
    store__cluster_journals *list; // `ready` or `sent`, or NULL while it is idle

    uint64_t resend_ns;
    bool is_answered;  // since its message was last sent
    bool is_refused;   // it waits for the resolver
    orr_error failure; // of its message, or ORR_OK
    orr_error fault;   // `failure` with the world's name before it

    bool is_claim; // it has been claimed, and not yet opened
} store__cluster_journal;

bool store__start_publisher(store__publisher *publisher, orr_error *error);

// Waits until every journal has ended, or until NATS has stored nothing for two seconds.
void store__stop_publisher(store__publisher *publisher);

// Frees the journals that are left after a stop, and fails if there were any.
bool store__free_journals(store__publisher *publisher, orr_error *error);

// Fails only if no journal can be stored, as a node that can store any should still get clients.
bool store__check_publisher(const store__publisher *publisher, orr_error *error);
bool store__check_cluster_journal(orr_journal *base, orr_error *error);

// The remaining functions are called under the store's lock.

bool store__append_to_cluster_journal(orr_journal *base, orr_journal_chunk chunk);

// NULL when out of memory.
store__cluster_journal *store__add_journal(store__publisher *publisher, const char *world);

// Skips journals that have nothing more to store, as the world may have a newer one.
store__cluster_journal *store__find_journal(const store__publisher *publisher, const char *world);

// Tells the sender that there may be something to send. A new term of the lease wakes them all.
void store__wake_journal(orr_journal *base);
void store__wake_journals(void *publisher);

// Waits until what the journal has been given is stored. It may be freed once the lock is released.
bool store__await_journal(store__cluster_journal *journal, orr_error *error);

// The sender frees it once its last message is stored.
void store__close_cluster_journal(orr_journal *base);
