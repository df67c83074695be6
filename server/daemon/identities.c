// The identities of a world's players, so that a search for a match can find a player's own seat
// without waiting for the world. They are only hints: the host has the last word.
#include "state.h"

uint64_t daemon__identity_key(const uint8_t *identity) {
    uint64_t key;
    memcpy(&key, identity, sizeof key);
    return key;
}

// Where the key is, or would be.
static size_t place_of(const daemon__keys *keys, uint64_t key) {
    size_t low = 0;
    size_t high = keys->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (keys->items[middle] < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool daemon__has_key(const daemon__keys *keys, uint64_t key) {
    size_t place = place_of(keys, key);
    return place < keys->count && keys->items[place] == key;
}

// Out of memory, that player is matched as if it had no seat.
static void add_key(daemon__keys *keys, uint64_t key) {
    size_t place = place_of(keys, key);
    if (ORR_PUSH(NULL, keys, key)) {
        memmove(&keys->items[place + 1], &keys->items[place],
                (keys->count - 1 - place) * sizeof key);
        keys->items[place] = key;
    }
}

static void remove_key(daemon__keys *keys, uint64_t key) {
    size_t place = place_of(keys, key);
    keys->count--;
    memmove(&keys->items[place], &keys->items[place + 1], (keys->count - place) * sizeof key);
}

void daemon__note_identity(void *context, const uint8_t *identity, bool has_session) {
    daemon__world *world = context;
    uint64_t key = daemon__identity_key(identity);
    pthread_mutex_lock(&world->lock);
    if (has_session != daemon__has_key(&world->identities, key)) {
        (has_session ? add_key : remove_key)(&world->identities, key);
    }
    pthread_mutex_unlock(&world->lock);
}
