// Putting a world's segments together again from its messages.
#include "state.h"
#include "system.h"

#include <inttypes.h>
#include <unistd.h>

static bool take_mark(void *mark, const store__message *message, orr_error *error) {
    return store__read_mark(message, mark, error);
}

bool store__read_head(orr_cluster *cluster, const char *world, store__mark *head,
                      orr_error *error) {
    store__address address = store__journal_address(&cluster->desc, world);
    _Atomic store__stream_state *state =
        &cluster->stream_states[store__stream_index(&cluster->desc, world)];
    store__stream_state before = STREAM_SILENT;
    *head = (store__mark){0};
    if (!atomic_compare_exchange_strong(state, &before, STREAM_ASKED_AGAIN) &&
        before == STREAM_ASKED_AGAIN) {
        return ORR_FAIL(error, ORR_IO_FAILED, "NATS's stream %s does not answer",
                        address.stream.text);
    }
    bool read =
        cluster->nats->get(cluster->nats, store__place_of(&address), 0, take_mark, head, error);
    *state = read || error->code != ORR_IO_FAILED ? STREAM_ANSWERS : STREAM_SILENT;
    return read;
}

static bool take_starts(void *starts, const store__message *message, orr_error *error) {
    return store__read_starts(message->starts, starts) || ORR_FAIL_MEMORY(error);
}

bool store__find_starts(orr_cluster *cluster, const char *world, const store__mark *head,
                        store__starts *starts, orr_error *error) {
    store__address address = store__journal_address(&cluster->desc, world);
    if (head->segment == 0) {
        return true;
    }
    return cluster->nats->get(cluster->nats, store__place_of(&address), head->start, take_starts,
                              starts, error) &&
           (ORR_PUSH(NULL, starts, head->start) || ORR_FAIL_MEMORY(error));
}

bool store__list_chain(orr_store *store, const char *world, orr_segment_numbers *numbers,
                       orr_error *error) {
    orr_cluster *cluster = (orr_cluster *)store;
    store__mark head;
    store__starts starts = {0};
    bool listed = store__read_head(cluster, world, &head, error) &&
                  store__find_starts(cluster, world, &head, &starts, error) &&
                  (ORR_RESERVE(NULL, numbers, starts.count) || ORR_FAIL_MEMORY(error));
    numbers->count = listed ? starts.count : 0;
    for (size_t i = 0; i < numbers->count; i++) {
        numbers->items[i] = head.segment - (numbers->count - 1 - i);
    }
    ORR_FREE_ARRAY(NULL, &starts);
    return listed;
}

orr_path store__name_segment(const orr_store *store, const char *world, uint64_t number) {
    const orr_cluster *cluster = (const orr_cluster *)store;
    return orr_make_path("%s, segment %" PRIu64,
                         store__journal_address(&cluster->desc, world).subject.text, number);
}

typedef struct {
    orr_path name;
    int descriptor;
    uint64_t start;
    uint64_t end;
    bool is_newest;
    uint64_t last; // the sequence of what was read before
} download;

// An old one that has been pruned since it was listed comes out empty. The newest must not, or its
// world would be taken for one that has stored nothing yet.
static bool add_message(void *context, const store__message *message, orr_error *error) {
    download *job = context;
    store__mark mark;
    if (!store__read_mark(message, &mark, error)) {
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
    return store__write_all(job->descriptor, job->name.text, message->body, error) &&
           mark.sequence < job->end;
}

static bool download_segment(orr_cluster *cluster, const char *world, download *job,
                             orr_file_bytes *bytes, orr_error *error) {
    store__address address = store__journal_address(&cluster->desc, world);
    job->descriptor = store__open_memory(job->name.text, error);
    if (job->descriptor < 0) {
        return false;
    }
    bool loaded = cluster->nats->read(cluster->nats, store__place_of(&address), job->start,
                                      add_message, job, error) &&
                  store__map_descriptor(job->descriptor, job->name.text, bytes, error);
    close(job->descriptor);
    return loaded;
}

bool store__load_chain(orr_store *store, const char *world, uint64_t number, orr_file_bytes *bytes,
                       orr_error *error) {
    orr_cluster *cluster = (orr_cluster *)store;
    store__mark head;
    store__starts starts = {0};
    *bytes = (orr_file_bytes){0};
    if (!store__read_head(cluster, world, &head, error)) {
        return false;
    }
    download job = {store__name_segment(store, world, number), .end = head.sequence};
    bool found =
        number >= head.segment || store__find_starts(cluster, world, &head, &starts, error);
    if (number == head.segment) {
        job.start = head.start;
        job.is_newest = true;
    } else if (found && number < head.segment && head.segment - number < starts.count) {
        job.start = starts.items[starts.count - 1 - (head.segment - number)];
    }
    ORR_FREE_ARRAY(NULL, &starts);
    return found && (job.start == 0 || download_segment(cluster, world, &job, bytes, error));
}
