// What a call gives back: a value in the caller's format, or the reason that there is none.
#include "flat_state.h"

#include <protocol/unpack.h>
#include <support/errors.h>

#include <stdlib.h>
#include <string.h>

bool client__has_client(orr_flat *flat) {
    if (!flat->client) {
        flat->error = flat->refusal;
    }
    return flat->client != NULL;
}

orr_buffer *client__begin_reply(orr_flat *flat) {
    orr_buffer_clear(&flat->reply);
    return &flat->reply;
}

static void turn_into_json(orr_buffer *value) {
    orr_unpacked unpacked = {0};
    bool is_whole = !value->failed &&
                    orr_unpack(value->data, value->size, SIZE_MAX, &unpacked, &(orr_error){0});
    char *text = is_whole ? orr_json_text(&unpacked.root) : NULL;
    orr_free_unpacked(&unpacked);
    orr_buffer_clear(value);
    value->failed = !text;
    if (text) {
        orr_buffer_append(value, text, strlen(text));
    }
    free(text);
}

const void *client__give_reply(orr_flat *flat, uint32_t *size) {
    orr_buffer *reply = &flat->reply;
    if (!flat->speaks_msgpack) {
        turn_into_json(reply);
    }
    if (size) {
        *size = (uint32_t)reply->size;
    }
    orr_buffer_append(reply, "", 1);
    return !reply->failed || ORR_FAIL_MEMORY(&flat->error) ? reply->data : NULL;
}
