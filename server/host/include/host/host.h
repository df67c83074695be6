// A host runs one world for its sessions: it paces the ticks, carries out requests, sends the state
// and writes the journal.
//
// It does no I/O. It takes messages and a time, and gives bytes, so a test can drive thousands of
// clients from a seed. One thread at a time may use it.
#pragma once

#include <history/playback.h>
#include <host/meters.h>
#include <sessions/admission.h>
#include <world/live.h>

#include <string.h>

typedef struct orr_host orr_host;
typedef struct orr_envelope orr_envelope;

typedef struct {
    char text[ORR_MAX_WORLD_NAME_BYTES + 1];
} orr_world_name;

// `name` has passed orr_check_world_name.
static inline orr_world_name orr_copy_world_name(orr_string name) {
    orr_world_name copy = {""};
    memcpy(copy.text, name.text, ORR_MIN(name.size, sizeof copy.text - 1));
    return copy;
}

typedef struct {
    double grace_seconds;
    double send_rate_hz; // 0 is every tick.
    uint32_t max_players;
    size_t max_backlog_bytes; // Beyond its snapshot, before a client's deltas are skipped.

    // In each limit below, 0 is none.
    uint32_t max_edit_ops;
    uint32_t max_sessions_per_address; // Counts those that have dropped. The next gets no grace.
    double commands_per_second;        // For each client that is not an admin.
    double bytes_per_second;           // For each client that is not an admin.
    uint32_t max_query_entities;       // The entities that one player's query may look over.
    double query_budget; // The entities that all queries together may look over in a second.
} orr_host_limits;

// A control that reaches past its world: `worlds`, `create`, `fork` or `close`.
typedef struct {
    const orr_request *request;
    orr_buffer *result;
    uint64_t ticket;
    bool is_pending; // Set it to answer later, through orr_host_controlled with the ticket.
} orr_server_control;

typedef struct {
    const char *name;
    orr_live *live; // Set either this or `playback`. Both are borrowed.
    orr_playback *playback;
    double speed; // Of a playback; 0 means 1.
    bool loop;
    bool paused;
    uint32_t lockstep; // How many players a tick waits for; with 0 it goes by the clock.
    orr_host_limits limits;
    orr_meters *meters;         // May be NULL.
    orr_carryovers *carryovers; // All hosts share it. With NULL, rates end with their session.

    // Called during orr_run_host, and only then.
    void (*deliver)(void *context, const orr_delivery *delivery);

    // Takes over an envelope of <host/exchange.h>, during orr_run_host. With NULL, the world's
    // entries stay in its outbox.
    void (*send)(void *context, orr_envelope *envelope);
    uint64_t seed; // For tokens and incarnations, so no other host, earlier or later, may have it.

    // Gives the Unix time in seconds. May be NULL.
    int64_t (*read_time)(void *context);

    // Carries out a control that reaches past this world. May be NULL.
    bool (*control)(void *context, orr_server_control *control, orr_error *error);

    // Packs the array of a welcome's `nodes`. May be NULL.
    void (*pack_nodes)(void *context, void *owner, orr_buffer *out);

    // Takes over the bytes, and answers later through orr_host_saved; or, out of memory, returns
    // false. May be NULL.
    bool (*save)(void *context, orr_buffer file);

    // Has the game's code loaded anew, and answers later, and in order, through orr_host_reloaded;
    // or, out of memory, returns false. May be NULL.
    bool (*reload)(void *context, bool lossy);

    // Connects one of the players who wait for a match, or returns false. In a tick, each has
    // joined before the next is asked for, so a join that closes the listing stops the rest. May be
    // NULL.
    bool (*admit)(void *context, uint64_t now_ns);

    // A player with this identity now has a session, or no longer has one. May be NULL.
    void (*on_identity)(void *context, const uint8_t *identity, bool has_session);
    void *context;
} orr_host_desc;

// NULL when out of memory.
orr_host *orr_create_host(const orr_host_desc *desc);
void orr_destroy_host(orr_host *host);

