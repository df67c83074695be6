// JetStream's requests.
#include "link.h"

#include <stdio.h>

enum {
    READ_TIMEOUT_MS = 5000 // for the next message
};

static bool describe_stream(store__nats *nats, store__stream *stream, orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsStreamInfo *info = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetStreamInfo(&info, link->jetstream, stream->name, NULL, &code);
    if (status == NATS_NOT_FOUND) {
        return ORR_FAIL(error, ORR_UNKNOWN_WORLD, "NATS has no stream %s", stream->name);
    }
    if (status == NATS_OK) {
        snprintf(stream->description, sizeof stream->description, "%s",
                 info->Config->Description ? info->Config->Description : "");
        stream->max_age_ns = (uint64_t)info->Config->MaxAge;
        stream->subject_count = (uint64_t)info->State.NumSubjects;
        stream->last_sequence = info->State.LastSeq;
        stream->created_ns = (uint64_t)info->Created;
    }
    jsStreamInfo_Destroy(info);
    return store__check_jetstream(link, status, code, error);
}

static bool show(const store__message *message, store__reader *reader, void *context,
                 orr_error *error) {
    error->code = ORR_OK;
    return reader(context, message, error);
}

static bool get(store__nats *nats, store__place place, uint64_t sequence, store__reader *reader,
                void *context, orr_error *error) {
    const store__link *link = (store__link *)nats;
    natsMsg *message = NULL;
    jsErrCode code = 0;
    natsStatus status =
        sequence
            ? js_GetMsg(&message, link->jetstream, place.stream, sequence, NULL, &code)
            : js_GetLastMsg(&message, link->jetstream, place.stream, place.subject, NULL, &code);
    if (code == JSStreamNotFoundErr) {
        return ORR_FAIL(error, ORR_IO_FAILED, "NATS has no stream %s", place.stream);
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

bool store__read_stream(const store__link *link, store__place place, uint64_t sequence,
                        bool has_bodies, store__reader *reader, void *context, orr_error *error) {
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = place.stream;
    options.Ordered = true;
    options.Config.DeliverPolicy = js_DeliverByStartSequence;
    options.Config.OptStartSeq = sequence;
    options.Config.HeadersOnly = !has_bodies;
    natsSubscription *subscription = NULL;
    natsStatus status =
        js_SubscribeSync(&subscription, link->jetstream, place.subject, NULL, &options, NULL);
    if (!store__check_status(link, status, error)) {
        return false;
    }
    while (read_next(link, subscription, reader, context, error)) {
    }
    store__unsubscribe(link, subscription);
    return error->code == ORR_OK;
}

static bool read_from(store__nats *nats, store__place place, uint64_t sequence,
                      store__reader *reader, void *context, orr_error *error) {
    return store__read_stream((store__link *)nats, place, sequence, true, reader, context, error);
}

static bool list(store__nats *nats, store__place place, store__reader *reader, void *context,
                 orr_error *error) {
    const store__link *link = (store__link *)nats;
    jsOptions options = {.Stream.Info.SubjectsFilter = place.subject};
    jsStreamInfo *info = NULL;
    natsStatus status = js_GetStreamInfo(&info, link->jetstream, place.stream, &options, NULL);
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

void store__add_stream_calls(store__nats *table) {
    table->describe_stream = describe_stream;
    table->add_stream = store__add_stream;
    table->find_traits = store__find_traits;
    table->get = get;
    table->read = read_from;
    table->list = list;
    table->purge = store__purge_subject;
}
