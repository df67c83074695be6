// The requests to JetStream: describing, making, reading and purging streams.
#include "link.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#define USUAL_STORAGE_BYTES (INT64_C(5) << 30) // to share out, if the account has no limit

enum {
    READ_TIMEOUT_MS = 5000, // for the next message
    REPLICA_COUNT = 3,
    MIN_STREAM_BYTES = 1 << 20,
    MAX_DELETIONS = 2048,      // in one call, so that other subjects get their turn
    DELETIONS_PER_ANSWER = 32, // so that appends never wait behind many
};

static bool check_jetstream(const store__link *link, natsStatus status, jsErrCode code,
                            orr_error *error) {
    if (code == JSNotEnabledErr || code == JSNotEnabledForAccountErr ||
        status == NATS_NO_RESPONDERS) {
        return ORR_FAIL(error, ORR_MISUSE,
                        "NATS has no JetStream for this account: start it with --jetstream");
    }
    return store__check_status(link, status, error);
}

// Describing

static bool describe_stream(store__nats *nats, store__stream *stream, orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetStreamInfo(&info, link->jetstream, stream->name.text, NULL, &code);
    if (status == NATS_NOT_FOUND) {
        return ORR_FAIL(error, ORR_UNKNOWN_WORLD, "NATS has no stream %s", stream->name.text);
    }
    if (status == NATS_OK) {
        stream->description =
            store__make_name("%s", info->Config->Description ? info->Config->Description : "");
        stream->max_age_ns = (uint64_t)info->Config->MaxAge;
        stream->subject_count = (uint64_t)info->State.NumSubjects;
        stream->last_sequence = info->State.LastSeq;
        stream->created_ns = (uint64_t)info->Created;
    }
    jsStreamInfo_Destroy(info);
    return check_jetstream(link, status, code, error);
}

static void take_answer(void *info, const store__message *answer) {
    *(json_t **)info = json_loadb((const char *)answer->body.data, answer->body.size, 0, NULL);
}

// libnats does not tell a server's version. From 2.10 on, a description has the time, "ts".
static bool find_traits(store__nats *nats, const char *stream, store__traits *traits,
                        orr_error *error) {
    store__name subject = store__make_name("$JS.API.STREAM.INFO.%s", stream);
    uint64_t timeout_ns = (uint64_t)((store__link *)nats)->timeout_ms * 1000000;
    json_t *info = NULL;
    if (!nats->request(nats, &(store__message){subject.text}, timeout_ns, take_answer, &info,
                       error)) {
        return false;
    }
    const json_t *config = json_object_get(info, "config");
    bool is_described = config != NULL;
    bool is_replicated = json_integer_value(json_object_get(config, "num_replicas")) > 1;
    *traits = (store__traits){
        .has_old_replicas = is_replicated && !json_object_get(info, "ts"),
        .holds_keys = json_integer_value(json_object_get(config, "max_msgs_per_subject")) == 1,
    };
    json_decref(info);
    return is_described ||
           ORR_FAIL(error, ORR_IO_FAILED, "NATS does not describe the stream %s", stream);
}

// Making a stream that the servers and the account will take

// An account has one set of limits, or one for each number of replicas.
static jsAccountLimits limits_for(const jsAccountInfo *account, int64_t replica_count) {
    for (int i = 0; i < account->TiersLen; i++) {
        if (strcmp(account->Tiers[i]->Name, replica_count == 1 ? "R1" : "R3") == 0) {
            return account->Tiers[i]->Limits;
        }
    }
    return account->Limits;
}

static natsStatus take_share(const store__link *link, uint32_t share_count, jsStreamConfig *config,
                             jsErrCode *code) {
    jsAccountInfo *account = NULL;
    natsStatus status = js_GetAccountInfo(&account, link->jetstream, NULL, code);
    if (status != NATS_OK) {
        return status;
    }
    jsAccountLimits limits = limits_for(account, config->Replicas);
    jsAccountInfo_Destroy(account);
    int64_t total_bytes =
        limits.MaxStore > 0 ? limits.MaxStore / config->Replicas : USUAL_STORAGE_BYTES;
    config->MaxBytes = ORR_MAX(total_bytes / share_count, 1);
    if (limits.StoreMaxStreamBytes > 0) {
        config->MaxBytes = ORR_MIN(config->MaxBytes, limits.StoreMaxStreamBytes);
    }
    config->Discard = js_DiscardNew; // or a full stream would drop its oldest worlds
    return NATS_OK;
}

