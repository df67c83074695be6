#include "appender.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BEHIND_NS (10 * ORR_SECOND_NS) // a new leader may take a while to catch up

enum {
    KEPT_BODY_BYTES = 64 << 10 // more memory than this is given back after a snapshot
};

typedef struct {
    orr_queue_link link;
    orr_journal_chunk chunk;
} queued_chunk;

static const orr_cluster_desc *desc_of(const store__appender *appender) {
    return &appender->lease->streams->desc;
}

static store__address journal_address(const store__appender *appender) {
    return store__journal_address(desc_of(appender), appender->world);
}

static store__address assignment_address(const store__appender *appender) {
    return store__assignment_address(desc_of(appender), appender->lease->node, appender->world);
}

store__address store__outgoing_address(const store__appender *appender) {
    return (appender->outgoing.is_assignment ? assignment_address : journal_address)(appender);
}

// Chunks

bool store__add_chunk(store__appender *appender, orr_journal_chunk chunk) {
    queued_chunk *queued = malloc(sizeof *queued);
    if (queued) {
        queued->chunk = chunk;
        orr_fifo_push(&appender->chunks, &queued->link);
        appender->appended_count++;
    }
    return queued != NULL;
}

static const orr_journal_chunk *chunk_at(const orr_queue_link *link) {
    return &((const queued_chunk *)link)->chunk;
}

static const orr_journal_chunk *first_chunk(const store__appender *appender) {
    return chunk_at(appender->chunks.first);
}

static void drop_chunks(store__appender *appender, size_t count) {
    for (size_t i = 0; i < count; i++) {
        queued_chunk *queued = orr_fifo_pop(&appender->chunks);
        store__recycle(&appender->base, &queued->chunk);
        free(queued);
    }
    appender->taken_bytes = 0;
}

void store__free_appender(store__appender *appender) {
    drop_chunks(appender, appender->chunks.count);
    orr_buffer_free(&appender->outgoing.body);
    orr_buffer_free(&appender->outgoing.starts);
    orr_buffer_free(&appender->base.spare);
    ORR_FREE_ARRAY(NULL, &appender->starts);
}

// Pieces

static const orr_queue_link *first_unshared(const store__appender *appender) {
    return appender->shared.last ? appender->shared.last->next : appender->chunks.first;
}

// Whether its head is this node's, and nothing but chunks is wanted of it.
static bool is_steady(const store__appender *appender) {
    return appender->proven_term == appender->lease->term && appender->outgoing.mark.id == 0 &&
           appender->taken_bytes == 0 && appender->waiter_count == 0 && !appender->lost &&
           !appender->closed && !appender->base.retired;
}

bool store__measure_piece(const store__appender *appender, size_t *size_bytes) {
    *size_bytes = 0;
    if (!is_steady(appender)) {
        return false;
    }
    for (const orr_queue_link *link = first_unshared(appender); link; link = link->next) {
        if (chunk_at(link)->begins_segment) {
            return false;
        }
        *size_bytes += chunk_at(link)->bytes.size;
    }
    return true;
}

void store__take_piece(store__appender *appender, orr_buffer *out) {
    store__piece piece = {appender->world, appender->head.sequence, appender->shared.size_bytes};
    bool is_measured = store__measure_piece(appender, &piece.bytes.size);
    ORR_ASSERT(is_measured && appender->head.writer == appender->lease->node);
    store__begin_piece(out, &piece);
    for (const orr_queue_link *link = first_unshared(appender); link; link = link->next) {
        orr_buffer_append(out, chunk_at(link)->bytes.data, chunk_at(link)->bytes.size);
    }
    appender->shared.last = appender->chunks.last;
    appender->shared.count = appender->chunks.count;
    appender->shared.size_bytes += piece.bytes.size;
}

void store__piece_stored(store__appender *appender) {
    appender->base.confirmed_position = chunk_at(appender->shared.last)->position;
    store__report_change(&appender->base);
}

// The next message

