#include "streams.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#define SET_UP_TIMEOUT_NS (30 * ORR_SECOND_NS) // servers that have just started must elect a leader
#define QUIET_WAIT_NS (5 * ORR_SECOND_NS)
#define RETRY_NS (ORR_SECOND_NS / 4)
#define MAX_MISSING_NS (3 * ORR_SECOND_NS) // a starting server may not know its streams yet
#define CREATION_SLACK_NS ORR_SECOND_NS // nodes that start together may each make the same stream

enum {
    WRONG_LAST_SEQUENCE = 10071,
    WRONG_LAST_SEQUENCE_IN_FLIGHT = 10164,
};

void store__warn(const store__streams *streams, const orr_error *warning) {
    if (streams->desc.on_warning) {
        streams->desc.on_warning(streams->desc.context, warning);
    }
}

// Setting up. The stream of leases comes first, and records what all nodes must agree on.

// `is_expected` says that a node has used the cluster, which it does only with all streams made.
static bool find_or_add(store__streams *streams, store__stream *stream, bool is_expected,
                        orr_error *error) {
    store__nats *nats = streams->nats;
    if (nats->describe_stream(nats, stream, error)) {
        return true;
    }
    if (error->code != ORR_UNKNOWN_WORLD || streams->is_read_only ||
        !nats->add_stream(nats, stream, error)) {
        return false;
    }
    if (is_expected) {
        orr_error loss;
        orr_set_error(&loss, ORR_DAMAGED,
                      "NATS had lost the stream %s and what was in it, so it is made anew",
                      stream->name.text);
        store__warn(streams, &loss);
    }
    return nats->describe_stream(nats, stream, error);
}

static store__name describe_format(void) {
    return store__make_name("Orrery, format %d, journal streams: ", CLUSTER_FORMAT_VERSION);
}

static bool adopt_settings(orr_cluster_desc *desc, const store__stream *leases, orr_error *error) {
    store__name format = describe_format();
    size_t size = strlen(format.text);
    if (strncmp(leases->description.text, format.text, size) != 0) {
        return ORR_FAIL(error, ORR_MISUSE, "the stream %s is not of this version of Orrery: \"%s\"",
                        leases->name.text, leases->description.text);
    }
    desc->stream_count = (uint32_t)strtoul(leases->description.text + size, NULL, 10);
    desc->lease_seconds = (double)leases->max_age_ns / 1e9;
    return (desc->stream_count > 0 && desc->stream_count <= ORR_MAX_CLUSTER_STREAMS &&
            desc->lease_seconds > 0) ||
           ORR_FAIL(error, ORR_MISUSE, "the settings of the stream %s have been changed",
                    leases->name.text);
}

// The streams of leases, notes and logs get as much room between them as one of journals.
static uint32_t small_share_count(const orr_cluster_desc *desc) {
    return 3 * (desc->stream_count + 1);
}

// After a restart, a replica of nats-server 2.9.10 may store its last message a second time. From
// then on the replicas number the messages differently, which breaks the journals.
static bool check_version(store__streams *streams, const char *stream, orr_error *error) {
    store__traits traits;
    if (streams->desc.allows_old_nats || streams->is_read_only) {
        return true;
    }
    return streams->nats->find_traits(streams->nats, stream, &traits, error) &&
           (!traits.has_old_replicas ||
            ORR_FAIL(error, ORR_MISUSE,
                     "a cluster of nats-server 2.9 or older, such as Debian 12's 2.9.10, can lose "
                     "worlds when a server restarts: upgrade NATS to 2.10.27 or newer, or take "
                     "the risk with --allow-old-nats"));
}

static bool set_up_leases(store__streams *streams, orr_error *error) {
    orr_cluster_desc *desc = &streams->desc;
    store__address address = store__lease_address(desc, 0);
    store__stream leases = {address.stream, {address.subject}};
    leases.share_count = small_share_count(desc);
    leases.kept_count = 1;
    leases.max_age_ns = (uint64_t)(desc->lease_seconds * 1e9);
    leases.description = store__make_name("%s%u", describe_format().text, desc->stream_count);
    if (find_or_add(streams, &leases, false, error)) {
        streams->created_ns = leases.created_ns;
        return adopt_settings(desc, &leases, error) &&
               check_version(streams, leases.name.text, error);
    }
    return error->code == ORR_UNKNOWN_WORLD && streams->is_read_only &&
           ORR_FAIL(error, ORR_MISUSE, "NATS has no cluster called \"%s\"", desc->name);
}

