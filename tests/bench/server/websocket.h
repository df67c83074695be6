// As much of WebSocket framing as the floor and the reader need.
#pragma once

#include <protocol/buffer.h>

typedef struct {
    bool is_binary;
    const uint8_t *payload;
    size_t payload_size;
    size_t size; // with its header
} websocket_frame;

// Appends a binary frame. A client must mask what it sends, and this one's key is zero.
void write_frame(orr_buffer *out, const void *payload, size_t size, bool masked);

// Reads a server's frame. False if it has not all arrived.
bool read_frame(const uint8_t *bytes, size_t size, websocket_frame *frame);
