// The cluster's streams: making them, noticing that they are gone, and single reads and writes.
// Any thread may call these functions, which wait for NATS and never take the store's lock.
#pragma once

#include "layout.h"

#include <threads/clock.h>
#include <threads/lock.h>

// How long a journal's stream remembers a message's id, by which it refuses a second copy.
#define DUPLICATE_WINDOW_NS (30 * ORR_SECOND_NS)

// A stream that has not answered is asked by one caller at a time, and the others fail at once. So
// its worlds cannot keep every thread from the worlds of other streams.
typedef enum {
    STREAM_ANSWERS,
    STREAM_SILENT,
    STREAM_ASKED_AGAIN,
} store__stream_state;

typedef struct {
    store__nats *nats;
    orr_cluster_desc desc; // with the values that the first node fixed
    bool is_read_only;
    size_t max_body_bytes; // of a journal's message
    uint64_t created_ns;   // of the stream of leases, when this node found it
    _Atomic store__stream_state states[ORR_MAX_CLUSTER_STREAMS];
    atomic_bool has_logs; // this node has seen the stream of logs

    pthread_mutex_t lock;      // guards the rest
    uint64_t missing_since_ns; // 0 while the stream of leases is there
    orr_error loss;            // why this node can never store anything again, or ORR_OK
} store__streams;

bool store__set_up_streams(store__streams *streams, orr_error *error);

// Finds or makes the stream of logs, which a cluster can do without. It tries only once.
bool store__set_up_logs(store__streams *streams, orr_error *error);

// Succeeds only if NATS shows that the streams are still those that this node found.
bool store__confirm_streams(store__streams *streams, bool has_lease, orr_error *error);

// Both fail only if the streams or the connection are lost for good. Checking the streams asks
// NATS, and checking the loss gives what is known already.
bool store__check_streams(store__streams *streams, bool has_lease, orr_error *error);
bool store__check_loss(store__streams *streams, orr_error *error);

uint64_t store__count_journals(store__streams *streams);
void store__warn(const store__streams *streams, const orr_error *warning);

// Fails with ORR_REPLACED if the message did not follow the last, or was taken for a second copy.
bool store__read_ack(const store__message *ack, uint64_t *sequence, orr_error *error);

// Waits for the message's ack, and reads that as above.
bool store__put_message(store__streams *streams, const store__message *message, uint64_t timeout_ns,
                        uint64_t *sequence, orr_error *error);

// A key is a subject of which only the last message is kept. A missing key leaves `value` empty.
bool store__put_key(store__streams *streams, store__address address, orr_file_bytes value,
                    uint64_t timeout_ns, orr_error *error);
bool store__get_key(store__streams *streams, store__address address, orr_buffer *value,
                    orr_error *error);
void store__try_to_drop_key(store__streams *streams, store__address address);

// A journal's head is the mark of its last message.
bool store__read_head(store__streams *streams, const char *world, store__mark *head,
                      orr_error *error);
bool store__find_starts(store__streams *streams, const char *world, const store__mark *head,
                        store__starts *starts, orr_error *error);
