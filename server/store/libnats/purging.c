// Removing a subject's old messages, and no others.
//
// A purge does that in one request. But when nats-server 2.9.10 starts again, it replays the purge
// of one subject as a purge of the whole replicated stream (its issue 4196). It does replay the
// deletion of one message rightly. So before 2.10, such a stream's messages are deleted one by one.
#include "cluster/layout.h"
#include "link.h"

#include <inttypes.h>
#include <jansson.h>

enum {
    MAX_DELETIONS = 2048,      // in one call, so that other subjects get their turn
    DELETIONS_PER_ANSWER = 32, // so that appends never wait behind many
};

typedef struct {
    bool may_purge;
    bool holds_keys; // one message for each subject
} traits;

// libnats does not tell a server's version. From 2.10 on, a stream's description has the time,
// "ts".
static void take_traits(void *context, const store__message *answer) {
    json_t *info = json_loadb((const char *)answer->body.data, answer->body.size, 0, NULL);
    const json_t *config = json_object_get(info, "config");
    bool is_single = json_integer_value(json_object_get(config, "num_replicas")) == 1;
    *(traits *)context = (traits){
        .may_purge = is_single || json_object_get(info, "ts"),
        .holds_keys = json_integer_value(json_object_get(config, "max_msgs_per_subject")) == 1,
    };
    json_decref(info);
}

static bool find_traits(store__nats *nats, const char *stream, traits *found, orr_error *error) {
    store__name subject = store__make_name("$JS.API.STREAM.INFO.%s", stream);
    return nats->request(nats, &(store__message){subject.text},
                         REQUEST_TIMEOUT_MS * UINT64_C(1000000), take_traits, found, error);
}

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
    traits found;
    *has_more = false;
    if (sequence == 1) {
        return true; // NATS would take it for all
    }
    if (!find_traits(nats, place.stream, &found, error)) {
        return false;
    }
    if (found.may_purge) {
        jsOptions options = {.Stream.Purge = {.Subject = place.subject, .Sequence = sequence}};
        natsStatus status = js_PurgeStream(link->jetstream, place.stream, &options, NULL);
        return store__check_status(link, status, error);
    }
    batch old = {.end = sequence ? sequence : UINT64_MAX};
    bool deleted = fill_batch(link, place, found.holds_keys, &old, error) &&
                   delete_batch(link, place.stream, &old, error);
    *has_more = old.has_more;
    return deleted;
}
