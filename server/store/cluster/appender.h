// Turns one world's journal into messages, and follows what NATS has stored. It does no I/O.
//
// One message is in flight at a time. The first assigns the world to this node, the last says how
// the journal ended, and each between them holds the chunks that were appended meanwhile. A message
// without chunks takes the world, or keeps it in a new term of the lease.
//
// Between its messages, its chunks may be copied to the node's shared log (log_writer.h).
//
// Every function is called under the store's lock.
#pragma once

#include "lease.h"
#include "pruner.h"

typedef struct {
    store__mark mark; // its id is 0 if nothing is in flight
    bool is_assignment;
    orr_buffer body;
    orr_buffer starts;
    uint64_t position;    // that its ack confirms
    uint64_t chunk_count; // that end in it
    uint64_t term;        // of the lease, when it was first sent
    uint64_t first_sent_ns;
    uint64_t behind_since_ns; // since when NATS has lacked messages that it acked, or 0
} store__outgoing;

typedef TAILQ_HEAD(, store__appender) store__appenders;

// What the shared log keeps for each appender.
typedef struct {
    TAILQ_ENTRY(store__appender) in_list;
    store__appenders *list; // `waiting` or `sent`, or NULL
    TAILQ_ENTRY(store__appender) in_members;
    bool is_member;
    uint64_t first_message; // of the log, that has a piece which its journal lacks
    uint64_t second;
    uint32_t append_count; // in that second
} store__sharing;

typedef struct store__appender {
    orr_journal base;
    const store__lease *lease;
    store__pruner *pruner;
    char world[ORR_MAX_STORED_NAME_BYTES + 1];

    orr_fifo chunks;    // that have yet to go into a message; the world's host bounds them
    size_t taken_bytes; // of the first chunk
    uint64_t appended_count;
    uint64_t stored_count;
    store__outgoing outgoing;

    // The first of `chunks`, which have been copied to the log.
    struct {
        const orr_queue_link *last;
        size_t count;
        size_t size_bytes;
    } shared;
    store__sharing sharing;

    store__mark head;
    store__starts starts;
    uint64_t opening_sequence; // where the newest segment starts, whole or not
    uint64_t assignment_sequence;

    _Atomic uint64_t proven_term; // the last in which a message was both sent and stored
    atomic_bool lost;             // another node has taken the world
    uint32_t waiter_count;        // it is not freed while a thread waits for it
    bool closed;
    bool ended; // its last message is stored
} store__appender;

// False when out of memory.
bool store__add_chunk(store__appender *appender, orr_journal_chunk chunk);

// Fills `outgoing`. False if there is nothing to send, or if chunks are waiting for memory.
// `log` is the number of the node's shared log, or 0.
bool store__prepare_message(store__appender *appender, uint64_t id, uint64_t log);
store__address store__outgoing_address(const store__appender *appender);

// Each ends the message in flight.
void store__message_stored(store__appender *appender, uint64_t sequence);
void store__world_lost(store__appender *appender);

// A piece is all the chunks that have yet to be copied. Measuring fails if the next step must be a
// message of the journal's own.
bool store__measure_piece(const store__appender *appender, size_t *size_bytes);
void store__take_piece(store__appender *appender, orr_buffer *out);
void store__piece_stored(store__appender *appender);

typedef enum {
    REFUSAL_STORED, // an earlier copy of the message is the head
    REFUSAL_LOST,
    REFUSAL_RETRY, // `failure` says why, or is ORR_OK while that is not worth reporting
} store__refusal;

// Tells from the journal's head in NATS why the message in flight was refused.
store__refusal store__judge_refusal(store__outgoing *outgoing, const store__mark *head,
                                    orr_error *failure);

void store__free_appender(store__appender *appender);
