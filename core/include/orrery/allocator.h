// Where memory comes from.
#pragma once

#include <stddef.h>

// `resize` works like realloc, and frees when `new_size` is 0. A zeroed allocator means libc's.
typedef struct {
    void *(*resize)(void *context, void *block, size_t old_size, size_t new_size);
    void *context;
} orr_allocator;