static bool set_up_rest(store__streams *streams, orr_error *error) {
    const orr_cluster_desc *desc = &streams->desc;
    store__address assignments = store__assignment_address(desc, 0, "*");
    store__stream notes = {assignments.stream,
                           {assignments.subject, store__crash_address(desc, "*").subject}};
    notes.share_count = small_share_count(desc);
    notes.kept_count = 1;
    bool ready = find_or_add(streams, &notes, false, error);
    for (uint32_t i = 0; ready && i < desc->stream_count; i++) {
        store__stream journal = {store__journal_stream(desc, i),
                                 {store__make_name("%s.journal.%u.*", desc->name, i)}};
        journal.duplicate_window_ns = DUPLICATE_WINDOW_NS;
        journal.share_count = desc->stream_count + 1;
        ready = find_or_add(streams, &journal, notes.last_sequence > 0, error);
    }
    return ready;
}

bool store__set_up_streams(store__streams *streams, orr_error *error) {
    uint64_t start_ns = orr_monotonic_ns();
    bool has_warned = false;
    while (!set_up_leases(streams, error) ||
           !(streams->is_read_only || set_up_rest(streams, error))) {
        uint64_t waited_ns = orr_monotonic_ns() - start_ns;
        if (error->code == ORR_MISUSE || waited_ns > SET_UP_TIMEOUT_NS) {
            return false;
        }
        if (!has_warned && waited_ns > QUIET_WAIT_NS) {
            orr_prefix_error(error, "still waiting for the cluster's streams");
            store__warn(streams, error);
            has_warned = true;
        }
        nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL);
    }
    return true;
}

bool store__set_up_logs(store__streams *streams, orr_error *error) {
    store__address all = store__log_address(&streams->desc, 0, 0);
    store__stream logs = {all.stream, {all.subject}};
    logs.duplicate_window_ns = DUPLICATE_WINDOW_NS;
    logs.kept_count = KEPT_LOG_MESSAGES;
    logs.share_count = small_share_count(&streams->desc);
    bool is_there = find_or_add(streams, &logs, streams->has_logs, error);
    if (is_there) {
        streams->has_logs = true;
    }
    return is_there;
}

// Watching

bool store__check_loss(store__streams *streams, orr_error *error) {
    ORR_LOCK_SCOPE(&streams->lock);
    const orr_error *loss = &streams->loss;
    return loss->code == ORR_OK || ORR_FAIL(error, loss->code, "%s", loss->message);
}

// Going on with other streams would put the ends of journals where their beginnings are not.
bool store__confirm_streams(store__streams *streams, bool has_lease, orr_error *error) {
    store__stream leases = {store__lease_address(&streams->desc, 0).stream};
    bool found = streams->nats->describe_stream(streams->nats, &leases, error);
    bool is_missing =
        !found && (error->code == ORR_UNKNOWN_WORLD || (error->code == ORR_MISUSE && !has_lease));
    pthread_mutex_lock(&streams->lock);
    uint64_t now_ns = orr_monotonic_ns();
    if (!is_missing) {
        streams->missing_since_ns = 0;
    } else if (!streams->missing_since_ns) {
        streams->missing_since_ns = now_ns;
    } else if (now_ns > streams->missing_since_ns + MAX_MISSING_NS) {
        orr_set_error(&streams->loss, ORR_DAMAGED, "the cluster's streams are gone: %s",
                      error->message);
    }
    if (found && leases.created_ns > streams->created_ns + CREATION_SLACK_NS) {
        orr_set_error(&streams->loss, ORR_DAMAGED,
                      "the cluster's streams are gone: %s has been made anew", leases.name.text);
    }
    pthread_mutex_unlock(&streams->lock);
    return store__check_loss(streams, error) && found;
}

bool store__check_streams(store__streams *streams, bool has_lease, orr_error *error) {
    if (streams->nats->check(streams->nats, error)) {
        return store__confirm_streams(streams, has_lease, error) ||
               store__check_loss(streams, error);
    }
    ORR_LOCK_SCOPE(&streams->lock);
    streams->loss = *error;
    return false;
}

