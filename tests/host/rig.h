// A host on a fake clock, with clients whose sockets are function calls.
#pragma once

#include "support/compare.h"

#include <host/host.h>

#define SECOND_NS 1000000000ULL

typedef struct rig rig;

typedef struct {
    rig *rig;
    orr_encoding encoding;
    bool admin;
    uint32_t features;
    uint8_t guest; // 0 for none
    uint32_t secret;
    uint64_t address;
    const char *args; // of its join, as JSON; may be NULL

    orr_peer *peer; // NULL while it is not connected
    orr_decoder *decoder;
    orr_replica *replica;
    uint32_t id;
    uint64_t welcomed_seq;
    uint64_t welcomed_input;
    uint64_t applied_input; // as the last state said
    bool stalled;           // what it is sent counts as its backlog
    size_t backlog_bytes;
    ORR_ARRAY_OF(orr_shared *) unread; // held while it is stalled, as by a socket
    size_t received_bytes;

    bool closed;
    orr_status error;
    bool redirected;
    uint32_t wait_count;
    uint32_t finished_count;
    uint32_t snapshot_count; // on this connection
    uint32_t state_count;
    bool lost;
    bool between_parts;
    ORR_ARRAY_OF(uint32_t) events; // the `n` of each
    ORR_ARRAY_OF(orr_entity) left;

    uint64_t acked_seq;
    uint64_t ack_tick;
    orr_status ack_error;
    uint64_t ack_total; // its result's `total`; or the length of its list
} client;

struct rig {
    orr_live *live;
    orr_sim *sim;
    orr_world *world;
    orr_host *host;
    orr_host_limits limits;
    orr_carryovers *carryovers;
    uint64_t now_ns;
    uint64_t due_ns;
    uint32_t last_secret;
    ORR_ARRAY_OF(client *) clients;
    void (*on_ack)(const client *acked);
    void *context;

    // A rig that is one of several worlds sets these before it is loaded.
    const char *name;
    void (*send)(void *context, orr_envelope *envelope);
};

// Zeroed limits get defaults.
rig *create_rig(const orr_sim_desc *game, orr_host_limits limits);
void destroy_rig(rig *test);

// For a world that is loaded and unloaded. Its clients stay, and lose their connections.
rig *create_unloaded_rig(orr_host_limits limits);
orr_sim *start_sim(const orr_sim_desc *game);
void load_rig(rig *test, orr_sim *sim); // takes over the sim
void unload_rig(rig *test);

// Runs the host once, now.
void run_host(rig *test);

// Lets the clock go from one due time to the next.
void run_ticks(rig *test, uint64_t count);
void run_for(rig *test, uint64_t duration_ns);

// `options` gives the encoding, `admin`, `features`, `guest`, `address` and `args`.
client *add_client(rig *test, client options);
void connect_client(client *user, bool resuming);
void drop_client(client *user);
void set_stalled(client *user, bool stalled);
orr_entity player_of(const client *user);

// Each takes over the message, which packed_json makes.
orr_request *request_of(orr_buffer message);
void say(client *user, orr_buffer message);
