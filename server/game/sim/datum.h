// Datums as bytes, which is how a world holds them.
#pragma once

#include <orrery/game.h>
#include <support/memory.h>

#include <string.h>

typedef ORR_ARRAY_OF(uint8_t) sim__bytes;

bool sim__check_datum(const orr_datum *datum, orr_error *error);

// NULL if `map` is no map, or has no such member.
const orr_datum *sim__member_of(const orr_datum *map, const char *name);

// The datum must have been checked. False when out of memory.
bool sim__flatten(sim__bytes *out, const orr_datum *datum);

// Returns one block, for `free`: nil if the bytes are no datum, and NULL when out of memory.
orr_datum *sim__inflate(orr_bytes flat);

// An orr_write_fn whose context is a sim__bytes.
static inline bool sim__append(void *out, const void *bytes, size_t size) {
    sim__bytes *array = out;
    if (!ORR_RESERVE(NULL, array, array->count + size)) {
        return false;
    }
    if (size > 0) {
        memcpy(array->items + array->count, bytes, size);
    }
    array->count += size;
    return true;
}

// Goes on from `hash`, which starts as 0, in the manner of FNV-1a. It is never 0, and is saved.
static inline uint64_t sim__hash(uint64_t hash, orr_string text) {
    for (uint32_t i = 0; i <= text.size; i++) {
        hash = (hash ^ (i < text.size ? (uint8_t)text.text[i] : 0xffU)) * 0x100000001b3U;
    }
    return hash ? hash : 1;
}

// A stored string that is empty may have no text.
static inline const char *sim__text_of(orr_string stored) {
    return stored.size ? stored.text : "";
}

static inline orr_bytes sim__as_bytes(const sim__bytes *bytes) {
    return (orr_bytes){bytes->items, (uint32_t)bytes->count};
}
