// A key for a map, from a player's identity or any other hash of eight bytes or more.
#pragma once

#include <stdint.h>
#include <string.h>

// It is never 0.
static inline uint64_t orr_key_of_hash(const uint8_t *hash) {
    uint64_t key;
    memcpy(&key, hash, sizeof key);
    return key ? key : 1;
}
