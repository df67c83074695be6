// Asking for memory ahead of its use. Any address will do, NULL included.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    ORR_CACHE_LINE_BYTES = 64
};

// Fetches into the second cache, which can wait for more lines at once than the first.
static inline __attribute__((always_inline)) void orr_prefetch(const void *address) {
    __builtin_prefetch(address, 0, 2);
    __asm__ volatile(""); // or gcc drops the calls of a function that does nothing else
}

static inline __attribute__((always_inline)) void orr_prefetch_bytes(const void *bytes,
                                                                     size_t size) {
    const char *first = bytes;
    for (size_t done = 0; first && done < size; done += ORR_CACHE_LINE_BYTES) {
        orr_prefetch(first + done);
    }
    if (first && size > 0) {
        orr_prefetch(first + size - 1);
    }
}

// Reads a byte of each line. It is for long runs, of whose prefetches a processor drops most.
static inline void orr_warm_bytes(const void *bytes, size_t size) {
    const volatile char *first = bytes;
    for (size_t done = 0; first && done < size; done += ORR_CACHE_LINE_BYTES) {
        (void)first[done];
    }
}
