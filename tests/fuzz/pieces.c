#include "pieces.h"

#include <string.h>

static const uint8_t mark[] = {0xc1, 'C', 'U', 'T'}; // msgpack never uses 0xc1

bool take_piece(orr_bytes *input, uint32_t head_size, piece *taken) {
    while (input->size > 0) {
        const uint8_t *start = input->data;
        const uint8_t *end = memmem(start, input->size, mark, sizeof mark);
        uint32_t size = end ? (uint32_t)(end - start) : input->size;
        uint32_t used = end ? size + (uint32_t)sizeof mark : size;
        *input = (orr_bytes){start + used, input->size - used};
        if (size >= head_size) {
            *taken = (piece){{start, head_size}, {start + head_size, size - head_size}};
            return true;
        }
    }
    return false;
}

void append_piece(orr_buffer *out, piece added) {
    orr_buffer_append(out, added.head.data, added.head.size);
    orr_buffer_append(out, added.body.data, added.body.size);
    orr_buffer_append(out, mark, sizeof mark);
}
