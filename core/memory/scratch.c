#include "memory/scratch.h"

enum {
    ALIGNMENT = 16,
    FIRST_BLOCK_BYTES = 4096,
};

static void *take_from(orr__scratch *scratch, const orr__scratch_block *block, size_t size) {
    size_t start = ORR_MAX(scratch->position, block->start);
    if (start + size > block->start + block->size) {
        return NULL;
    }
    scratch->position = start + size;
    return block->bytes + (start - block->start);
}

void *orr__take_scratch(const orr_allocator *allocator, orr__scratch *scratch, size_t size) {
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    size_t end = 0;
    for (size_t i = 0; i < scratch->blocks.count; i++) {
        void *bytes = take_from(scratch, &scratch->blocks.items[i], size);
        if (bytes) {
            return bytes;
        }
        end += scratch->blocks.items[i].size;
    }
    if (!ORR_RESERVE(allocator, &scratch->blocks, scratch->blocks.count + 1)) {
        return NULL;
    }
    orr__scratch_block block = {.start = end, .size = ORR_MAX(size, end + FIRST_BLOCK_BYTES)};
    block.bytes = orr_reallocate(allocator, NULL, 0, block.size);
    if (!block.bytes) {
        return NULL;
    }
    scratch->blocks.items[scratch->blocks.count++] = block;
    return take_from(scratch, &block, size);
}

void orr__free_scratch(const orr_allocator *allocator, orr__scratch *scratch) {
    for (size_t i = 0; i < scratch->blocks.count; i++) {
        orr_release(allocator, scratch->blocks.items[i].bytes, scratch->blocks.items[i].size);
    }
    ORR_FREE_ARRAY(allocator, &scratch->blocks);
}
