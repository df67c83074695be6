// One game played twice: by the interpreter alone, and with its systems translated.
#pragma once

#include <lua/lua_game.h>
#include <orrery/rehearsal.h>
#include <orrery/threads.h>
#include <sim/profile.h>

#include <criterion/criterion.h>

typedef struct {
    orr_lua_game *game;
    orr_rehearsal *rehearsal;
    ORR_ARRAY_OF(char) said; // in this tick: a line for each error, warning and print
} twin;

typedef struct {
    twin interpreted;
    twin translated;
    orr_profile profile;  // of the translated one
    orr_threads *threads; // three, likewise
    const char *about;    // for the message of a failure
    uint64_t line_count;  // that each has said
} twins;

// `params` is as for a rehearsal.
void start_twins(twins *both, const char *path, const char *const *params, orr_translating when);

// The source follows a line that requires `game`.
void start_twins_from(twins *both, const char *source, orr_translating when);

// Asserts after each tick that the two have the same hash, which covers the generator, and that
// they have said the same.
void tick_twins(twins *both, int count);

void end_twins(twins *both);

// The sum for the functions of entities whose label holds this text.
orr_call_counts count_calls(const twins *both, const char *label);

// ORRERY_TEST_SEEDS, or else `usual`.
uint32_t seed_count(uint32_t usual);