// Returns whether the rest of the chunk fitted. Only a message with ticks names the log. So version
// 0.1.0 can read a world that was stopped or unloaded, since its last segment is a bare snapshot.
static bool take_from_first_chunk(store__appender *appender, uint64_t log) {
    store__outgoing *outgoing = &appender->outgoing;
    const orr_journal_chunk *chunk = first_chunk(appender);
    size_t room = appender->lease->streams->max_body_bytes - outgoing->body.size;
    size_t size = ORR_MIN(room, chunk->bytes.size - appender->taken_bytes);
    if (size > 0) {
        orr_buffer_append(&outgoing->body, chunk->bytes.data + appender->taken_bytes, size);
    }
    appender->taken_bytes += size;
    if (appender->taken_bytes < chunk->bytes.size) {
        return false;
    }
    if (chunk->begins_segment) {
        outgoing->mark.segment++;
        outgoing->mark.start = outgoing->mark.opens ? 0 : appender->opening_sequence;
    } else if (outgoing->mark.segment > 0) {
        outgoing->mark.log = log;
    }
    outgoing->position = chunk->position;
    outgoing->chunk_count++;
    drop_chunks(appender, 1);
    return true;
}

// Gets all the memory first, since a chunk cannot be put back.
static bool reserve(store__appender *appender) {
    store__outgoing *outgoing = &appender->outgoing;
    size_t max_bytes = appender->lease->streams->max_body_bytes;
    size_t size = 1;
    for (const orr_queue_link *link = appender->chunks.first; link && size < max_bytes;
         link = link->next) {
        size += chunk_at(link)->bytes.size;
    }
    if (outgoing->mark.opens) {
        store__write_starts(&outgoing->starts, &appender->starts,
                            appender->base.store->desc.kept_segment_count - 1);
    }
    return orr_buffer_room(&outgoing->body, ORR_MIN(size, max_bytes)) && !outgoing->starts.failed &&
           ORR_RESERVE(NULL, &appender->starts, appender->starts.count + 1);
}

// A segment always starts a new message.
static bool take_chunks(store__appender *appender, uint64_t log) {
    appender->outgoing.mark.opens =
        first_chunk(appender)->begins_segment && appender->taken_bytes == 0;
    if (!reserve(appender)) {
        return false;
    }
    while (take_from_first_chunk(appender, log) && appender->chunks.count > 0 &&
           !first_chunk(appender)->begins_segment) {
    }
    // Once the head has moved, no piece that follows the old one counts.
    ORR_ASSERT(appender->outgoing.chunk_count >= appender->shared.count);
    memset(&appender->shared, 0, sizeof appender->shared);
    return true;
}

bool store__prepare_message(store__appender *appender, uint64_t id, uint64_t log) {
    store__outgoing *outgoing = &appender->outgoing;
    const store__mark *head = &appender->head;
    ORR_ASSERT(outgoing->mark.id == 0 && !appender->ended && !appender->lost);
    if (outgoing->body.capacity > KEPT_BODY_BYTES && appender->taken_bytes == 0) {
        orr_buffer_free(&outgoing->body);
    }
    orr_buffer_clear(&outgoing->body);
    orr_buffer_free(&outgoing->starts);
    *outgoing = (store__outgoing){
        .mark = {appender->lease->node, .after = head->sequence, .segment = head->segment,
                 .start = head->start},
        .is_assignment = appender->assignment_sequence == 0,
        .body = outgoing->body,
        .term = appender->lease->term,
    };
    bool is_due = true;
    if (!outgoing->is_assignment && appender->chunks.count > 0) {
        is_due = take_chunks(appender, log);
    } else if (!outgoing->is_assignment) {
        bool unloads = appender->base.ending == ORR_WORLD_UNLOADED;
        outgoing->mark.state = appender->base.retired ? MARKED_CLOSED
                               : !appender->closed    ? MARKED_RUNNING
                               : unloads              ? MARKED_UNLOADED
                                                      : MARKED_STOPPED;
        is_due = outgoing->mark.state != MARKED_RUNNING || appender->proven_term < outgoing->term;
    }
    outgoing->mark.id = is_due ? id : 0;
    outgoing->first_sent_ns = orr_monotonic_ns();
    return is_due;
}

// What became of the message

static void prune_segments(store__appender *appender) {
    store__starts *starts = &appender->starts;
    size_t kept_count = appender->base.store->desc.kept_segment_count;
    if (starts->count > kept_count) {
        memmove(starts->items, starts->items + starts->count - kept_count,
                kept_count * sizeof *starts->items);
        starts->count = kept_count;
        store__purge_later(appender->pruner, journal_address(appender), starts->items[0], 0);
    }
}

