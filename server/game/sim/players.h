// Each player is an internal entity, so that transactions, snapshots and hashes cover it.
#pragma once

#include <sim/sim.h>
#include <support/map.h>

#include <string.h>

typedef struct {
    uint32_t client;
    bool present;
    bool identified;
    bool remembered;
    uint8_t identity[ORR_IDENTITY_BYTES];
} sim__player;

typedef ORR_ARRAY_OF(uint32_t) sim__clients;

typedef struct {
    orr_component component; // holds a sim__player
    orr_component last_client;
    orr_component dropped;
    orr_component kicked; // A kick or a redirect waits here until the tick ends.
    orr_query *all;
    orr_query *kicked_players;
    ORR_ARRAY_OF(orr_kicked) last_kicks;
    orr_entity joining; // the player whose `on_join` is running
    const uint8_t *joining_identity;
    sim__clients forgotten; // in this tick, unless that was rolled back

    // These indexes are rebuilt from the world after a load. They may also have players whose
    // entities have been destroyed, so each answer is checked against the world.
    orr_map entities;     // client -> entity
    orr_map remembered;   // the start of an identity -> client
    sim__clients present; // in order
    sim__clients known;   // in order: the present and the remembered
} sim__players;

void sim__define_players(orr_sim *sim);
void sim__define_kicks(orr_sim *sim);
void sim__carry_out_kicks(orr_sim *sim);

// Call it after a load. False when out of memory.
bool sim__index_players(orr_sim *sim);
void sim__clear_players(sim__players *players);

// Brings the indexes into line with the world for one client, after a sync or a rollback.
void sim__reindex_player(orr_sim *sim, uint32_t client);

// Does the same for all who were forgotten in this tick.
void sim__unindex_forgotten(orr_sim *sim);

// NULL if there is no such player, as of the last sync.
const sim__player *sim__find_player(const orr_sim *sim, uint32_t client);

// The player's value of any component, or NULL.
static inline const void *sim__player_value(const orr_world *world, const sim__players *players,
                                            uint32_t client, orr_component component) {
    return client ? orr_get(world, orr_map_get(&players->entities, client), component) : NULL;
}

// 0 unless the entity is a player who is present.
uint32_t sim__present_client(const orr_sim *sim, orr_entity player);

// Whether the player is present, or its `on_join` is running.
bool sim__can_leave(const orr_sim *sim, orr_entity player);

// The identity of such a player, or NULL if it has none.
const uint8_t *sim__identity_of(const orr_sim *sim, orr_entity player);

// Makes the player leave now, and lists it among the tick's kicks.
void sim__expel(orr_sim *sim, uint32_t client, const orr_error *reason);

// Makes the player present, and returns its entity. Unless it was remembered, that is `fresh`, or
// else a new one.
orr_entity sim__admit_player(orr_sim *sim, uint32_t client, const uint8_t *identity,
                             orr_entity fresh);

// Adds a player who is away, and whom no identity finds.
orr_entity sim__add_remembered_player(orr_sim *sim, uint32_t client);
void sim__set_present(orr_sim *sim, orr_entity player, bool present);
