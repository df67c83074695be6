// A set of the seats of one page.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    ORR_PAGE_SEATS = 256,
    ORR_PAGE_WORDS = ORR_PAGE_SEATS / 64,
};

typedef struct {
    uint64_t words[ORR_PAGE_WORDS];
} orr_seat_bits;

// These take a seat of any page.
static inline bool orr_has_bit(const orr_seat_bits *bits, uint32_t seat) {
    return bits->words[seat % ORR_PAGE_SEATS / 64] >> seat % 64 & 1;
}

static inline void orr_set_bit(orr_seat_bits *bits, uint32_t seat) {
    bits->words[seat % ORR_PAGE_SEATS / 64] |= (uint64_t)1 << seat % 64;
}

static inline void orr_clear_bit(orr_seat_bits *bits, uint32_t seat) {
    bits->words[seat % ORR_PAGE_SEATS / 64] &= ~((uint64_t)1 << seat % 64);
}

static inline bool orr_all_bits(const orr_seat_bits *bits) {
    return (bits->words[0] & bits->words[1] & bits->words[2] & bits->words[3]) == UINT64_MAX;
}

static inline bool orr_any_bit(const orr_seat_bits *bits) {
    return (bits->words[0] | bits->words[1] | bits->words[2] | bits->words[3]) != 0;
}

static inline void orr_add_bits(orr_seat_bits *bits, const orr_seat_bits *others) {
    for (uint32_t i = 0; i < ORR_PAGE_WORDS; i++) {
        bits->words[i] |= others->words[i];
    }
}

static inline orr_seat_bits orr_bits_without(orr_seat_bits bits, const orr_seat_bits *others) {
    for (uint32_t i = 0; i < ORR_PAGE_WORDS; i++) {
        bits.words[i] &= ~others->words[i];
    }
    return bits;
}

// Takes out the lowest run of ones, of a word that is not 0, and returns its length.
static inline uint32_t orr_take_run(uint64_t *bits, uint32_t *first) {
    *first = (uint32_t)__builtin_ctzll(*bits);
    uint64_t past_run = *bits + ((uint64_t)1 << *first);
    *bits &= past_run;
    return (past_run ? (uint32_t)__builtin_ctzll(past_run) : 64) - *first;
}

// Takes out the lowest seat; false if there is none.
static inline bool orr_take_bit(orr_seat_bits *bits, uint32_t *slot) {
    for (uint32_t i = 0; i < ORR_PAGE_WORDS; i++) {
        if (bits->words[i]) {
            *slot = i * 64 + (uint32_t)__builtin_ctzll(bits->words[i]);
            bits->words[i] &= bits->words[i] - 1;
            return true;
        }
    }
    return false;
}
