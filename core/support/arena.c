#include <support/arena.h>
#include <support/memory.h>

#include <string.h>

// Both are multiples of the alignment. Most arenas, such as a type's, need only the first block.
enum {
    FIRST_BLOCK_BYTES = 448,
    BLOCK_BYTES = 992,
};

typedef struct orr_arena_block {
    struct orr_arena_block *earlier;
    size_t capacity;
    size_t free_bytes;
    _Alignas(ORR_MAX_ALIGNMENT) char bytes[];
} block;

static void add_block(orr_arena *arena, size_t least_bytes) {
    size_t capacity = ORR_MAX(least_bytes, arena->last ? BLOCK_BYTES : FIRST_BLOCK_BYTES);
    block *added = orr_allocate(arena->allocator, sizeof *added + capacity);
    arena->failed = !added;
    if (added) {
        *added = (block){arena->last, capacity, capacity};
        arena->last = added;
    }
}

void *orr_arena_allocate(orr_arena *arena, size_t size) {
    size = (size + ORR_MAX_ALIGNMENT - 1) / ORR_MAX_ALIGNMENT * ORR_MAX_ALIGNMENT;
    if (!arena->failed && (!arena->last || arena->last->free_bytes < size)) {
        add_block(arena, size);
    }
    if (arena->failed) {
        return NULL;
    }
    arena->last->free_bytes -= size;
    return arena->last->bytes + arena->last->free_bytes;
}

char *orr_arena_text(orr_arena *arena, orr_string text) {
    char *copy = orr_arena_allocate(arena, (size_t)text.size + 1);
    return copy && text.size > 0 ? memcpy(copy, text.text, text.size) : copy;
}

void orr_free_arena(orr_arena *arena) {
    while (arena->last) {
        block *last = arena->last;
        arena->last = last->earlier;
        orr_release(arena->allocator, last, sizeof *last + last->capacity);
    }
    arena->failed = false;
}
