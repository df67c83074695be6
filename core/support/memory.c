#include <support/memory.h>

#include <stdlib.h>
#include <string.h>

static bool is_libc(const orr_allocator *allocator) {
    return !allocator || !allocator->resize;
}

void *orr_allocate(const orr_allocator *allocator, size_t size) {
    if (is_libc(allocator)) {
        return calloc(1, size);
    }
    void *block = allocator->resize(allocator->context, NULL, 0, size);
    return block ? memset(block, 0, size) : NULL;
}

void *orr_reallocate(const orr_allocator *allocator, void *block, size_t old_size,
                     size_t new_size) {
    if (is_libc(allocator)) {
        return realloc(block, new_size);
    }
    return allocator->resize(allocator->context, block, old_size, new_size);
}

void orr_release(const orr_allocator *allocator, void *block, size_t size) {
    if (is_libc(allocator)) {
        free(block);
    } else if (block) {
        allocator->resize(allocator->context, block, size, 0);
    }
}

bool orr_grow_array(const orr_allocator *allocator, void *items_pointer, size_t *capacity,
                    size_t wanted, size_t item_size) {
    if (wanted > SIZE_MAX / 2 / item_size) {
        return false;
    }
    size_t grown = ORR_MAX(wanted, ORR_MAX(*capacity * 2, 4));
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = orr_reallocate(allocator, items, *capacity * item_size, grown * item_size);
    if (!items) {
        return false;
    }
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

bool orr_extend_array(void *items, size_t *count, size_t wanted, size_t item_size) {
    memset((char *)items + *count * item_size, 0, (wanted - *count) * item_size);
    *count = wanted;
    return true;
}
