#include "memory/words.h"

#include <support/memory.h>

#include <stdlib.h>

enum {
    FEW_WORDS = 12,
    MOST_SPLITS = 48, // of a quicksort: past this its pivots are bad, and libc takes over
};

uint64_t orr__hash_name(const char *name) {
    uint64_t hash = 1;
    for (; *name; name++) {
        hash = orr__mix(hash + (uint8_t)*name);
    }
    return hash | 1; // never 0, so that it can be a map's key
}

static int compare_words(const void *a, const void *b) {
    return ORR__ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void reverse(uint64_t *words, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        uint64_t word = words[i];
        words[i] = words[count - 1 - i];
        words[count - 1 - i] = word;
    }
}

static void sort_few(uint64_t *words, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        size_t at = i;
        for (; at > 0 && words[at - 1] > word; at--) {
            words[at] = words[at - 1];
        }
        words[at] = word;
    }
}

// Puts those below the median of three first, without a branch, and returns how many they are.
static size_t split(uint64_t *words, size_t count) {
    uint64_t a = words[count / 4];
    uint64_t b = words[count / 2];
    uint64_t c = words[count - count / 4];
    uint64_t pivot = ORR_MAX(ORR_MIN(a, b), ORR_MIN(ORR_MAX(a, b), c));
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = words[i];
        words[i] = words[below];
        words[below] = word;
        below += word < pivot;
    }
    return below;
}

static void quicksort(uint64_t *words, size_t count, int splits) {
    for (; count > FEW_WORDS; splits++) {
        size_t below = splits < MOST_SPLITS ? split(words, count) : 0;
        if (below == 0) {
            qsort(words, count, sizeof *words, compare_words);
            return;
        }
        quicksort(words, below, splits + 1);
        words += below;
        count -= below;
    }
    sort_few(words, count);
}

void orr__sort_words(uint64_t *words, size_t count) {
    if (count > 1 && words[0] > words[count - 1]) {
        reverse(words, count);
    }
    for (size_t i = 1; i < count; i++) {
        if (words[i] < words[i - 1]) {
            quicksort(words, count, 0);
            return;
        }
    }
}