// Spares any later assignment, since the world may be back on this node before the purge runs.
static void drop_assignment(const store__appender *appender) {
    store__purge_later(appender->pruner, assignment_address(appender),
                       appender->assignment_sequence + 1, 0);
}

// The last message stays until its stream has forgotten the id of the first, which a new world of
// that name would use again.
static void remove_history(const store__appender *appender) {
    store__address address = journal_address(appender);
    store__purge_later(appender->pruner, address, appender->head.sequence, 0);
    store__purge_later(appender->pruner, address, appender->head.sequence + 1,
                       2 * DUPLICATE_WINDOW_NS);
}

static void end_journal(store__appender *appender) {
    appender->ended = true;
    appender->proven_term = UINT64_MAX;
    if (appender->head.state != MARKED_STOPPED) {
        drop_assignment(appender);
    }
    if (appender->head.state == MARKED_CLOSED) {
        appender->base.confirmed_position = UINT64_MAX;
        store__purge_later(appender->pruner,
                           store__crash_address(desc_of(appender), appender->world), 0, 0);
        if (!appender->base.keeps_segments) {
            remove_history(appender);
        }
    }
}

static void advance_head(store__appender *appender, uint64_t sequence) {
    const store__outgoing *outgoing = &appender->outgoing;
    bool completes_snapshot = outgoing->mark.segment > appender->head.segment;
    appender->head = outgoing->mark;
    appender->head.sequence = sequence;
    if (outgoing->mark.opens) {
        appender->opening_sequence = sequence;
    }
    if (completes_snapshot) {
        ORR_ASSERT(appender->starts.count < appender->starts.capacity);
        appender->head.start = appender->opening_sequence;
        appender->starts.items[appender->starts.count++] = appender->opening_sequence;
        prune_segments(appender);
    }
    appender->proven_term = outgoing->term;
    appender->stored_count += outgoing->chunk_count;
    ORR_ASSERT(appender->stored_count + appender->chunks.count == appender->appended_count);
    if (outgoing->chunk_count > 0) {
        appender->base.confirmed_position = outgoing->position;
    }
    if (outgoing->mark.state != MARKED_RUNNING) {
        end_journal(appender);
    }
}

void store__message_stored(store__appender *appender, uint64_t sequence) {
    if (appender->outgoing.is_assignment) {
        appender->assignment_sequence = sequence;
    } else {
        advance_head(appender, sequence);
        store__report_change(&appender->base);
    }
    appender->outgoing.mark.id = 0;
}

void store__world_lost(store__appender *appender) {
    appender->lost = true;
    drop_chunks(appender, appender->chunks.count);
    drop_assignment(appender);
    store__report_change(&appender->base);
    appender->outgoing.mark.id = 0;
}

// Besides a takeover, a refusal may be of a second copy, or come from a leader that is behind.
store__refusal store__judge_refusal(store__outgoing *outgoing, const store__mark *head,
                                    orr_error *failure) {
    uint64_t now_ns = orr_monotonic_ns();
    if (head->writer == outgoing->mark.writer && head->id == outgoing->mark.id) {
        return REFUSAL_STORED;
    }
    if (head->sequence > outgoing->mark.after) {
        return REFUSAL_LOST;
    }
    if (head->sequence < outgoing->mark.after) {
        outgoing->behind_since_ns = outgoing->behind_since_ns ? outgoing->behind_since_ns : now_ns;
        *failure = (orr_error){ORR_DAMAGED, "NATS lacks messages that it has acked"};
        return now_ns > outgoing->behind_since_ns + MAX_BEHIND_NS ? REFUSAL_LOST : REFUSAL_RETRY;
    }
    // A leader of nats-server 2.10 can remember the id of a message that it never stored.
    outgoing->behind_since_ns = 0;
    *failure =
        (orr_error){now_ns > outgoing->first_sent_ns + ORR_SECOND_NS ? ORR_IO_FAILED : ORR_OK,
                    "NATS takes a message that it lacks for a second copy"};
    return REFUSAL_RETRY;
}
