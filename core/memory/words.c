#include "memory/words.h"

#include <stdbool.h>
#include <stdlib.h>

enum {
    FEW_WORDS = 32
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

void orr__sort_words(uint64_t *words, size_t count) {
    if (count > 1 && words[0] > words[count - 1]) {
        reverse(words, count);
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        if (word < words[i - 1] && count > FEW_WORDS) {
            qsort(words, count, sizeof *words, compare_words);
            return;
        }
        size_t at = i;
        for (; at > 0 && words[at - 1] > word; at--) {
            words[at] = words[at - 1];
        }
        words[at] = word;
    }
}
