#include "log_reader.h"

#include <stdlib.h>
#include <string.h>

#define FAILURE_NS (ORR_SECOND_NS / 5)

enum {
    MAX_SEAL_ATTEMPTS = 16 // a writer that is still alive may get its message in first
};

// Reading a log

static int compare_heads(const void *left, const void *right) {
    const store__piece *a = left;
    const store__piece *b = right;
    int order = strcmp(a->world, b->world);
    return order ? order : (a->after > b->after) - (a->after < b->after);
}

static int compare_pieces(const void *left, const void *right) {
    const store__piece *a = left;
    const store__piece *b = right;
    int order = compare_heads(a, b);
    return order ? order : (a->offset > b->offset) - (a->offset < b->offset);
}

static bool add_pieces(store__log *log, const store__message *message, orr_error *error) {
    uint8_t *body = orr_zone_allocate(log->zone, message->body.size);
    if (!body) {
        return ORR_FAIL_MEMORY(error);
    }
    memcpy(body, message->body.data, message->body.size);
    orr_unpacked pieces;
    if (!orr_unpack(body, message->body.size, message->body.size, &pieces, error)) {
        return error->code != ORR_NO_MEMORY && store__fail_stranger(message, error);
    }
    bool added = true;
    for (uint32_t i = 0; added && i < orr_item_count(&pieces.root); i++) {
        store__piece piece;
        added = (store__unpack_piece(orr_get_item(&pieces.root, i), &piece) ||
                 store__fail_stranger(message, error)) &&
                (ORR_PUSH(NULL, &log->pieces, piece) || ORR_FAIL_MEMORY(error));
    }
    orr_free_unpacked(&pieces);
    return added;
}

static bool add_message(void *context, const store__message *message, orr_error *error) {
    store__log *log = context;
    return store__read_mark(&(store__mark){0}, message, error) &&
           (message->body.size == 0 || add_pieces(log, message, error)) &&
           message->sequence < log->last_sequence;
}

void store__free_log(store__log *log) {
    if (log) {
        ORR_FREE_ARRAY(NULL, &log->pieces);
        msgpack_zone_free(log->zone);
        free(log);
    }
}

static store__log *read_log(store__streams *streams, store__address address, uint64_t last_sequence,
                            orr_error *error) {
    store__log *log = malloc(sizeof *log);
    if (log) {
        *log = (store__log){.address = address,
                            .last_sequence = last_sequence,
                            .zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE)};
    }
    bool is_read = ((log && log->zone) || ORR_FAIL_MEMORY(error)) &&
                   (last_sequence == 0 ||
                    streams->nats->read(streams->nats, address, 1, true, add_message, log, error));
    if (!is_read) {
        store__free_log(log);
        return NULL;
    }
    if (log->pieces.count > 0) {
        qsort(log->pieces.items, log->pieces.count, sizeof(store__piece), compare_pieces);
    }
    return log;
}

static bool read_last(store__streams *streams, store__address address, store__mark *last,
                      orr_error *error) {
    *last = (store__mark){0};
    return streams->nats->get(streams->nats, address, 0, store__read_mark, last, error);
}

store__log *store__peek_at_log(store__streams *streams, store__address address, orr_error *error) {
    store__mark last;
    return read_last(streams, address, &last, error)
               ? read_log(streams, address, last.sequence, error)
               : NULL;
}

// Sealing

// A log that seems to be missing is sealed too, as the server that says so may be behind.
static bool try_sealing(store__streams *streams, store__address address, uint64_t *sequence,
                        orr_error *error) {
    store__mark last;
    if (!read_last(streams, address, &last, error)) {
        return false;
    }
    *sequence = last.sequence;
    if (last.state == MARKED_CLOSED) {
        return true;
    }
    store__name mark =
        store__write_mark(&(store__mark){.after = last.sequence, .state = MARKED_CLOSED});
    store__message seal = {address.subject.text, .mark = mark.text, .sequence = last.sequence};
    return store__put_message(streams, &seal, streams->desc.timeout_ns, sequence, error);
}

store__log *store__seal_log(store__streams *streams, store__address address, orr_error *error) {
    uint64_t sequence;
    for (int attempt = 1; !try_sealing(streams, address, &sequence, error); attempt++) {
        if (error->code != ORR_REPLACED || attempt == MAX_SEAL_ATTEMPTS) {
            orr_prefix_error(error, "cannot seal %s", address.subject.text);
            return NULL;
        }
    }
    return read_log(streams, address, sequence, error);
}

// Tails

static bool copy_tail(const store__log *log, const char *world, const store__mark *head,
                      orr_buffer *tail, orr_error *error) {
    const store__piece *first = log->pieces.items;
    size_t count = log->pieces.count;
    store__piece key = {world, head->sequence};
    const store__piece *piece =
        count ? bsearch(&key, first, count, sizeof key, compare_heads) : NULL;
    if (!piece) {
        return true;
    }
    while (piece > first && compare_heads(piece - 1, &key) == 0) {
        piece--;
    }
    for (; piece < first + count && compare_heads(piece, &key) == 0; piece++) {
        if (piece->offset != tail->size) {
            return ORR_FAIL(error, ORR_DAMAGED,
                            "%s: a message with ticks of world %s is missing from NATS",
                            log->address.subject.text, world);
        }
        orr_buffer_append(tail, piece->bytes.data, piece->bytes.size);
        if (tail->failed) {
            return ORR_FAIL_MEMORY(error);
        }
    }
    return true;
}

// A failure is kept, or each thread that has waited for the lock would wait for NATS in its turn.
static const store__log *find_or_seal(store__log_cache *cache, store__address address,
                                      orr_error *error) {
    store__log *log;
    SLIST_FOREACH(log, &cache->logs, link) {
        if (strcmp(log->address.subject.text, address.subject.text) == 0) {
            return log;
        }
    }
    if (cache->failure.code == ORR_IO_FAILED &&
        orr_monotonic_ns() < cache->failure_ns + FAILURE_NS) {
        *error = cache->failure;
        return NULL;
    }
    log = store__seal_log(cache->streams, address, error);
    if (log) {
        SLIST_INSERT_HEAD(&cache->logs, log, link);
    } else {
        cache->failure = *error;
        cache->failure_ns = orr_monotonic_ns();
    }
    return log;
}

bool store__take_tail(store__log_cache *cache, const char *world, const store__mark *head,
                      orr_buffer *tail, orr_error *error) {
    if (!head->log) {
        return true;
    }
    store__address address = store__log_address(&cache->streams->desc, head->writer, head->log);
    ORR_LOCK_SCOPE(&cache->lock);
    const store__log *log = find_or_seal(cache, address, error);
    return log && copy_tail(log, world, head, tail, error);
}

bool store__peek_at_tail(store__streams *streams, const char *world, const store__mark *head,
                         orr_buffer *tail, orr_error *error) {
    if (!head->log) {
        return true;
    }
    store__address address = store__log_address(&streams->desc, head->writer, head->log);
    store__log *log = store__peek_at_log(streams, address, error);
    bool is_copied = log && copy_tail(log, world, head, tail, error);
    store__free_log(log);
    return is_copied;
}

void store__empty_log_cache(store__log_cache *cache) {
    ORR_LOCK_SCOPE(&cache->lock);
    for (store__log *log; (log = SLIST_FIRST(&cache->logs)) != NULL;) {
        SLIST_REMOVE_HEAD(&cache->logs, link);
        store__free_log(log);
    }
}
