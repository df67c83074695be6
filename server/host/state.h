// The inside of a host, shared by its parts:
//
//     host.c       the run: when to tick, and when to publish
//     sessions.c   seats that outlast a connection, and the acks that they keep
//     requests.c   the queue of inputs and requests, and what may be carried out when
//     controls.c   an admin's controls
//     fanout.c     sending a frame to every peer
//     snapshots.c  sending a whole state to those who need one
//     peers.c      what waits to be delivered to each connection
#pragma once

#include "interest.h"
#include "pacer.h"

#include <host/host.h>
#include <protocol/encoder.h>
#include <support/errors.h>

#include <sys/queue.h>

typedef ORR_ARRAY_OF(orr_shared *) orr__buffers;

typedef enum {
    PLAYER,
    ADMIN,
    SPECTATOR,
} orr__role;

// A control that takes time. The session's later requests wait behind it.
typedef struct {
    enum {
        NO_TASK,
        STEPPING,
        SAVING,
    } kind;
    uint64_t seq;
    uint64_t until; // a count of the ticks run, or of the saves finished
    uint64_t tick;  // at which the save was taken
    bool wanted;    // the connection that asked is still the session's
} orr__task;

typedef struct {
    uint64_t seq;
    orr_shared *frame;
} orr__kept_ack;

typedef struct orr__session {
    TAILQ_ENTRY(orr__session) link;
    TAILQ_ENTRY(orr__session) dropped_link;
    TAILQ_ENTRY(orr__session) busy_link;
    orr__role role;
    uint32_t client;
    bool identified;
    uint8_t identity[ORR_IDENTITY_BYTES];
    uint8_t secret_hash[ORR_IDENTITY_BYTES];

    orr_peer *peer;
    uint64_t expires_ns; // while it is dropped, and else 0
    bool joined;
    bool leaving; // it cannot be resumed
    bool ended;   // it is freed once it has no entries

    uint32_t entry_count;
    uint64_t blocked_pass; // in this pass over the queue, one of its entries had to wait
    orr__task task;
    uint64_t last_seq;
    ORR_ARRAY_OF(orr__kept_ack) acks; // a ring
    size_t next_ack;
} orr__session;

typedef enum {
    AWAITING_JOIN,
    NEEDS_SNAPSHOT,
    STREAMING, // its snapshot is still being encoded
    CURRENT,
    BEHIND, // it is sent no state until its backlog has drained
    CLOSED,
} orr__peer_state;

struct orr_peer {
    TAILQ_ENTRY(orr_peer) link;
    void *owner;
    orr__session *session; // NULL once that has ended, or has another peer
    orr__role role;
    orr_encoding encoding;
    orr__peer_state state;
    bool lost;    // it has missed events
    bool urgent;  // its snapshot does not wait for the next send
    bool parting; // it closes once its acks have gone
    bool kept_waiting; // it was there at the last heartbeat
    uint64_t schema_hash;
    orr__outlook outlook;

    size_t backlog_bytes;
    size_t allowance_bytes; // its snapshot, or its largest delivery since

    struct orr__stream *stream;
    orr__buffers deferred; // the deltas behind that stream
    size_t deferred_bytes;

    orr__buffers acks; // they wait for a state that shows their effect
    uint32_t acked_count;
    size_t acked_bytes; // of the requests
    size_t ack_bytes;   // of the acks

    orr__buffers outbox;
    orr_delivery delivery; // the rest of what goes with it
};

typedef struct {
    enum {
        JOIN,
        REQUEST,
        LEAVE,
    } kind;
    orr__session *session;
    orr_request *request; // a join's is its `hello`
} orr__entry;

// Shared messages, by whether they are for admins, by encoding, and by `more` or `lost`.
typedef orr_shared *orr__cache[2][2][2];

struct orr_host {
    orr_host_desc desc;
    char name[ORR_MAX_WORLD_NAME_BYTES + 1];
    orr_scene *scene;
    double rate_hz;

