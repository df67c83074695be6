#include <protocol/frame.h>

size_t orr_begin_frame(orr_buffer *buffer) {
    size_t start = buffer->size;
    orr_buffer_append(buffer, (uint8_t[ORR_FRAME_HEADER_BYTES]){0}, ORR_FRAME_HEADER_BYTES);
    return start;
}

void orr_end_frame(orr_buffer *buffer, size_t start) {
    if (buffer->failed) {
        return;
    }
    size_t size = buffer->size - start - ORR_FRAME_HEADER_BYTES;
    buffer->failed = size > ORR_MAX_SERVER_MESSAGE_BYTES;
    for (size_t i = 0; i < ORR_FRAME_HEADER_BYTES; i++) {
        buffer->data[start + i] = (uint8_t)(size >> (24 - 8 * i));
    }
}

uint32_t orr_frame_size(const uint8_t header[ORR_FRAME_HEADER_BYTES]) {
    return (uint32_t)header[0] << 24 | (uint32_t)header[1] << 16 | (uint32_t)header[2] << 8 |
           header[3];
}