uint64_t store__count_journals(store__streams *streams) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < streams->desc.stream_count; i++) {
        store__stream journal = {store__journal_stream(&streams->desc, i)};
        if (streams->states[i] == STREAM_ANSWERS &&
            !streams->nats->describe_stream(streams->nats, &journal, &(orr_error){0})) {
            streams->states[i] = STREAM_SILENT;
        }
        count += journal.subject_count;
    }
    return count;
}

// Keys

bool store__read_ack(const store__message *ack, uint64_t *sequence, orr_error *error) {
    json_t *json = json_loadb((const char *)ack->body.data, ack->body.size, 0, NULL);
    const json_t *refusal = json_object_get(json, "error");
    const char *words = json_string_value(json_object_get(refusal, "description"));
    json_int_t code = json_integer_value(json_object_get(refusal, "err_code"));
    *sequence = (uint64_t)json_integer_value(json_object_get(json, "seq"));
    error->code = ORR_OK;
    if (code == WRONG_LAST_SEQUENCE || code == WRONG_LAST_SEQUENCE_IN_FLIGHT ||
        json_is_true(json_object_get(json, "duplicate"))) {
        orr_set_error(error, ORR_REPLACED, "another message came first");
    } else if (words) {
        orr_set_error(error, ORR_IO_FAILED, "NATS: %s", words);
    } else if (*sequence == 0) {
        orr_set_error(error, ORR_IO_FAILED, "its stream in NATS has no leader, or is gone");
    }
    json_decref(json);
    return error->code == ORR_OK;
}

typedef struct {
    uint64_t sequence;
    orr_error *error;
} awaited_ack;

static void take_ack(void *context, const store__message *ack) {
    awaited_ack *awaited = context;
    store__read_ack(ack, &awaited->sequence, awaited->error);
}

bool store__put_message(store__streams *streams, const store__message *message, uint64_t timeout_ns,
                        uint64_t *sequence, orr_error *error) {
    awaited_ack ack = {.error = error};
    bool is_answered =
        streams->nats->request(streams->nats, message, timeout_ns, take_ack, &ack, error);
    *sequence = ack.sequence;
    return is_answered && error->code == ORR_OK;
}

bool store__put_key(store__streams *streams, store__address address, orr_file_bytes value,
                    uint64_t timeout_ns, orr_error *error) {
    store__message message = {address.subject.text, .body = value};
    return store__put_message(streams, &message, timeout_ns, &(uint64_t){0}, error);
}

static bool take_value(void *context, const store__message *message, orr_error *error) {
    orr_buffer *value = context;
    orr_buffer_append(value, message->body.data, message->body.size);
    return !value->failed || ORR_FAIL_MEMORY(error);
}

bool store__get_key(store__streams *streams, store__address address, orr_buffer *value,
                    orr_error *error) {
    return streams->nats->get(streams->nats, address, 0, take_value, value, error);
}

void store__try_to_drop_key(store__streams *streams, store__address address) {
    streams->nats->purge(streams->nats, address, 0, &(bool){0}, &(orr_error){0});
}

// Journals

bool store__read_head(store__streams *streams, const char *world, store__mark *head,
                      orr_error *error) {
    store__address address = store__journal_address(&streams->desc, world);
    _Atomic store__stream_state *state =
        &streams->states[store__stream_index(&streams->desc, world)];
    store__stream_state before = STREAM_SILENT;
    *head = (store__mark){0};
    if (!atomic_compare_exchange_strong(state, &before, STREAM_ASKED_AGAIN) &&
        before == STREAM_ASKED_AGAIN) {
        return ORR_FAIL(error, ORR_IO_FAILED, "NATS's stream %s does not answer",
                        address.stream.text);
    }
    bool read = streams->nats->get(streams->nats, address, 0, store__read_mark, head, error);
    *state = read || error->code != ORR_IO_FAILED ? STREAM_ANSWERS : STREAM_SILENT;
    return read;
}

bool store__find_starts(store__streams *streams, const char *world, const store__mark *head,
                        store__starts *starts, orr_error *error) {
    store__address address = store__journal_address(&streams->desc, world);
    if (head->segment == 0) {
        return true;
    }
    return streams->nats->get(streams->nats, address, head->start, store__read_starts, starts,
                              error) &&
           (ORR_PUSH(NULL, starts, head->start) || ORR_FAIL_MEMORY(error));
}
