// A store that nodes share, kept by NATS JetStream, which also decides who has which world.
//
// A node holds a lease, and a world belongs to the node that last appended to its journal, for as
// long as that has its lease. Every append names the one that it follows, so a node whose world has
// been taken can store nothing more. Unless it says otherwise, a function here waits for NATS.
#pragma once

#include <store/journal.h>

enum {
    ORR_MAX_NODE_URL_BYTES = 255,
    ORR_MAX_STORED_NAME_BYTES = 64,
    ORR_MAX_CLUSTER_SEGMENTS = 1000, // that are kept of one world
    ORR_MAX_CLUSTER_STREAMS = 256,
};

typedef struct orr_cluster orr_cluster;
typedef uint64_t orr_node; // drawn anew at each start; never 0

typedef struct {
    const char *name; // of letters, digits, '_' and '-'; several clusters can share NATS

    double lease_seconds;  // the first node fixes it for the cluster
    uint32_t stream_count; // the first node fixes it for the cluster
    bool allows_old_nats;  // a cluster of servers older than 2.10, which can lose worlds

    // Each path may be NULL.
    const char *credentials_path;
    const char *authority_path; // with it, or a certificate, TLS is required
    const char *certificate_path;
    const char *key_path;

    // Tells of a problem that keeps no world waiting. It may be NULL, and runs on any thread.
    void (*on_warning)(void *context, const orr_error *warning);
    void *context;

    // How long connecting, a request or closing waits for a silent NATS. 0 means 2 seconds.
    uint64_t timeout_ns;
} orr_cluster_desc;

// Fails in a build without libnats.
bool orr_check_cluster_support(orr_error *error);

// Makes its streams if need be. Close it as a store.
orr_cluster *orr_open_cluster(const orr_store_desc *store_desc, const orr_cluster_desc *desc,
                              orr_error *error);
orr_store *orr_cluster_store(orr_cluster *cluster);
orr_cluster_desc orr_describe_cluster(const orr_cluster *cluster); // with the values in force

// Nodes

// The callbacks run on threads of the store, and what they are given lasts until they return.
typedef struct {
    const char *url; // where clients reach this node
    void (*on_broadcast)(void *context, orr_node sender, orr_file_bytes body);
    void (*on_question)(void *context, orr_file_bytes question, const char *asker);
    void *context;
} orr_node_desc;

// Takes a lease, and renews it until the store is closed. It comes before any journal.
bool orr_join_cluster(orr_cluster *cluster, const orr_node_desc *desc, orr_error *error);

// No callback runs once this has returned.
void orr_stop_listening(orr_cluster *cluster);

// Neither call waits for NATS.
orr_node orr_own_node(const orr_cluster *cluster);
bool orr_check_lease(orr_cluster *cluster, orr_error *error);

// Fails once waiting is of no use: NATS has ended the connection for good, or has lost the streams.
// Closing the store then fails for the same reason.
bool orr_check_cluster(orr_cluster *cluster, orr_error *error);

// For the next ten seconds, this node's worlds share no messages.
void orr_suspend_sharing(orr_cluster *cluster);

typedef ORR_ARRAY_OF(orr_node) orr_nodes;

// Lists the nodes that have a lease.
bool orr_list_nodes(orr_cluster *cluster, orr_nodes *nodes, orr_error *error);

// Sends to every node, this one too. It may not arrive, and never does if it is too large.
void orr_broadcast(orr_cluster *cluster, orr_file_bytes body);
size_t orr_max_broadcast_bytes(orr_cluster *cluster);

// Messages under a topic, which is one word. Neither call waits for NATS, and a message may be lost
// as a broadcast may. With a `node` of 0 it goes to every node, this one too.
typedef void orr_topic_listener(void *context, orr_file_bytes body);
void orr_tell_node(orr_cluster *cluster, orr_node node, const char *topic, orr_file_bytes body);

// Call it after joining, on the same thread. The listener runs on threads of the store.
bool orr_listen_to_topic(orr_cluster *cluster, const char *topic, orr_topic_listener *listener,
                         void *context, orr_error *error);

// Asking fails with the error that the other node answers with. An answer of NULL is a success.
bool orr_ask_node(orr_cluster *cluster, orr_node node, orr_file_bytes question, orr_error *error);
void orr_answer_node(orr_cluster *cluster, const char *asker, const orr_error *error);

// Worlds

typedef struct {
    enum {
        ORR_NOWHERE,   // there is no such world
        ORR_AT_REST,   // it waits for its next join
        ORR_ORPHANED,  // it should run, and its node has gone or has let it go
        ORR_ELSEWHERE, // another node has it
    } kind;
    orr_node node;                        // that had it last
    char url[ORR_MAX_NODE_URL_BYTES + 1]; // of that node, if it is elsewhere
    uint64_t revision;
} orr_world_location;

// The world's journal must not be open here, unless it is being closed. If the journal is damaged,
// this fails with ORR_DAMAGED, and gives what a claim needs in order to start the name anew.
bool orr_find_world(orr_cluster *cluster, const char *world, orr_world_location *found,
                    orr_error *error);

// Takes a world that is not elsewhere. It fails with ORR_REPLACED if the journal has changed since
// it was found, and with ORR_DAMAGED if the end of it is incomplete. A world that is said to be
// nowhere starts anew. After a success, open the journal or else give up the claim.
bool orr_claim_world(orr_cluster *cluster, const char *world, const orr_world_location *found,
                     orr_error *error);
void orr_give_up_claim(orr_cluster *cluster, const char *world, orr_journal_ending ending);

// Waits until all that the world's journal has been given is stored.
bool orr_await_world(orr_cluster *cluster, const char *world, orr_error *error);

// Counts worlds whether loaded or not, and closed ones that are kept. A stream that does not answer
// is left out, so that the others can still take new worlds.
uint64_t orr_count_worlds(orr_cluster *cluster);

// An assignment says that a node runs a world, or did when it went. It is a hint, by which an
// orphaned world is found with no client asking for it.
typedef struct {
    orr_node node;
    char world[ORR_MAX_STORED_NAME_BYTES + 1];
} orr_assignment;

typedef ORR_ARRAY_OF(orr_assignment) orr_assignments;
bool orr_list_assignments(orr_cluster *cluster, orr_assignments *assignments, orr_error *error);
void orr_drop_assignment(orr_cluster *cluster, orr_node node, const char *world);