static bool lacks_room(jsErrCode code) {
    return code == JSStorageResourcesExceededErr || code == JSInsufficientResourcesErr ||
           code == JSAccountResourcesExceededErr;
}

// Other streams may have reserved a part of the room, and a server does not say how much it has.
static natsStatus add_with_limit(const store__link *link, uint32_t share_count,
                                 jsStreamConfig config, jsErrCode *code) {
    natsStatus status = take_share(link, share_count, &config, code);
    for (bool goes_on = status == NATS_OK; goes_on; config.MaxBytes /= 2) {
        *code = 0;
        status = js_AddStream(NULL, link->jetstream, &config, NULL, code);
        goes_on = lacks_room(*code) && config.MaxBytes > MIN_STREAM_BYTES;
    }
    return status;
}

static natsStatus add(const store__link *link, uint32_t share_count, jsStreamConfig *config,
                      jsErrCode *code) {
    *code = 0;
    natsStatus status = js_AddStream(NULL, link->jetstream, config, NULL, code);
    return *code == JSStreamMaxBytesRequiredErr ? add_with_limit(link, share_count, *config, code)
                                                : status;
}

static bool add_stream(store__nats *nats, const store__stream *stream, orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = stream->name.text;
    config.Description = stream->description.text;
    config.Subjects = (const char *[]){stream->subjects[0].text, stream->subjects[1].text};
    config.SubjectsLen = stream->subjects[1].text[0] ? 2 : 1;
    config.Storage = js_FileStorage;
    config.MaxAge = (int64_t)stream->max_age_ns;
    config.Duplicates = (int64_t)stream->duplicate_window_ns;
    config.MaxMsgsPerSubject = stream->kept_count ? (int64_t)stream->kept_count : -1;
    config.Replicas = REPLICA_COUNT;
    jsErrCode code;
    natsStatus status = add(link, stream->share_count, &config, &code);
    if (code == JSStreamReplicasNotSupportedErr) {
        config.Replicas = 1;
        status = add(link, stream->share_count, &config, &code);
    }
    return code == JSStreamNameExistErr || check_jetstream(link, status, code, error);
}

// Reading

static bool show(const store__message *message, store__reader *reader, void *context,
                 orr_error *error) {
    error->code = ORR_OK;
    return reader(context, message, error);
}

static bool get(store__nats *nats, store__address address, uint64_t sequence, store__reader *reader,
                void *context, orr_error *error) {
    const store__link *link = (store__link *)nats;
    natsMsg *message = NULL;
    jsErrCode code = 0;
    natsStatus status =
        sequence ? js_GetMsg(&message, link->jetstream, address.stream.text, sequence, NULL, &code)
                 : js_GetLastMsg(&message, link->jetstream, address.stream.text,
                                 address.subject.text, NULL, &code);
    if (code == JSStreamNotFoundErr) {
        return ORR_FAIL(error, ORR_IO_FAILED, "NATS has no stream %s", address.stream.text);
    }
    if (status != NATS_OK) {
        return code == JSNoMessageFoundErr || store__check_status(link, status, error);
    }
    store__message view = store__view_message(message);
    show(&view, reader, context, error);
    natsMsg_Destroy(message);
    return error->code == ORR_OK;
}

static bool read_next(const store__link *link, natsSubscription *subscription,
                      store__reader *reader, void *context, orr_error *error) {
    natsMsg *message = NULL;
    jsMsgMetaData *meta = NULL;
    natsStatus status = natsSubscription_NextMsg(&message, subscription, READ_TIMEOUT_MS);
    if (status == NATS_OK) {
        status = natsMsg_GetMetaData(&meta, message);
    }
    bool goes_on = store__check_status(link, status, error);
    if (status == NATS_OK) {
        store__message view = store__view_message(message);
        view.sequence = meta->Sequence.Stream;
        goes_on = show(&view, reader, context, error);
    }
    jsMsgMetaData_Destroy(meta);
    natsMsg_Destroy(message);
    return goes_on;
}

