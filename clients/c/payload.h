// Values that the user gives as JSON, as msgpack or as a struct.
#pragma once

#include <orrery/client.h>
#include <protocol/buffer.h>

static inline bool client__has_payload(orr_payload payload) {
    return payload.json || payload.msgpack || payload.value;
}

// Exactly one value: an empty map for no payload.
bool client__pack_payload(orr_buffer *out, orr_payload payload, orr_error *error);

// The same, but it may be a struct of `type`. That is NULL if the game has not declared one.
bool client__pack_arguments(orr_buffer *out, orr_payload payload, const orr_type *type,
                            orr_error *error);
