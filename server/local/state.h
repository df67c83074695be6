// What a local world holds.
#pragma once

#include "agents.h"
#include "collector.h"
#include "interrupts.h"

#include <loader/loader.h>
#include <log/log.h>
#include <store/files.h>
#include <world/live.h>

struct orr_local {
    atomic_bool is_in_use;
    orr_live *live; // NULL until it is opened, and once it is closed
    orr_sim *sim;   // the live's
    orr_world *world;
    bool in_tick; // An input has begun the next tick.
    orr_file *recording;
    orr_buffer result; // of the last input

    bool logs_errors;      // The game's errors go to stderr, and fail no call.
    orr_mistakes mistakes; // those that were logged
    orr_error game_error;  // the first that no call has reported yet

    local__collector collector;
    local__agents agents;
    local__interrupt interrupt;
};

// A request that is being carried out.
typedef struct {
    orr_local *local;
    orr_local *source;
    const msgpack_object *keys;
    orr_buffer *value;
    orr_buffer *rows;
    msgpack_zone *zone; // lasts as long as the request
    orr_error *error;
} local__request;

static inline const msgpack_object *local__key(const local__request *request, const char *key) {
    return orr_get_key(request->keys, key);
}

// NULL if the key is absent, or is no string. The caller has refused text with a NUL in it.
static inline const char *local__text(const local__request *request, const msgpack_object *text) {
    return orr_is(text, MSGPACK_OBJECT_STR) ? orr_zone_text(request->zone, orr_as_string(text))
                                            : NULL;
}

static inline uint64_t local__number(const local__request *request, const char *key,
                                     uint64_t fallback) {
    uint64_t number;
    return orr_as_unsigned(local__key(request, key), &number) ? number : fallback;
}