    orr__pacer pacer;
    uint64_t now_ns;
    bool started;
    bool paused;
    const char *stop_reason;
    uint64_t ticks_run;
    uint64_t step_until; // of `ticks_run`
    uint64_t saves_begun;
    uint64_t saves_finished;

    TAILQ_HEAD(, orr__session) sessions;
    TAILQ_HEAD(, orr__session) dropped; // in order of expiry
    TAILQ_HEAD(, orr__session) busy;    // with a task
    orr_map sessions_by_secret;
    orr_map sessions_by_client;
    uint32_t player_count; // spectators too
    uint32_t last_client;

    ORR_ARRAY_OF(orr__entry) queue;
    uint64_t pass;
    bool throttled; // a query waits only because its client was sent much in this run

    TAILQ_HEAD(, orr_peer) peers;
    uint32_t peer_count;
    uint32_t admin_count;

    bool unpublished; // the world has changed since the scene was made
    uint64_t sent_frame;
    uint64_t sent_reset;
    uint64_t sent_ns;
    orr__interest interest;
    orr__cache deltas;
    orr__cache snapshots;
    TAILQ_HEAD(, orr__stream) streams;

    orr_encoder *encoder;
    orr_event_list events;
    orr_buffer out;
    orr_buffer result;
};

uint64_t orr__host_tick(const orr_host *host);

// sessions.c
bool orr__seat_peer(orr_host *host, orr_peer *peer, const orr_arrival *arrival, orr_error *error);
void orr__drop_peer_from_session(orr_host *host, orr_peer *peer);
void orr__begin_leaving(orr_host *host, orr__session *session);
void orr__end_session(orr_host *host, orr__session *session);
void orr__free_session(orr_host *host, orr__session *session);
void orr__free_if_done(orr_host *host, orr__session *session);
uint64_t orr__expire_sessions(orr_host *host); // returns when the next does
void orr__keep_ack(orr__session *session, uint64_t seq, orr_shared *frame);
orr_shared *orr__kept_ack_for(const orr__session *session, uint64_t seq);

// requests.c
bool orr__enqueue(orr_host *host, orr__entry entry);
void orr__forget_requests(orr_host *host, orr__session *session);
void orr__clear_queue(orr_host *host);
bool orr__carry_out_queue(orr_host *host, bool in_tick); // whether it did anything

// The ack is made from `host->result`, or from `error` if that is not NULL.
typedef struct {
    uint64_t seq;
    uint64_t tick;
    const orr_error *error;
    bool keep;
    bool send;
} orr__answer;
void orr__send_answer(orr_host *host, orr__session *session, orr__answer answer);

// controls.c
bool orr__is_read(const orr_request *request);
bool orr__run_control(orr_host *host, orr__session *session, const orr_request *request,
                      orr_error *error);
void orr__finish_steps(orr_host *host);

// fanout.c
void orr__publish(orr_host *host);
void orr__send_heartbeat(orr_host *host);
void orr__clear_cache(orr__cache cache);
orr_sight orr__sight_of(const orr_host *host, const orr_peer *peer);
bool orr__look(orr_host *host, orr_peer *peer);
void orr__send_schema(orr_host *host, orr_peer *peer);

// snapshots.c
void orr__send_snapshot(orr_host *host, orr_peer *peer);
void orr__advance_streams(orr_host *host);
void orr__leave_stream(orr_host *host, orr_peer *peer);
void orr__seal_streams(orr_host *host);
void orr__defer(orr_peer *peer, orr_shared *delta);
void orr__drop_deferred(orr_peer *peer); // another snapshot will follow the stream

// peers.c. A NULL `frames` means that memory ran out, which closes the peer.
void orr__send(orr_host *host, orr_peer *peer, orr_shared *frames);
void orr__send_out(orr_host *host, orr_peer *peer); // from `host->out`, which it clears
orr_shared *orr__share_out(orr_host *host);
void orr__hold_ack(orr_host *host, orr_peer *peer, orr_shared *ack);
void orr__close_peer(orr_host *host, orr_peer *peer, const orr_error *error);
void orr__release_buffers(orr__buffers *buffers);
void orr__deliver(orr_host *host);
