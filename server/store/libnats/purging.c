// Removing a subject's old messages, and no others.
//
// A purge does that in one request. But when nats-server 2.9.10 starts again, it replays the purge
// of one subject as a purge of the whole replicated stream (its issue 4196). It does replay the
// deletion of one message rightly. So before 2.10, such a stream's messages are deleted one by one.
#include "cluster/layout.h"
#include "link.h"

#include <inttypes.h>

enum {
    MAX_DELETIONS = 2048,      // in one call, so that other subjects get their turn
    DELETIONS_PER_ANSWER = 32, // so that appends never wait behind many
};

typedef struct {
    uint64_t end;  // the first sequence that stays
    uint64_t last; // of the subject
    uint64_t sequences[MAX_DELETIONS];
    size_t count;
    bool has_more;
} batch;

static bool take_last(void *context, const store__message *message, orr_error *error) {
    (void)error;
    ((batch *)context)->last = message->sequence;
    return true;
}

// The last message says what became of a world, so it goes only once it is seen to be alone.
static bool add_to_batch(void *context, const store__message *message, orr_error *error) {
    (void)error;
    batch *old = context;
    bool is_last = message->sequence >= old->last;
    if (message->sequence >= old->end) {
        return false;
    }
    if (old->count == MAX_DELETIONS || (is_last && old->count > 0)) {
        old->has_more = true;
        return false;
    }
    old->sequences[old->count++] = message->sequence;
    return !is_last;
}

static bool fill_batch(store__link *link, store__place place, bool holds_keys, batch *old,
                       orr_error *error) {
    if (!link->table.get(&link->table, place, 0, take_last, old, error)) {
        return false;
    }
    if (old->last > 0 && holds_keys) {
        add_to_batch(old, &(store__message){.sequence = old->last}, error);
    }
    return old->last == 0 || holds_keys ||
           store__read_stream(link, place, 1, false, add_to_batch, old, error);
}

// One that is lost on its way is found again by the next purge.
static bool delete_batch(const store__link *link, const char *stream, const batch *old,
                         orr_error *error) {
    store__name subject = store__make_name("$JS.API.STREAM.MSG.DELETE.%s", stream);
    natsStatus status = NATS_OK;
    for (size_t i = 0; status == NATS_OK && i < old->count; i++) {
        uint64_t sequence = old->sequences[i];
        if ((old->count - 1 - i) % DELETIONS_PER_ANSWER == 0) {
            status = js_DeleteMsg(link->jetstream, stream, sequence, NULL, NULL);
        } else {
            store__name body =
                store__make_name("{\"seq\":%" PRIu64 ",\"no_erase\":true}", sequence);
            status = natsConnection_PublishString(link->connection, subject.text, body.text);
        }
    }
    return store__check_status(link, status, error);
}

bool store__purge_subject(store__nats *nats, store__place place, uint64_t sequence, bool *has_more,
                          orr_error *error) {
    store__link *link = (store__link *)nats;
    store__traits traits;
    *has_more = false;
    if (sequence == 1) {
        return true; // NATS would take it for all
    }
    if (!store__find_traits(nats, place.stream, &traits, error)) {
        return false;
    }
    if (!traits.has_old_replicas) {
        jsOptions options = {.Stream.Purge = {.Subject = place.subject, .Sequence = sequence}};
        natsStatus status = js_PurgeStream(link->jetstream, place.stream, &options, NULL);
        return store__check_status(link, status, error);
    }
    batch old = {.end = sequence ? sequence : UINT64_MAX};
    bool deleted = fill_batch(link, place, traits.holds_keys, &old, error) &&
                   delete_batch(link, place.stream, &old, error);
    *has_more = old.has_more;
    return deleted;
}
