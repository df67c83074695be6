// Changing bytes at random seldom leaves msgpack whole. This changes one value, and packs it anew.
#pragma once

#include "pieces.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

// False if the input has nothing to change, or would be left empty.
bool mutate_pieces(orr_bytes input, uint32_t head_size, unsigned seed, orr_buffer *out);
