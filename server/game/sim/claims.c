#include "state.h"

#include <support/text.h>

#include <stdlib.h>

void sim__define_claims(orr_sim *sim) {
    sim->claims.component = sim__define(sim, "orrery.Claims", ORR_FIELDS({"claims", "bytes"}), 0);
}

orr_string sim__subject_in(const orr_datum *claims) {
    const orr_datum *subject = sim__member_of(claims, "sub");
    return subject && subject->kind == ORR_DATUM_STRING ? subject->string : (orr_string){0};
}

static sim__claims_tree *tree_of(const sim__claims *claims, uint32_t client) {
    uint64_t place = client ? orr_map_get(&claims->places, client) : 0;
    return place ? &claims->trees.items[place - 1] : NULL;
}

static void unchain(sim__claims *claims, const sim__claims_tree *tree) {
    uint64_t hash = sim__hash(0, sim__subject_in(tree->root));
    sim__claims_tree *before = tree_of(claims, (uint32_t)orr_map_get(&claims->subjects, hash));
    if (before == tree && tree->next_client) {
        orr_map_put(NULL, &claims->subjects, hash, tree->next_client);
    } else if (before == tree) {
        orr_map_remove(&claims->subjects, hash);
    } else {
        while (before->next_client != tree->client) {
            before = tree_of(claims, before->next_client);
        }
        before->next_client = tree->next_client;
    }
}

void sim__forget_claims(sim__claims *claims, uint32_t client) {
    uint64_t place = orr_map_get(&claims->places, client);
    if (place) {
        ORR_ASSERT(claims->trees.items[place - 1].client == client);
        unchain(claims, &claims->trees.items[place - 1]);
        free(claims->trees.items[place - 1].root);
        sim__claims_tree last = claims->trees.items[--claims->trees.count];
        claims->trees.items[place - 1] = last;
        orr_map_put(NULL, &claims->places, last.client, place);
        orr_map_remove(&claims->places, client);
    }
}

// `flat` is NULL if the player has no claims.
static bool keep_tree(sim__claims *claims, uint32_t client, const orr_bytes *flat) {
    sim__forget_claims(claims, client);
    if (!flat) {
        return true;
    }
    size_t count = claims->trees.count + 1;
    bool room = ORR_RESERVE(NULL, &claims->trees, count) &&
                orr_map_reserve(NULL, &claims->places, count + 1) &&
                orr_map_reserve(NULL, &claims->subjects, count + 1);
    orr_datum *root = room ? sim__inflate(*flat) : NULL;
    if (root) {
        uint64_t hash = sim__hash(0, sim__subject_in(root));
        uint32_t next_client = (uint32_t)orr_map_get(&claims->subjects, hash);
        claims->trees.items[claims->trees.count++] = (sim__claims_tree){client, next_client, root};
        orr_map_put(NULL, &claims->subjects, hash, client);
        orr_map_put(NULL, &claims->places, client, count);
    }
    return root != NULL;
}

bool sim__index_claims(orr_sim *sim, uint32_t client, orr_entity player) {
    const orr_bytes *flat = orr_get(sim->world, player, sim->claims.component);
    return keep_tree(&sim->claims, client, flat);
}

void sim__set_claims(orr_sim *sim, uint32_t client, orr_entity player, const orr_datum *claims) {
    sim__bytes flat = {0};
    if (!claims) {
        if (orr_claims(sim, client)) {
            orr_remove(sim->world, player, sim->claims.component);
        }
        sim__forget_claims(&sim->claims, client);
    } else if (sim__pack(sim, "the claims", claims, &flat) == ORR_OK) {
        orr_bytes bytes = sim__as_bytes(&flat);
        if (sim__check_memory(sim, keep_tree(&sim->claims, client, &bytes))) {
            orr_set(sim->world, player, sim->claims.component, &bytes);
        }
    }
    ORR_FREE_ARRAY(NULL, &flat);
}

void sim__clear_claims(sim__claims *claims) {
    for (size_t i = 0; i < claims->trees.count; i++) {
        free(claims->trees.items[i].root);
    }
    ORR_FREE_ARRAY(NULL, &claims->trees);
    orr_map_free(NULL, &claims->places);
    orr_map_free(NULL, &claims->subjects);
    *claims = (sim__claims){claims->component};
}

// A player whose entity the game has destroyed has no claims, as it would after a restore.
const orr_datum *orr_claims(const orr_sim *sim, uint32_t client) {
    orr_entity player = orr_player_of(sim, client);
    bool exists = player && (player == sim->players.joining ||
                             orr_has(sim->world, player, sim->claims.component));
    const sim__claims_tree *tree = exists ? tree_of(&sim->claims, client) : NULL;
    return tree ? tree->root : NULL;
}

const orr_datum *orr_claim(const orr_sim *sim, uint32_t client, const char *name) {
    return sim__member_of(orr_claims(sim, client), name);
}

const char *orr_subject(const orr_sim *sim, uint32_t client) {
    return sim__subject_in(orr_claims(sim, client)).text;
}

// A chain's order depends on the sim's past, so the answer is the lowest id, and not the first.
uint32_t orr_client_by_subject(const orr_sim *sim, const char *subject) {
    const sim__claims *claims = &sim->claims;
    uint32_t client =
        subject ? (uint32_t)orr_map_get(&claims->subjects, sim__hash(0, orr_text(subject))) : 0;
    uint32_t lowest = 0;
    for (; client; client = tree_of(claims, client)->next_client) {
        orr_string found = sim__subject_in(orr_claims(sim, client));
        if (found.text && orr_string_is(found, subject) && (!lowest || client < lowest)) {
            lowest = client;
        }
    }
    return lowest;
}
