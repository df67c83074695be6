// Reads the end of a world's history from a shared log, and seals logs. log_writer.h says why.
// Any thread may call these functions, which wait for NATS and never take the store's lock.
#pragma once

#include "streams.h"

#include <sys/queue.h>

typedef struct store__log {
    SLIST_ENTRY(store__log) link;
    store__address address;
    uint64_t last_sequence;
    ORR_ARRAY_OF(store__piece) pieces; // by world, then by the head that they follow, then in order
    msgpack_zone *zone;                // for their bytes
} store__log;

// Seals the log unless it has been, and reads all of it. NULL after a failure.
store__log *store__seal_log(store__streams *streams, store__address address, orr_error *error);

// Reads what the log has so far, without sealing it.
store__log *store__peek_at_log(store__streams *streams, store__address address, orr_error *error);
void store__free_log(store__log *log);

// A sealed log never changes, so it is read once for all the worlds that are taken from its node.
typedef struct {
    store__streams *streams;
    pthread_mutex_t lock; // guards the rest, and is held while a log is read
    SLIST_HEAD(, store__log) logs;
    orr_error failure; // the last, which for a while is the answer to all who need to ask NATS
    uint64_t failure_ns;
} store__log_cache;

void store__empty_log_cache(store__log_cache *cache);

// A tail is the bytes of the pieces that follow a journal's head, and is empty if that names no
// log. Taking it seals the log. Peeking does not, so more may come.
bool store__take_tail(store__log_cache *cache, const char *world, const store__mark *head,
                      orr_buffer *tail, orr_error *error);
bool store__peek_at_tail(store__streams *streams, const char *world, const store__mark *head,
                         orr_buffer *tail, orr_error *error);
