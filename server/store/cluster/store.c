// A cluster as a store's backend.
#include "cluster.h"
#include "system.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MAX_BODY_BYTES = 512 << 10
};

static bool close_store(orr_store *store, orr_error *error) {
    orr_cluster *cluster = (orr_cluster *)store;
    orr_stop_listening(cluster);
    store__stop_publisher(&cluster->publisher);
    store__stop_log_collector(&cluster->log_collector);
    store__stop_pruner(&cluster->pruner);
    store__give_up_lease(&cluster->lease);
    bool is_whole = store__free_journals(&cluster->publisher, error);
    is_whole &= store__check_loss(&cluster->streams, error); // the better reason, if both fail
    cluster->streams.nats->close(cluster->streams.nats);
    free(cluster);
    return is_whole;
}

static bool check(orr_store *store, orr_error *error) {
    const orr_cluster *cluster = (orr_cluster *)store;
    return store__check_lease(&cluster->lease, error) &&
           store__check_publisher(&cluster->publisher, error);
}

static orr_journal *open_journal(orr_store *store, const char *world) {
    store__publisher *publisher = &((orr_cluster *)store)->publisher;
    ORR_LOCK_SCOPE(&store->lock);
    store__cluster_journal *journal = store__find_journal(publisher, world);
    if (!journal || !journal->is_claim) {
        return (orr_journal *)store__add_journal(publisher, world);
    }
    journal->is_claim = false;
    return &journal->appender.base;
}

// After a lapse of the lease, only an append shows that the world was not taken meanwhile.
static orr_ownership ownership(const orr_journal *journal) {
    const store__appender *appender = (const store__appender *)journal;
    if (appender->lost) {
        return ORR_JOURNAL_LOST;
    }
    return store__holds_lease(appender->lease) && appender->proven_term >= appender->lease->term
               ? ORR_JOURNAL_HELD
               : ORR_JOURNAL_IN_DOUBT;
}

static void note_crash(orr_store *store, const char *world, orr_file_bytes note) {
    store__streams *streams = &((orr_cluster *)store)->streams;
    store__address address = store__crash_address(&streams->desc, world);
    orr_buffer notes = {0};
    orr_error error;
    store__get_key(streams, address, &notes, &error);
    orr_buffer_append(&notes, note.data, note.size);
    store__put_key(streams, address, (orr_file_bytes){notes.data, notes.size},
                   streams->desc.timeout_ns / 2, &error);
    orr_buffer_free(&notes);
}

// Reading, which puts a world's segments together again from its messages

static bool list(orr_store *store, const char *world, orr_segment_numbers *numbers,
                 orr_error *error) {
    store__streams *streams = &((orr_cluster *)store)->streams;
    store__mark head;
    store__starts starts = {0};
    bool listed = store__read_head(streams, world, &head, error) &&
                  store__find_starts(streams, world, &head, &starts, error) &&
                  (ORR_RESERVE(NULL, numbers, starts.count) || ORR_FAIL_MEMORY(error));
    numbers->count = listed ? starts.count : 0;
    for (size_t i = 0; i < numbers->count; i++) {
        numbers->items[i] = head.segment - (numbers->count - 1 - i);
    }
    ORR_FREE_ARRAY(NULL, &starts);
    return listed;
}

static orr_file_path name_segment(const orr_store *store, const char *world, uint64_t number) {
    const orr_cluster *cluster = (const orr_cluster *)store;
    return orr_make_path("%s, segment %" PRIu64,
                         store__journal_address(&cluster->streams.desc, world).subject.text,
                         number);
}

typedef struct {
    orr_file_path name;
    int descriptor;
    uint64_t start;
    uint64_t end;
    bool is_newest;
    uint64_t last;   // the sequence of what was read before
    orr_buffer tail; // what a shared log has after the message at `end`
} download;

// An old segment that was pruned since it was listed comes out empty. The newest must not, or its
// world would be taken for one that has stored nothing yet.
static bool add_message(void *context, const store__message *message, orr_error *error) {
    download *job = context;
    store__mark mark;
    if (!store__read_mark(&mark, message, error)) {
        return false;
    }
    bool follows = job->last ? mark.after == job->last : mark.sequence == job->start;
    if (!follows && (job->last || job->is_newest)) {
        return ORR_FAIL(error, ORR_DAMAGED, "%.200s: message %" PRIu64 " is missing from NATS",
                        job->name.text, job->last ? mark.after : job->start);
    }
    if (!follows || (job->last && mark.opens)) {
        return false;
    }
    job->last = mark.sequence;
    if (!store__write_all(job->descriptor, job->name.text, message->body, error)) {
        return false;
    }
    if (mark.sequence == job->end) {
        orr_file_bytes tail = {job->tail.data, job->tail.size};
        store__write_all(job->descriptor, job->name.text, tail, error);
    }
    return mark.sequence < job->end;
}

static bool download_segment(store__streams *streams, const char *world, download *job,
                             orr_file_bytes *bytes, orr_error *error) {
    job->descriptor = store__open_memory(job->name.text, error);
    bool loaded = job->descriptor >= 0 &&
                  streams->nats->read(streams->nats, store__journal_address(&streams->desc, world),
                                      job->start, true, add_message, job, error) &&
                  store__map_descriptor(job->descriptor, job->name.text, bytes, error);
    store__close(&job->descriptor);
    return loaded;
}

