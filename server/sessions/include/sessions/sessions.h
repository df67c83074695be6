// Who is connected to one world: its peers, its sessions, and how each comes to an end.
#pragma once

#include <sessions/notes.h>
#include <sessions/peer.h>
#include <sessions/queue.h>
#include <sessions/roster.h>

typedef struct {
    orr_roster roster;
    orr_rate_limits rates;
    orr_request_queue queue;
    orr_session_notes notes; // For the journal's next commit.
    bool has_accounts;       // So each identity has one session.

    TAILQ_HEAD(, orr_peer) peers;
    uint32_t peer_count;
    uint32_t admin_peer_count;
    _Atomic uint64_t *refusal_counts; // By status, of requests and of connections. May be NULL.
    orr_buffer out;                   // Scratch for messages, which is empty between them.
} orr_sessions;

// Fill in the settings of its parts first. It must not move afterwards.
void orr_init_sessions(orr_sessions *sessions);
void orr_free_sessions(orr_sessions *sessions);

// A peer starts with no session, and lasts until it is removed. NULL when out of memory.
orr_peer *orr_add_peer(orr_sessions *sessions, orr_fanout *fanout, orr_role role);
void orr_remove_peer(orr_sessions *sessions, orr_peer *peer);

// `error` is the last that it is sent, and its session's grace begins. Both may be NULL.
void orr_close_peer(orr_sessions *sessions, orr_peer *peer, const orr_error *error);
void orr_close_all_peers(orr_sessions *sessions, const orr_error *error);

// Ends a run: closes the peers that are done or have failed, and takes the output to the gate.
void orr_deliver_to_peers(orr_sessions *sessions, const orr_gate *gate);

// Takes over the session, and queues its join if it needs one; or, out of memory, returns false.
bool orr_add_session(orr_sessions *sessions, orr_session *session);

// A session that is leaving cannot be resumed. The second also queues its leave, and is false when
// out of memory.
void orr_begin_leaving(orr_sessions *sessions, orr_session *session);
bool orr_queue_leave(orr_sessions *sessions, orr_session *session);

// Frees the session too, unless it has entries in the queue: then it goes with the last of them.
void orr_end_session(orr_sessions *sessions, orr_session *session);

// Ends the session of a player whom the game has made leave, with the message that is in `out`, or
// with `error` if that is not NULL. Its peer is sent that and closed, once `entry_number` is 0. A
// second call replaces the message.
void orr_dismiss_session(orr_sessions *sessions, orr_session *session, const orr_error *error,
                         uint64_t entry_number);

// Gives up a dismissed session, which may free it.
void orr_forget_dismissed(orr_sessions *sessions, orr_session *session);

// Queues the leaves of those whose grace is over, and returns when the next one's is.
uint64_t orr_expire_sessions(orr_sessions *sessions);

// The next state that its peer is sent says that this input has been applied.
void orr_set_applied_input(orr_session *session, uint64_t number);
void orr_give_up_inputs(orr_session *session);

// After a reset: every player joins again, ahead of all that was queued for the old world. The
// queue must have room for a join of each.
void orr_rejoin_players(orr_sessions *sessions);

// One pass over the queue. `try_entry` returns false for an entry that has to wait. Returns whether
// any was done.
bool orr_serve_queue(orr_sessions *sessions,
                     bool (*try_entry)(void *context, const orr_queue_entry *entry), void *context);

typedef struct {
    uint64_t seq;
    uint64_t tick;
    const orr_buffer *result;
    const orr_error *error; // NULL after a success.
    bool unkept;            // A request that changes nothing is carried out again if it is resent.
    bool unsent;            // The connection that asked has gone.
} orr_ack_desc;

void orr_acknowledge(orr_sessions *sessions, orr_session *session, const orr_ack_desc *desc);
