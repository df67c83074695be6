// Subjects of which a stream keeps only the last message.
#include "state.h"

#include <jansson.h>

enum {
    WRONG_LAST_SEQUENCE = 10071,
    WRONG_LAST_SEQUENCE_IN_FLIGHT = 10164,
};

static bool judge_ack(const json_t *ack, uint64_t *sequence, orr_error *error) {
    const json_t *refusal = json_object_get(ack, "error");
    const char *words = json_string_value(json_object_get(refusal, "description"));
    json_int_t code = json_integer_value(json_object_get(refusal, "err_code"));
    *sequence = (uint64_t)json_integer_value(json_object_get(ack, "seq"));
    if (code == WRONG_LAST_SEQUENCE || code == WRONG_LAST_SEQUENCE_IN_FLIGHT ||
        json_is_true(json_object_get(ack, "duplicate"))) {
        return ORR_FAIL(error, ORR_REPLACED, "another message came first");
    }
    if (words) {
        return ORR_FAIL(error, ORR_IO_FAILED, "NATS: %s", words);
    }
    return *sequence > 0 ||
           ORR_FAIL(error, ORR_IO_FAILED, "its stream in NATS has no leader, or is gone");
}

bool store__read_ack(const store__message *ack, uint64_t *sequence, orr_error *error) {
    json_t *json = json_loadb((const char *)ack->body.data, ack->body.size, 0, NULL);
    bool stored = judge_ack(json, sequence, error);
    json_decref(json);
    return stored;
}

static void take_ack(void *error, const store__message *ack) {
    store__read_ack(ack, &(uint64_t){0}, error);
}

bool store__put_key(orr_cluster *cluster, store__address address, orr_file_bytes value,
                    uint64_t timeout_ns, orr_error *error) {
    store__message message = {address.subject.text, .body = value};
    error->code = ORR_OK;
    return cluster->nats->request(cluster->nats, &message, timeout_ns, take_ack, error, error) &&
           error->code == ORR_OK;
}

static bool take_value(void *context, const store__message *message, orr_error *error) {
    orr_buffer *value = context;
    orr_buffer_append(value, message->body.data, message->body.size);
    return !value->failed || ORR_FAIL_MEMORY(error);
}

bool store__get_key(orr_cluster *cluster, store__address address, orr_buffer *value,
                    orr_error *error) {
    return cluster->nats->get(cluster->nats, store__place_of(&address), 0, take_value, value,
                              error);
}

void store__drop_key(orr_cluster *cluster, store__address address) {
    cluster->nats->purge(cluster->nats, store__place_of(&address), 0, &(bool){0}, &(orr_error){0});
}
