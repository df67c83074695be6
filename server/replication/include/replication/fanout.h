// Sends one world's state to its subscribers: a snapshot to each that needs one, and then a delta
// for every frame. A send has three phases.
//
//     prepare   once, on the world's thread: all that the subscribers' views need in common
//     encode    for each subscriber, in any order and on any thread
//     deliver   once, on the world's thread: the shared deltas, the outboxes and the snapshots
//
// A fan-out closes nobody. When memory runs out, it fails that subscriber's outbox.
#pragma once

#include <replication/clock.h>
#include <replication/subscriber.h>

typedef struct orr_fanout orr_fanout;

typedef struct {
    const orr_clock *clock;
    size_t max_backlog_bytes; // Beyond its burst. Past that, a subscriber's deltas are skipped.
    bool unpaced;             // Snapshots are not held to a rate, as lockstep has no clock to keep.
    size_t members_per_thread; // Encoding takes a thread for so many entities in view; 0 for the
                               // usual.
} orr_fanout_desc;

// All is borrowed. A replay has only a scene.
typedef struct {
    orr_scene *scene;
    orr_sim *sim;
    orr_mirror *mirror;
} orr_fanout_source;

// NULL when out of memory. Unsubscribe everyone before destroying it.
orr_fanout *orr_create_fanout(const orr_fanout_desc *desc, orr_fanout_source source);
void orr_destroy_fanout(orr_fanout *fanout);

// After a reload or a reset. Everyone starts again with a snapshot, at the next send.
void orr_change_fanout_source(orr_fanout *fanout, orr_fanout_source source);

// Takes over a message to put ahead of each state, for those who do not know that the world has
// finished. An empty one means that it has not.
void orr_set_finishing(orr_fanout *fanout, orr_buffer message);

// A subscriber starts suspended, is taken to have the scene's schema, and must not move. False when
// out of memory. Unsubscribing leaves the outbox's buffers to the owner.
bool orr_subscribe(orr_fanout *fanout, orr_subscriber *subscriber);
void orr_unsubscribe(orr_subscriber *subscriber);

// An admin is idle until this call or its first snapshot. The fan-out is watched if any subscriber
// is not idle.
void orr_end_idleness(orr_subscriber *subscriber);
bool orr_is_watched(const orr_fanout *fanout);

// An urgent snapshot does not wait for the next send. One that is streaming cannot be suspended.
void orr_request_snapshot(orr_subscriber *subscriber, bool urgent);
void orr_suspend_subscriber(orr_subscriber *subscriber);
void orr_report_backlog(orr_subscriber *subscriber, size_t backlog_bytes);

// The scene is stale from a change of the world until the next send is prepared.
void orr_mark_stale(orr_fanout *fanout);
bool orr_is_stale(const orr_fanout *fanout);
bool orr_is_up_to_date(const orr_subscriber *subscriber);

// What the subscriber has been sent, for a query to read.
orr_scope orr_subscriber_scope(const orr_subscriber *subscriber);

// Decides who gets the scene's new events. Call it after each tick, sent or not, and before a send.
void orr_address_events(orr_fanout *fanout);

// In place of a send, when the scene was not captured. All but the idle fail.
void orr_skip_send(orr_fanout *fanout);

// All three phases, with the encoding shared among the threads of the world's executor. The scene
// must have been captured.
void orr_send_state(orr_fanout *fanout);

// One thread's working memory. NULL when out of memory.
typedef struct orr_send_scratch orr_send_scratch;
orr_send_scratch *orr_create_send_scratch(void);
void orr_destroy_send_scratch(orr_send_scratch *scratch);

// The phases apart. Encoding writes only to its subscriber and its scratch.
void orr_prepare_send(orr_fanout *fanout);
void orr_encode_send(const orr_fanout *fanout, orr_subscriber *subscriber,
                     orr_send_scratch *scratch);
void orr_deliver_send(orr_fanout *fanout);

// Between sends: serves the snapshots that their pace allows. Returns true if the scene is stale,
// and an urgent snapshot needs a send now.
bool orr_serve_snapshots(orr_fanout *fanout);

// In each run of the host: the first before its snapshots are served, and the second after. They
// keep quiet connections alive, and the second encodes a slice of a large snapshot.
void orr_send_heartbeats(orr_fanout *fanout);
void orr_finish_fanout_run(orr_fanout *fanout);

// When there is next work to do; ORR_NEVER if only a tick can bring any.
uint64_t orr_fanout_due_ns(const orr_fanout *fanout);

// Whether any subscriber has yet to take what it was sent.
bool orr_is_backed_up(const orr_fanout *fanout);
uint64_t orr_fanout_sent_bytes(const orr_fanout *fanout);
