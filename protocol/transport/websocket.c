#include <protocol/websocket.h>

#include <openssl/rand.h>

enum {
    MASK_BYTES = 4,
    MASKED_BIT = 0x80,
};

static void append_masked(orr_buffer *output, const uint8_t *payload, size_t size) {
    uint8_t *mask = orr_buffer_room(output, MASK_BYTES + size);
    if (!mask || RAND_bytes(mask, MASK_BYTES) != 1) {
        output->failed = true;
        return;
    }
    for (size_t i = 0; i < size; i++) {
        mask[MASK_BYTES + i] = payload[i] ^ mask[i % MASK_BYTES];
    }
    output->size += MASK_BYTES + size;
}

void orr_write_websocket_frame(orr_buffer *output, orr_direction direction,
                               orr_websocket_opcode opcode, const uint8_t *payload, size_t size) {
    uint8_t header[ORR_WEBSOCKET_MAX_HEADER_BYTES];
    size_t header_size = orr_websocket_header(header, opcode, size);
    if (direction == ORR_FROM_SERVER) {
        orr_buffer_append(output, header, header_size);
        orr_buffer_append(output, payload, size);
    } else {
        header[1] |= MASKED_BIT;
        orr_buffer_append(output, header, header_size);
        append_masked(output, payload, size);
    }
}

void orr_write_websocket_close(orr_buffer *output, orr_direction direction, uint16_t code) {
    uint8_t payload[] = {(uint8_t)(code >> 8), (uint8_t)code};
    orr_write_websocket_frame(output, direction, ORR_WEBSOCKET_CLOSE, payload, sizeof payload);
}