// The calls that take a peer only queue their work: follow them with orr_run_host. Connecting takes
// over the arrival's `hello`. A peer lasts until it is disconnected, even if the host has refused
// it. NULL when out of memory.
orr_peer *orr_connect_peer(orr_host *host, const orr_arrival *arrival, uint64_t now_ns);
void orr_disconnect_peer(orr_host *host, orr_peer *peer, uint64_t now_ns);

// Whether this player would take over a place that it already has, and so needs no free one.
bool orr_holds_place(const orr_host *host, const orr_arrival *arrival);

// Takes over any request but a `hello`.
void orr_host_request(orr_host *host, orr_peer *peer, orr_request *request, uint64_t now_ns);

// Gives those who have dropped their whole grace period again.
void orr_renew_grace(orr_host *host, uint64_t now_ns);

// How much of what was delivered to the peer still waits to be written.
void orr_host_backlog(orr_peer *peer, size_t backlog_bytes);

// The late answers to controls. `error` is NULL after a success, and `result` is then for the ack.
void orr_host_saved(orr_host *host, const orr_error *error);
void orr_host_controlled(orr_host *host, uint64_t ticket, const orr_buffer *result,
                         const orr_error *error);
void orr_host_reloaded(orr_host *host, const orr_buffer *result, const orr_error *error);

// orr_replace_sim, for a world that has clients: each gets the new schema and a snapshot.
bool orr_replace_hosted_sim(orr_host *host, orr_sim *next, orr_error *error);

typedef struct {
    bool lossy;
    bool dry_run;    // It only finds out whether the move would succeed.
    bool new_params; // The parameters differ on purpose, so that is not reported.
    void (*on_difference)(const orr_difference *difference, void *context); // May be NULL.
    void *context;
} orr_move_desc;

// Copies the world's state into a sim that has only been declared, and goes on with that. Takes
// over `next`, whatever comes of it.
bool orr_move_host(orr_host *host, orr_sim *next, const orr_move_desc *desc, orr_error *error);

// Does what is due, one tick at most, and returns when it should next be called.
uint64_t orr_run_host(orr_host *host, uint64_t now_ns);

// Publishes what is left, and closes every connection with this reason, now and from now on.
void orr_stop_host(orr_host *host, const char *reason);

typedef struct {
    bool is_used;    // The world has sent or taken an entry, at any time.
    bool is_settled; // See orr_is_settled.
    uint32_t count;  // Of the entries that wait for a receipt or an answer.
    uint64_t size_bytes;

    // Of the worlds that have had to be asked again, that which has taken nothing for the longest.
    orr_world_name slowest;
    uint64_t since_ns; // It is 0 if there is none.
} orr_outbox_status;

typedef struct {
    char world[ORR_MAX_WORLD_NAME_BYTES + 1];
    char game[ORR_MAX_NAME_BYTES + 1];
    uint64_t tick;
    double rate_hz;
    bool paused;
    bool finished;
    bool replay;
    uint32_t entity_count;
    uint32_t player_count; // In a replay, those who watch.
    uint32_t max_players;  // The lower of the game's cap and the operator's.
    uint32_t spectator_count;
    uint32_t admin_count;
    uint32_t connection_count;
    bool awaits_dismissed; // A player who was kicked or redirected may yet resume, to hear of it.
    uint64_t unconfirmed_count;    // The chunks that its journal has yet to confirm.
    uint64_t unconfirmed_since_ns; // When the journal last made progress on them.
    uint64_t dropped_tick_count;   // The ticks given up, when it was too late to catch up.
    uint64_t error_count;          // The game's errors since its code was loaded.
    uint64_t listing_revision;     // It changes with the listing or parameters; 0 in a replay.
    const char *down;              // Why the world is down. A host leaves this NULL.
    orr_outbox_status outbox;
} orr_host_status;

orr_host_status orr_status_of(const orr_host *host);

// `node` is the URL of the node that has the world, or NULL.
void orr_pack_status(orr_buffer *out, const orr_host_status *status, const char *node);
