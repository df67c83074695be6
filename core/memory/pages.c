#include "memory/pages.h"

#include <support/memory.h>

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    LARGE_BYTES = 2 * HUGE_PAGE_BYTES, // below this, the unused end of a page would waste too much
};

static size_t whole_pages(size_t size) {
    return (size + HUGE_PAGE_BYTES - 1) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

// Maps a page more than it needs, and keeps the part that is aligned.
static void *map_pages(size_t size) {
    char *mapped = mmap(NULL, size + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
        return NULL;
    }
    size_t skipped = -(uintptr_t)mapped % HUGE_PAGE_BYTES;
    if (skipped > 0) {
        munmap(mapped, skipped);
    }
    munmap(mapped + skipped + size, HUGE_PAGE_BYTES - skipped);
#ifdef MADV_HUGEPAGE
    madvise(mapped + skipped, size, MADV_HUGEPAGE);
#endif
    return mapped + skipped;
}

static void release(void *block, size_t size) {
    if (size < LARGE_BYTES) {
        free(block);
    } else {
        munmap(block, whole_pages(size));
    }
}

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    (void)context;
    if (new_size == 0) {
        release(block, old_size);
        return NULL;
    }
    if (old_size < LARGE_BYTES && new_size < LARGE_BYTES) {
        return realloc(block, new_size);
    }
    void *moved = new_size < LARGE_BYTES ? malloc(new_size) : map_pages(whole_pages(new_size));
    if (moved && block) {
        memcpy(moved, block, ORR_MIN(old_size, new_size));
        release(block, old_size);
    }
    return moved;
}

orr_allocator orr__default_allocator(void) {
    return (orr_allocator){resize};
}
