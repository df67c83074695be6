// Writing a game: its parameters, commands and callbacks, beside its components and systems.
//
// Keep all of a game's state in the world. That is what lets it be saved and replayed.
#pragma once

#include <orrery/ecs.h>
#include <orrery/view.h>

typedef struct {
    const char *name;
    const char *version; // change it with the rules; files record it

    // Runs for every world, new or restored. Declare here, and spawn in `on_start`. If any call
    // fails, the world is not made, and that call's error says why.
    void (*declare)(orr_sim *sim);
} orr_game;

orr_world *orr_sim_world(const orr_sim *sim);

// Zeroed memory that lasts as long as the sim, for what `declare` finds out: parameters and
// component ids. It is not saved. NULL when out of memory.
void *orr_sim_memory(orr_sim *sim, size_t size);

// Each declares a parameter and returns its value: the operator's `--set`, or else `fallback`.
int64_t orr_integer_param(orr_sim *sim, const char *name, int64_t fallback, int64_t min,
                          int64_t max);
double orr_number_param(orr_sim *sim, const char *name, double fallback, double min, double max);

// The index of the word chosen. The list ends with NULL, and its first is the fallback.
uint32_t orr_choice_param(orr_sim *sim, const char *name, const char *const *words);

// What a command's handler or a callback is given.
typedef struct {
    orr_sim *sim;
    orr_world *world;
    void *context;
    uint32_t client;
    orr_entity player; // hidden from queries and clients: keep this player's data on it
    const void *args;  // a command's or a join's, checked against their fields
} orr_call;

// A handler is a transaction: if it rejects, or one of its calls fails, nothing of it remains.
typedef struct {
    const char *name;
    const orr_field_desc *args;
    size_t size; // sizeof your struct, to have the fields checked against it
    const void *defaults;
    const orr_field_desc *result; // the fields of what it passes to orr_reply
    void (*run)(orr_call *call);
    void *context;
} orr_command_desc;

void orr_add_command(orr_sim *sim, const orr_command_desc *desc);

// In a handler or `on_join`. The client gets the message.
__attribute__((format(printf, 2, 3))) void orr_reject(orr_call *call, const char *format, ...);

// Makes `result` the result of the command's ack.
void orr_reply(orr_call *call, const void *result);

// Any may be NULL.
typedef struct {
    void (*on_start)(orr_call *call);   // once in a world's life
    void (*on_restore)(orr_call *call); // after a load, to rebuild transient components
    void (*on_join)(orr_call *call);    // a transaction, like a handler
    void (*on_leave)(orr_call *call);
    const orr_field_desc *join_args;
    void *context;
} orr_callbacks;

void orr_set_callbacks(orr_sim *sim, const orr_callbacks *callbacks);

// 0 if there is no such player, present or remembered.
orr_entity orr_player_of(const orr_sim *sim, uint32_t client);

// Keeps the player's entity when it leaves, and gives it the same client id when it returns. Does
// nothing for a player who gave no identity.
orr_status orr_remember(orr_sim *sim, orr_entity player);
