// Bytes as a socket gave them: any part of a stream.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Parsers consume it from the front.
typedef struct {
    const uint8_t *data;
    size_t size;
} orr_incoming;

// Consumes up to `wanted` bytes, and returns them.
static inline orr_incoming orr_take_incoming(orr_incoming *incoming, size_t wanted) {
    orr_incoming taken = {incoming->data, wanted < incoming->size ? wanted : incoming->size};
    if (taken.size) {
        incoming->data += taken.size;
        incoming->size -= taken.size;
    }
    return taken;
}
