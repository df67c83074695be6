#include "log_collector.h"

#include <stdlib.h>
#include <string.h>

#define INTERVAL_NS (10 * ORR_SECOND_NS)

typedef struct {
    orr_node writer;
    uint64_t number;
} log_id;

typedef ORR_ARRAY_OF(log_id) log_ids;

static bool is_stopping(store__log_collector *collector) {
    ORR_LOCK_SCOPE(&collector->lock);
    return collector->thread.stopping;
}

// A mistake here only makes a living node begin a new log.
static bool has_ended(const store__log_collector *collector, log_id id) {
    const store__lease *lease = collector->writer->lease;
    if (id.writer == lease->node) {
        return id.number <= collector->writer->ended_number;
    }
    store__address address = store__lease_address(&lease->streams->desc, id.writer);
    orr_buffer url = {0};
    bool is_gone = store__get_key(lease->streams, address, &url, &(orr_error){0}) && url.size == 0;
    orr_buffer_free(&url);
    return is_gone;
}

// A server that is behind shows an older head, or none. So a missing journal is taken for that of a
// closed world only if it is still missing once its stream is seen to have got far enough.
static bool is_obsolete(store__streams *streams, const store__piece *piece) {
    orr_error error;
    store__mark head;
    if (!store__read_head(streams, piece->world, &head, &error)) {
        return false;
    }
    if (head.sequence > 0) {
        return head.sequence > piece->after;
    }
    store__stream stream = {store__journal_address(&streams->desc, piece->world).stream};
    return streams->nats->describe_stream(streams->nats, &stream, &error) &&
           stream.last_sequence > piece->after &&
           store__read_head(streams, piece->world, &head, &error) && head.sequence == 0;
}

// A world's last piece follows the newest of its heads, and so stands for all the others.
static bool is_needed(store__log_collector *collector, const store__log *log) {
    for (size_t i = 0; i < log->pieces.count; i++) {
        const store__piece *piece = &log->pieces.items[i];
        bool is_last = i + 1 == log->pieces.count || strcmp(piece[1].world, piece->world) != 0;
        if (is_last && (is_stopping(collector) || !is_obsolete(collector->cache->streams, piece))) {
            return true;
        }
    }
    return false;
}

// A full stream takes no seal, but the pieces that are obsolete can go without one, and make room.
static void collect_unsealed(store__log_collector *collector, store__address address,
                             orr_error *refusal) {
    store__streams *streams = collector->cache->streams;
    store__log *log = store__peek_at_log(streams, address, &(orr_error){0});
    if (log && is_needed(collector, log)) {
        orr_prefix_error(refusal, "no node can take over the worlds of a log");
        store__warn(streams, refusal);
    } else if (log && log->last_sequence > 0) {
        store__purge_later(collector->pruner, address, log->last_sequence, 0);
    }
    store__free_log(log);
}

// The seal stays until the stream has forgotten the id of the log's first message, since sealing a
// log that is missing uses that id again.
static void collect(store__log_collector *collector, log_id id) {
    store__streams *streams = collector->cache->streams;
    store__address address = store__log_address(&streams->desc, id.writer, id.number);
    orr_error refusal;
    store__log *log = store__seal_log(streams, address, &refusal);
    if (!log && !is_stopping(collector)) {
        collect_unsealed(collector, address, &refusal);
    } else if (log && !is_needed(collector, log)) {
        store__purge_later(collector->pruner, address, log->last_sequence, 0);
        store__purge_later(collector->pruner, address, log->last_sequence + 1,
                           2 * DUPLICATE_WINDOW_NS);
    }
    store__free_log(log);
}

static bool add_id(void *ids, const store__message *message, orr_error *error) {
    const char *number;
    log_id id = {store__node_in(message->subject, &number)};
    id.number = strtoull(number, NULL, 10);
    return !id.writer || ORR_PUSH(NULL, (log_ids *)ids, id) || ORR_FAIL_MEMORY(error);
}

static void collect_all(store__log_collector *collector) {
    store__streams *streams = collector->cache->streams;
    orr_error error;
    if (!store__set_up_logs(streams, &error)) {
        if (!streams->has_logs && !collector->has_warned) {
            orr_prefix_error(&error,
                             "small worlds cannot share messages until there is a stream %s",
                             store__log_address(&streams->desc, 0, 0).stream.text);
            store__warn(streams, &error);
            collector->has_warned = true;
        }
        return;
    }
    log_ids ids = {0};
    streams->nats->list(streams->nats, store__log_address(&streams->desc, 0, 0), add_id, &ids,
                        &error);
    for (size_t i = 0; i < ids.count && !is_stopping(collector); i++) {
        if (has_ended(collector, ids.items[i])) {
            collect(collector, ids.items[i]);
        }
    }
    ORR_FREE_ARRAY(NULL, &ids);
}

static void *run_collector(void *context) {
    store__log_collector *collector = context;
    ORR_LOCK_SCOPE(&collector->lock);
    while (!collector->thread.stopping) {
        pthread_mutex_unlock(&collector->lock);
        store__empty_log_cache(collector->cache);
        if (store__holds_lease(collector->writer->lease)) {
            collect_all(collector);
        }
        pthread_mutex_lock(&collector->lock);
        if (!collector->thread.stopping) {
            orr_wait_until(&collector->thread.wake, &collector->lock,
                           orr_monotonic_ns() + INTERVAL_NS);
        }
    }
    return NULL;
}

// The stream is usually there by the time that this returns. If not, the thread tries again.
bool store__start_log_collector(store__log_collector *collector, orr_error *error) {
    store__set_up_logs(collector->cache->streams, error);
    return store__start_thread(&collector->thread, run_collector, collector, error);
}

void store__stop_log_collector(store__log_collector *collector) {
    store__stop_thread(&collector->thread, &collector->lock);
    store__empty_log_cache(collector->cache);
}
