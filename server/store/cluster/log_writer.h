// A node's shared log, in which one message holds the newest chunks of many small worlds. A message
// costs NATS far more than its bytes do. This file fills the messages, and does no I/O.
//
// The log holds only copies, called pieces, by which chunks are confirmed early. A chunk stays with
// its appender until the world's own journal has it too, along with the 100 or so ticks around it.
//
// No confirmed chunk is lost, and a node that has lost a world confirms no more, because:
//
// 1. A world uses a log only while the head of its journal names that log. Its pieces name that
//    head, and its next own message holds all of them. So a world's history is its journal, and
//    then the pieces that follow its head.
// 2. Each message of a log names the one that it follows, as in a journal. To take a world, a node
//    first appends a seal to the log that the head names, so that the log's writer can add no more.
//    Its claim then holds the world's pieces, and is stored only if the head is still the same.
// 3. NATS keeps the last KEPT_LOG_MESSAGES of a log. The writer ends its log before that would drop
//    a piece which a journal lacks, and log_collector.h removes no log that has such a piece.
//
// A log's message is never sent twice. After any failure the writer ends the log, its worlds send
// their own messages, and a new log begins. A piece that was stored but not confirmed does no harm,
// just as a journal's message whose ack was lost does none.
//
// Every function is called under the store's lock.
#pragma once

#include "appender.h"

typedef struct {
    const store__lease *lease;
    void (*wake)(orr_journal *journal); // is told of each journal that the log lets go of

    uint64_t second;          // of the clock, for which busy worlds are being counted
    uint32_t busy_count;      // in that second
    uint64_t wanted_until_ns; // until when there should be a log
    uint64_t barred_until_ns; // and until when there must be none

    uint64_t number;               // the id of the log's first message, or 0 if there is no log
    _Atomic uint64_t ended_number; // no log up to this one is written any more
    uint64_t sequence;             // of its last message, or 0 until the first is stored
    uint64_t message_count;
    store__appenders members; // whose journals lack pieces of this log, the oldest first
    store__appenders waiting; // for the next message
    store__appenders sent;    // in the message in flight

    store__mark outgoing; // its id is 0 if nothing is in flight
    orr_buffer body;
    orr_buffer pieces;
    uint64_t sent_ns;
    uint64_t earliest_ns; // for the next message
} store__log_writer;

void store__init_log_writer(store__log_writer *log, const store__lease *lease,
                            void (*wake)(orr_journal *journal));
void store__free_log_writer(store__log_writer *log);

// Call it for each chunk. A node keeps a log only while enough of its worlds are busy.
void store__count_append(store__log_writer *log, store__appender *appender);

// Ends the log soon, and begins no other for a while.
void store__bar_log(store__log_writer *log);

// The number that a journal's next message should name, or 0.
uint64_t store__open_log_number(const store__log_writer *log);

// True if the log sees to the appender's chunks for now. Else its own message is due.
bool store__offer_to_log(store__log_writer *log, store__appender *appender);

// Call it once a journal's own message is stored, or its world is lost.
void store__leave_log(store__log_writer *log, store__appender *appender);

// When `store__prepare_log_message` should next be called. That fills `outgoing` and `body`, or
// returns false if there is nothing to send.
uint64_t store__log_due_ns(const store__log_writer *log);
bool store__prepare_log_message(store__log_writer *log, uint64_t id, uint64_t now_ns);

// Each ends the message in flight.
void store__log_message_stored(store__log_writer *log, uint64_t sequence);
void store__end_log(store__log_writer *log);
