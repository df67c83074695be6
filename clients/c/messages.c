#include "messages.h"

#include <protocol/pack.h>
#include <support/errors.h>

#include <stdio.h>
#include <string.h>

static void report_state(orr_client *client, uint64_t tick) {
    client->status.has_state = true;
    client->status.tick = tick;
    if (client->desc.on_state) {
        client->desc.on_state(client->desc.context);
    }
}

static void on_state(void *context) {
    orr_client *client = context;
    report_state(client, orr_replica_tick(orr_decoded_replica(client->decoder)));
}

static void on_event(void *context, orr_string name, const msgpack_object *args) {
    const orr_client *client = context;
    char text[ORR_MAX_NAME_BYTES + 1];
    snprintf(text, sizeof text, "%.*s", (int)name.size, name.text ? name.text : "");
    client->desc.on_event(client->desc.context, text, args);
}

orr_decoder *orr_create_client_decoder(orr_client *client) {
    return orr_create_decoder(&(orr_decoder_desc){
        .replica = client->desc.observer,
        .on_event = client->desc.on_event ? on_event : NULL,
        .on_state = on_state,
        .context = client,
    });
}

static bool handle_welcome(orr_client *client, const msgpack_object *message, orr_error *error) {
    orr_client_status *status = &client->status;
    if (status->phase == ORR_CLIENT_CONNECTED) {
        return ORR_FAIL(error, ORR_BAD_MESSAGE, "the server sent a second welcome");
    }
    uint64_t id = 0;
    orr_as_unsigned(orr_get_key(message, "client"), &id);
    status->id = (uint32_t)id;
    orr_as_double(orr_get_key(message, "rate"), &status->rate_hz);
    orr_buffer_clear(&client->session);
    const msgpack_object *session = orr_get_key(message, "session");
    if (session) {
        orr_pack_object(&client->session, session);
    }
    status->resume_count += status->phase == ORR_CLIENT_RESUMING;
    status->phase = ORR_CLIENT_CONNECTED;
    orr_send_pending(&client->pending, &client->link);
    return !client->session.failed || ORR_FAIL_MEMORY(error);
}

static bool handle_ack(orr_client *client, const uint8_t *bytes, size_t size,
                       const msgpack_object *message, orr_error *error) {
    orr_ack ack;
    orr_read_ack(message, &ack);
    if (!orr_settle_pending(&client->pending, ack.seq)) {
        return true;
    }
    client->status.pending_count = client->pending.count;
    orr_send_pending(&client->pending, &client->link);
    if (client->desc.on_ack) {
        client->desc.on_ack(client->desc.context, &ack);
    }
    bool is_wanted = !client->desc.on_ack || ack.seq == client->awaited_seq;
    return !is_wanted || orr_keep_ack(&client->acks, bytes, size, error);
}

static bool dispatch(orr_client *client, const uint8_t *bytes, size_t size,
                     const msgpack_object *message, orr_error *error) {
    const msgpack_object *type = orr_get_key(message, "t");
    if (orr_is_text(type, "ack")) {
        return handle_ack(client, bytes, size, message, error);
    }
    if (orr_is_text(type, "error")) {
        orr_read_error(message, error);
        return false;
    }
    if (client->desc.ignore_state &&
        (orr_is_text(type, "snapshot") || orr_is_text(type, "delta"))) {
        uint64_t tick;
        if (!orr_is_true(orr_get_key(message, "more")) &&
            orr_as_unsigned(orr_get_key(message, "tick"), &tick)) {
            report_state(client, tick);
        }
        return true;
    }
    return orr_decode(client->decoder, bytes, size, message, error) &&
           (!orr_is_text(type, "welcome") || handle_welcome(client, message, error));
}

// Reads no more than the tick of a delta whose keys come in the order that our server writes them.
// Any other message is unpacked, so this only saves time.
static bool skim_delta(const uint8_t *bytes, size_t size, uint64_t *tick) {
    static const char start[] = "\xa1t\xa5"
                                "delta\xa4tick";
    size_t offset = sizeof start; // a byte of map header stands in for the NUL
    if (size <= offset || memcmp(bytes + 1, start, sizeof start - 1) != 0) {
        return false;
    }
    uint8_t form = bytes[offset];
    bool is_unsigned = form < 0x80 || (form >= 0xcc && form <= 0xcf);
    msgpack_unpacked number = {0};
    bool found = is_unsigned &&
                 msgpack_unpack_next(&number, (const char *)bytes, size, &offset) > 0 &&
                 orr_as_unsigned(&number.data, tick);
    msgpack_unpacked_destroy(&number);
    return found;
}

bool orr_handle_message(void *context, const uint8_t *bytes, size_t size, size_t wire_size,
                        orr_error *error) {
    orr_client *client = context;
    client->status.received_bytes += wire_size;
    uint64_t tick;
    if (client->desc.ignore_state && !client->desc.on_message && skim_delta(bytes, size, &tick)) {
        if (tick != client->status.tick) {
            report_state(client, tick);
        }
        return true;
    }
    orr_unpacked message;
    if (!orr_unpack(bytes, size, SIZE_MAX, &message, error)) {
        return ORR_FAIL_IN(error, "a message from the server");
    }
    if (client->desc.on_message) {
        client->desc.on_message(client->desc.context, &message.root);
    }
    bool handled = dispatch(client, bytes, size, &message.root, error);
    orr_free_unpacked(&message);
    return handled;
}
