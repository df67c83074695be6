// Values that the user gives as JSON or as msgpack.
#pragma once

#include <orrery/client.h>
#include <protocol/buffer.h>

static inline bool orr_has_payload(orr_payload payload) {
    return payload.json || payload.msgpack;
}

// Exactly one value: an empty map for no payload.
bool orr_pack_payload(orr_buffer *out, orr_payload payload, orr_error *error);