static bool read_stream(store__nats *nats, store__address address, uint64_t sequence,
                        bool has_bodies, store__reader *reader, void *context, orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = address.stream.text;
    options.Ordered = true;
    options.Config.DeliverPolicy = js_DeliverByStartSequence;
    options.Config.OptStartSeq = sequence;
    options.Config.HeadersOnly = !has_bodies;
    natsSubscription *subscription = NULL;
    natsStatus status = js_SubscribeSync(&subscription, link->jetstream, address.subject.text, NULL,
                                         &options, NULL);
    if (!store__check_status(link, status, error)) {
        return false;
    }
    while (read_next(link, subscription, reader, context, error)) {
    }
    store__unsubscribe(link, subscription);
    return error->code == ORR_OK;
}

static bool list(store__nats *nats, store__address address, store__reader *reader, void *context,
                 orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsOptions options = {.Stream.Info.SubjectsFilter = address.subject.text};
    jsStreamInfo *info = NULL;
    natsStatus status =
        js_GetStreamInfo(&info, link->jetstream, address.stream.text, &options, NULL);
    if (status != NATS_OK) {
        return store__check_status(link, status, error);
    }
    // While a stream has no leader, any replica answers with what it happens to have.
    bool listed = !info->Cluster || info->Cluster->Leader ||
                  ORR_FAIL(error, ORR_IO_FAILED, "NATS is choosing a leader");
    const jsStreamStateSubjects *subjects = info->State.Subjects;
    for (int i = 0; listed && subjects && i < subjects->Count; i++) {
        listed = reader(context, &(store__message){subjects->List[i].Subject}, error);
    }
    jsStreamInfo_Destroy(info);
    return listed;
}

// Purging
//
// A purge takes one request. But when nats-server 2.9.10 starts again, it replays the purge of one
// subject as a purge of the whole replicated stream (its issue 4196). It does replay the deletion
// of one message rightly. So before 2.10, such a stream's messages are deleted one by one.

typedef struct {
    uint64_t end;  // the first sequence that stays
    uint64_t last; // of the subject
    uint64_t sequences[MAX_DELETIONS];
    size_t count;
    bool has_more;
} deletions;

static bool take_last(void *context, const store__message *message, orr_error *error) {
    (void)error;
    ((deletions *)context)->last = message->sequence;
    return true;
}

// The last message says what became of a world, so it goes only once it is seen to be alone.
static bool add_deletion(void *context, const store__message *message, orr_error *error) {
    (void)error;
    deletions *old = context;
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

static bool find_deletions(store__nats *nats, store__address address, bool holds_keys,
                           deletions *old, orr_error *error) {
    if (!get(nats, address, 0, take_last, old, error)) {
        return false;
    }
    if (old->last > 0 && holds_keys) {
        add_deletion(old, &(store__message){.sequence = old->last}, error);
    }
    return old->last == 0 || holds_keys ||
           read_stream(nats, address, 1, false, add_deletion, old, error);
}

// A deletion that is lost on its way is made again by the next purge.
static bool delete_messages(const store__link *link, const char *stream, const deletions *old,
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

static bool purge_subject(store__nats *nats, store__address address, uint64_t sequence,
                          bool *has_more, orr_error *error) {
    store__link *link = (store__link *)nats;
    store__traits traits;
    *has_more = false;
    if (sequence == 1) {
        return true; // NATS would take it for all
    }
    if (!find_traits(nats, address.stream.text, &traits, error)) {
        return false;
    }
    if (!traits.has_old_replicas) {
        jsOptions options = {
            .Stream.Purge = {.Subject = address.subject.text, .Sequence = sequence}};
        natsStatus status = js_PurgeStream(link->jetstream, address.stream.text, &options, NULL);
        return store__check_status(link, status, error);
    }
    deletions old = {.end = sequence ? sequence : UINT64_MAX};
    bool deleted = find_deletions(nats, address, traits.holds_keys, &old, error) &&
                   delete_messages(link, address.stream.text, &old, error);
    *has_more = old.has_more;
    return deleted;
}

void store__add_stream_calls(store__nats *table) {
    table->describe_stream = describe_stream;
    table->add_stream = add_stream;
    table->find_traits = find_traits;
    table->get = get;
    table->read = read_stream;
    table->list = list;
    table->purge = purge_subject;
}
