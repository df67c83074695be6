// An input that is a series of pieces, each a head of a fixed size and then a msgpack value. A mark
// parts them, and not a length, so that a piece can grow or shrink and leave the others whole.
#pragma once

#include <orrery/type.h>
#include <protocol/buffer.h>

typedef struct {
    orr_bytes head;
    orr_bytes body;
} piece;

// Takes the next from the front of `input`, passing over any that is shorter than its head.
bool take_piece(orr_bytes *input, uint32_t head_size, piece *taken);

void append_piece(orr_buffer *out, piece added);

static inline orr_bytes bytes_of(const orr_buffer *buffer) {
    return (orr_bytes){buffer->data, (uint32_t)buffer->size};
}
