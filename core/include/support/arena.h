// Memory that is taken in small parts, and freed all at once.
#pragma once

#include <orrery/allocator.h>
#include <orrery/type.h>

// It is empty when zeroed. Once it has failed for lack of memory it gives only NULL, so one check
// at the end is enough.
typedef struct {
    const orr_allocator *allocator; // NULL for libc's
    struct orr_arena_block *last;
    bool failed;
} orr_arena;

void *orr_arena_allocate(orr_arena *arena, size_t size); // zeroed, and aligned for any field
char *orr_arena_text(orr_arena *arena, orr_string text); // a copy that ends with a NUL
void orr_free_arena(orr_arena *arena);