// The world may be running, and its log may drop the pieces while they are read. But then the head
// has moved, and the journal has them.
static bool read_end(store__streams *streams, const char *world, store__mark *head,
                     orr_buffer *tail, orr_error *error) {
    if (!store__read_head(streams, world, head, error)) {
        return false;
    }
    if (!head->log) {
        return true;
    }
    uint64_t sequence = head->sequence;
    orr_error failure;
    bool has_tail = store__peek_at_tail(streams, world, head, tail, &failure);
    if (!store__read_head(streams, world, head, error)) {
        return false;
    }
    if (head->sequence != sequence) {
        orr_buffer_clear(tail);
        return true;
    }
    return has_tail || ORR_FAIL(error, failure.code, "%s", failure.message);
}

static bool load(orr_store *store, const char *world, uint64_t number, orr_file_bytes *bytes,
                 orr_error *error) {
    store__streams *streams = &((orr_cluster *)store)->streams;
    store__mark head;
    store__starts starts = {0};
    *bytes = (orr_file_bytes){0};
    download job = {name_segment(store, world, number)};
    bool found =
        read_end(streams, world, &head, &job.tail, error) &&
        (number >= head.segment || store__find_starts(streams, world, &head, &starts, error));
    job.end = head.sequence;
    if (number == head.segment) {
        job.start = head.start;
        job.is_newest = true;
    } else if (found && number < head.segment && head.segment - number < starts.count) {
        job.start = starts.items[starts.count - 1 - (head.segment - number)];
    }
    ORR_FREE_ARRAY(NULL, &starts);
    bool loaded = found && (job.start == 0 || download_segment(streams, world, &job, bytes, error));
    orr_buffer_free(&job.tail);
    return loaded;
}

static bool map_notes(void *bytes, const store__message *notes, orr_error *error) {
    int descriptor = store__open_memory(notes->subject, error);
    bool loaded = descriptor >= 0 &&
                  store__write_all(descriptor, notes->subject, notes->body, error) &&
                  store__map_descriptor(descriptor, notes->subject, bytes, error);
    store__close(&descriptor);
    return loaded;
}

static bool load_crashes(orr_store *store, const char *world, orr_file_bytes *bytes,
                         orr_error *error) {
    store__streams *streams = &((orr_cluster *)store)->streams;
    store__address address = store__crash_address(&streams->desc, world);
    return streams->nats->get(streams->nats, address, 0, map_notes, bytes, error);
}

static const store__backend backend = {
    .close = close_store,
    .check = check,
    .open_journal = open_journal,
    .append = store__append_to_cluster_journal,
    .retire = store__wake_journal,
    .close_journal = store__close_cluster_journal,
    .check_journal = store__check_cluster_journal,
    .note_crash = note_crash,
    .list = list,
    .load = load,
    .load_crashes = load_crashes,
    .name = name_segment,
    .ownership = ownership,
};

orr_cluster *orr_open_cluster(const orr_store_desc *store_desc, const orr_cluster_desc *desc,
                              orr_error *error) {
    orr_cluster_desc full = *desc;
    full.timeout_ns = desc->timeout_ns ? desc->timeout_ns : 2 * ORR_SECOND_NS;
    orr_cluster *cluster = malloc(sizeof *cluster);
    store__nats *nats =
        cluster || ORR_FAIL_MEMORY(error) ? store__connect(store_desc->path, &full, error) : NULL;
    if (!nats) {
        free(cluster);
        return NULL;
    }
    // Half leaves room for the headers, and for base64 when a message is asked for by itself.
    size_t max_body_bytes = ORR_MIN(MAX_BODY_BYTES, nats->max_body_bytes(nats) / 2);
    *cluster = (orr_cluster){
        .base = {&backend, *store_desc, PTHREAD_MUTEX_INITIALIZER},
        .streams = {nats, full, store_desc->read_only, max_body_bytes,
                    .lock = PTHREAD_MUTEX_INITIALIZER},
        .lease = {&cluster->base, &cluster->streams, store__wake_journals, &cluster->publisher},
        .pruner = {&cluster->streams, .lock = PTHREAD_MUTEX_INITIALIZER},
        .publisher = {&cluster->base, &cluster->lease, &cluster->pruner,
                      .progress = PTHREAD_COND_INITIALIZER},
        .log_cache = {&cluster->streams, PTHREAD_MUTEX_INITIALIZER},
        .log_collector = {&cluster->publisher.log, &cluster->log_cache, &cluster->pruner,
                          .lock = PTHREAD_MUTEX_INITIALIZER},
    };
    store__init_log_writer(&cluster->publisher.log, &cluster->lease, store__wake_journal);
    TAILQ_INIT(&cluster->publisher.all);
    TAILQ_INIT(&cluster->publisher.ready);
    TAILQ_INIT(&cluster->publisher.sent);
    if (!store__set_up_streams(&cluster->streams, error)) {
        close_store(&cluster->base, &(orr_error){0});
        return NULL;
    }
    return cluster;
}

orr_store *orr_cluster_store(orr_cluster *cluster) {
    return &cluster->base;
}

orr_cluster_desc orr_describe_cluster(const orr_cluster *cluster) {
    return cluster->streams.desc;
}
