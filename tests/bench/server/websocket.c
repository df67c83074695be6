#include "websocket.h"

enum {
    FINAL_BINARY = 0x82,
    MASKED = 0x80,
    LENGTH_16 = 126,
    LENGTH_64 = 127,
    MASK_BYTES = 4
};

static size_t extended_length_bytes(uint8_t length) {
    if (length == LENGTH_64) {
        return 8;
    }
    return length == LENGTH_16 ? 2 : 0;
}

void write_frame(orr_buffer *out, const void *payload, size_t size, bool masked) {
    uint8_t length = (uint8_t)size;
    if (size >= LENGTH_16) {
        length = size > UINT16_MAX ? LENGTH_64 : LENGTH_16;
    }
    uint8_t header[2 + 8 + MASK_BYTES] = {FINAL_BINARY, masked ? MASKED | length : length};
    size_t header_size = 2;
    for (size_t left = extended_length_bytes(length); left > 0; left--) {
        header[header_size++] = (uint8_t)(size >> (8 * (left - 1)));
    }
    orr_buffer_append(out, header, header_size + (masked ? MASK_BYTES : 0));
    orr_buffer_append(out, payload, size);
}

bool read_frame(const uint8_t *bytes, size_t size, websocket_frame *frame) {
    if (size < 2) {
        return false;
    }
    size_t header_size = 2 + extended_length_bytes(bytes[1]);
    if (size < header_size) {
        return false;
    }
    size_t payload_size = header_size == 2 ? bytes[1] : 0;
    for (size_t i = 2; i < header_size; i++) {
        payload_size = payload_size << 8 | bytes[i];
    }
    *frame = (websocket_frame){.is_binary = bytes[0] == FINAL_BINARY,
                               .payload = bytes + header_size,
                               .payload_size = payload_size,
                               .size = header_size + payload_size};
    return payload_size <= size - header_size;
}
