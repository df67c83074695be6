// The claims of each player's token. The world holds them as bytes on the player's entity, and the
// sim keeps them as trees beside it, so that reading them changes nothing and cannot fail.
#pragma once

#include <orrery/game.h>
#include <support/map.h>

typedef struct {
    uint32_t client;
    uint32_t next_client; // of those whose subjects have the same hash; 0 after the last
    orr_datum *root;
} sim__claims_tree;

typedef struct {
    orr_component component;
    ORR_ARRAY_OF(sim__claims_tree) trees;
    orr_map places;   // client -> its place in `trees` + 1
    orr_map subjects; // the hash of a `sub` -> the first client of its chain
} sim__claims;

// Returns the `sub` among the claims, with NULL text unless that is a string.
orr_string sim__subject_in(const orr_datum *claims);

void sim__define_claims(orr_sim *sim);
void sim__set_claims(orr_sim *sim, uint32_t client, orr_entity player, const orr_datum *claims);

// Rebuilds a client's tree from the world. False when out of memory.
bool sim__index_claims(orr_sim *sim, uint32_t client, orr_entity player);
void sim__forget_claims(sim__claims *claims, uint32_t client);
void sim__clear_claims(sim__claims *claims);
