// A session is a client's standing in a world. It outlasts a connection, and keeps its last acks so
// that a request which is sent again is answered again, and not carried out twice.
#pragma once

#include <replication/subscriber.h>
#include <sessions/rates.h>

// Who began a session, and what the game is told at its join.
typedef struct {
    bool identified;
    uint8_t identity[ORR_IDENTITY_BYTES];
    uint8_t secret_hash[ORR_IDENTITY_BYTES];
    orr_shared *args;   // The join's arguments as msgpack, or NULL.
    orr_shared *claims; // The token's claims as msgpack, or NULL.
} orr_login;

typedef struct {
    uint64_t seq;
    orr_shared *frame;
} orr_kept_ack;

typedef struct {
    uint64_t last_seq;
    ORR_ARRAY_OF(orr_kept_ack) ring;
    size_t next;
} orr_kept_acks;

enum {
    ORR_MAX_WAITING_INPUTS = 8
};

// The stream of inputs, of which each tick takes one. A miss delays every later input by a tick, so
// the buffer grows until it covers the jitter. When it has had inputs to spare for a while, one is
// skipped, so the delay shrinks again.
typedef struct {
    orr_request *waiting[ORR_MAX_WAITING_INPUTS];
    uint32_t count;
    uint32_t spare_ticks; // For how long it has had inputs to spare, since it last skipped one.
    uint32_t least_spare; // The fewest that it had to spare in those ticks.
    uint64_t received;    // The number of the last input that was accepted.
    uint64_t applied;     // The number of the last that was applied or given up.
} orr_input_buffer;

// A session's part in the world's queue. queue.h keeps it.
typedef struct {
    uint32_t entry_count;
    uint32_t ready_count;  // How many of the entries are a `ready`.
    uint64_t ready_tick;   // The tick that the last `ready` names.
    uint64_t blocked_pass; // The last pass over the queue in which one of its entries had to wait.
} orr_queue_share;

// A session's part in the lists of roster.h, which keeps it.
typedef struct {
    TAILQ_ENTRY(orr_session) dropped_link;
    TAILQ_ENTRY(orr_session) changed_link;
    uint64_t address;    // A key for its last connection's; 0 after a recovery, until it resumes.
    uint64_t expires_ns; // 0 unless it has dropped.
    bool changed;        // It has dropped or resumed since the game was last told.
} orr_session_presence;

// An admin's last `step`. The journal has it, as a crash may cut it short.
typedef struct {
    uint64_t seq;
    uint64_t last_tick;
} orr_last_step;

// How the game has ended a session. Its client may miss that in a crash or a disconnection, so the
// session stays for a grace period, and tells it again to whoever resumes.
typedef struct {
    TAILQ_ENTRY(orr_session) link;
    orr_shared *message;   // A `redirect` or an `error`; NULL unless the session was dismissed.
    uint64_t entry_number; // The outbox's entry for a transfer, which the message waits for; or 0.
    uint64_t deadline_ns;  // For that wait, and then for the grace; 0 until it has been set.
    bool was_sent;
} orr_dismissal;

typedef struct orr_session {
    TAILQ_ENTRY(orr_session) link;
    struct orr_peer *peer; // NULL while it has no connection.
    orr_role role;
    uint32_t client; // 0 unless it is a player's.
    uint64_t number; // Its name in the journal.

    bool joined;       // The game has let its player in. Other roles count as joined.
    bool leaving;      // It cannot be resumed, except to hear of its dismissal.
    bool ended;        // It is freed once it has no dismissal, and no entries in the queue.
    bool provisional;  // The journal is to hear of it only once it has joined.
    bool ends_on_drop; // Its origin joins too often, so it has no grace until its join has run.
    bool busy;         // A control of its own is under way, and its later requests wait.
    bool awaits_ack;   // The connection that sent that control is still the session's.

    orr_input_buffer inputs;
    orr_queue_share queued;
    orr_session_presence presence;
    orr_dismissal dismissal;
    orr_kept_acks acks;
    orr_last_step step;
    orr_rates rates;
    orr_login login;
} orr_session;

// NULL when out of memory. `identity` may be NULL.
orr_session *orr_create_session(orr_role role, uint32_t client, const uint8_t *identity,
                                const uint8_t *secret_hash);
void orr_destroy_session(orr_session *session);

// An ack with no frame only raises the session's `seq`.
void orr_keep_ack(orr_session *session, orr_kept_ack ack);

// NULL if it is no longer kept.
orr_shared *orr_find_kept_ack(const orr_session *session, uint64_t seq);

// Takes over the input. A buffer that is full skips one first.
void orr_push_input(orr_input_buffer *buffer, orr_request *input);

// Once in each tick. The caller destroys the input; NULL is a miss.
orr_request *orr_pop_input(orr_input_buffer *buffer);

// Destroys the inputs that wait.
void orr_clear_inputs(orr_input_buffer *buffer);
