#include "state.h"

#include <sim/hash_key.h>
#include <sim/players.h>

#include <inttypes.h>
#include <stdlib.h>

enum {
    PRESENT_FIELD = 1 << 1,
    IDENTIFIED_FIELD = 1 << 2,
    REMEMBERED_FIELD = 1 << 3,
    IDENTITY_FIELD = 1 << 4,
};

void sim__define_players(orr_sim *sim) {
    sim->players.component =
        sim__define(sim, "orrery.Player",
                    ORR_FIELDS({"client", "u32"}, {"present", "bool"}, {"identified", "bool"},
                               {"remembered", "bool"}, {"identity", "u8[32]"}),
                    sizeof(sim__player));
    sim->players.last_client =
        sim__define(sim, "orrery.LastClient", ORR_FIELDS({"client", "u32"}), 0);
    sim->players.dropped = sim__define(sim, "orrery.Dropped", NULL, 0);
    sim->players.all = orr_create_query(sim->world, "orrery.Internal, const orrery.Player");
}

const sim__player *sim__find_player(const orr_sim *sim, uint32_t client) {
    return sim__player_value(sim->world, &sim->players, client, sim->players.component);
}

static bool is_remembered_as(const sim__player *record, const uint8_t *identity) {
    return record && record->identified && record->remembered &&
           memcmp(record->identity, identity, ORR_IDENTITY_BYTES) == 0;
}

uint32_t orr_remembered_client(const orr_sim *sim, const uint8_t *identity) {
    uint32_t client = (uint32_t)orr_map_get(&sim->players.remembered, orr_key_of_hash(identity));
    return is_remembered_as(sim__find_player(sim, client), identity) ? client : 0;
}

// Of two players with one identity, the first to be remembered keeps it.
static bool index_identity(orr_sim *sim, const sim__player *record) {
    return !record->identified || orr_remembered_client(sim, record->identity) ||
           orr_map_put(NULL, &sim->players.remembered, orr_key_of_hash(record->identity),
                       record->client);
}

// Returns the place of the first id above `client`.
static size_t place_after(const sim__clients *clients, uint32_t client) {
    size_t low = 0;
    size_t high = clients->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (clients->items[middle] <= client) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static bool add_client(sim__clients *clients, uint32_t client) {
    size_t place = place_after(clients, client);
    if (place > 0 && clients->items[place - 1] == client) {
        return true;
    }
    if (!ORR_PUSH(NULL, clients, client)) {
        return false;
    }
    uint32_t *ids = clients->items;
    memmove(ids + place + 1, ids + place, (clients->count - 1 - place) * sizeof *ids);
    ids[place] = client;
    return true;
}

static void remove_client(sim__clients *clients, uint32_t client) {
    size_t place = place_after(clients, client);
    uint32_t *ids = clients->items;
    if (place > 0 && ids[place - 1] == client) {
        memmove(ids + place - 1, ids + place, (clients->count - place) * sizeof *ids);
        clients->count--;
    }
}

static uint32_t next_client(const orr_sim *sim, const sim__clients *clients, uint32_t after,
                            bool (*counts)(const orr_sim *sim, uint32_t client)) {
    for (size_t i = place_after(clients, after); i < clients->count; i++) {
        if (counts(sim, clients->items[i])) {
            return clients->items[i];
        }
    }
    return 0;
}

static int by_id(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_clients(sim__clients *clients) {
    if (clients->count > 1) {
        qsort(clients->items, clients->count, sizeof *clients->items, by_id);
    }
}

static bool index_loaded(orr_sim *sim, orr_entity player, const sim__player *record) {
    sim__players *players = &sim->players;
    return orr_map_put(NULL, &players->entities, record->client, player) &&
           ORR_PUSH(NULL, &players->known, record->client) &&
           (!record->present || ORR_PUSH(NULL, &players->present, record->client)) &&
           (!record->remembered || index_identity(sim, record)) &&
           sim__index_claims(sim, record->client, player);
}

bool sim__index_players(orr_sim *sim) {
    sim__clear_players(&sim->players);
    sim__clear_claims(&sim->claims);
    orr_entities players = orr_matches(sim->players.all);
    bool indexed = true;
    for (uint32_t i = 0; indexed && i < players.count; i++) {
        const sim__player *record = orr_get(sim->world, players.ids[i], sim->players.component);
        indexed = !record->client || index_loaded(sim, players.ids[i], record);
    }
    sort_clients(&sim->players.known);
    sort_clients(&sim->players.present);
    return sim__check_memory(sim, indexed);
}

void sim__reindex_player(orr_sim *sim, uint32_t client) {
    const sim__player *record = sim__find_player(sim, client);
    if (!record) {
        orr_map_remove(&sim->players.entities, client);
        remove_client(&sim->players.known, client);
        sim__forget_claims(&sim->claims, client);
    } else if (record->remembered) {
        sim__check_memory(sim, index_identity(sim, record));
    }
    if (!record || !record->present) {
        remove_client(&sim->players.present, client);
    }
}

// It takes one pass over `known`, since a game may forget most of its players at once.
void sim__unindex_forgotten(orr_sim *sim) {
    sim__clients *forgotten = &sim->players.forgotten;
    sim__clients *known = &sim->players.known;
    if (forgotten->count == 0) {
        return;
    }
    sort_clients(forgotten);
    size_t kept = place_after(known, forgotten->items[0] - 1);
    for (size_t i = kept, next = 0; i < known->count; i++) {
        uint32_t client = known->items[i];
        while (next + 1 < forgotten->count && forgotten->items[next] < client) {
            next++;
        }
        if (forgotten->items[next] == client && !sim__find_player(sim, client)) {
            orr_map_remove(&sim->players.entities, client);
            sim__forget_claims(&sim->claims, client);
        } else {
            known->items[kept++] = client;
        }
    }
    known->count = kept;
    forgotten->count = 0;
}

// A player whose entity the game has destroyed is gone, as it would be after a restore.
orr_entity orr_player_of(const orr_sim *sim, uint32_t client) {
    orr_entity player = client ? orr_map_get(&sim->players.entities, client) : 0;
    return orr_alive(sim->world, player) ? player : 0;
}

uint32_t orr_count_players(const orr_sim *sim) {
    return orr_count(sim->players.all);
}

uint32_t orr_last_client(const orr_sim *sim) {
    const uint32_t *last = orr_get(sim->world, ORR_WORLD_ENTITY, sim->players.last_client);
    return last ? *last : 0;
}

bool orr_is_present(const orr_sim *sim, uint32_t client) {
    const sim__player *record = sim__find_player(sim, client);
    return record && record->present;
}

uint32_t sim__present_client(const orr_sim *sim, orr_entity player) {
    const sim__player *record = orr_get(sim->world, player, sim->players.component);
    return record && record->present ? record->client : 0;
}

bool sim__can_leave(const orr_sim *sim, orr_entity player) {
    return player && (player == sim->players.joining || sim__present_client(sim, player));
}

const uint8_t *sim__identity_of(const orr_sim *sim, orr_entity player) {
    if (player == sim->players.joining) {
        return sim->players.joining_identity;
    }
    const sim__player *record = orr_get(sim->world, player, sim->players.component);
    return record && record->identified ? record->identity : NULL;
}

bool orr_is_remembered(const orr_sim *sim, uint32_t client) {
    const sim__player *record = sim__find_player(sim, client);
    return record && record->identified && record->remembered;
}

static bool is_known(const orr_sim *sim, uint32_t client) {
    return sim__find_player(sim, client) != NULL;
}

uint32_t orr_next_present_client(const orr_sim *sim, uint32_t after) {
    return next_client(sim, &sim->players.present, after, orr_is_present);
}

uint32_t orr_next_remembered_client(const orr_sim *sim, uint32_t after) {
    return next_client(sim, &sim->players.known, after, orr_is_remembered);
}

uint32_t orr_next_client(const orr_sim *sim, uint32_t after) {
    return next_client(sim, &sim->players.known, after, is_known);
}

orr_status orr_remember(orr_sim *sim, orr_entity player) {
    const sim__player *record = orr_get(sim->world, player, sim->players.component);
    if (record && !index_identity(sim, record)) {
        return sim__fail(sim, ORR_NO_MEMORY, "out of memory");
    }
    return orr_set_fields(sim->world, player, sim->players.component,
                          &(sim__player){.remembered = true}, REMEMBERED_FIELD);
}

// A player with no identity cannot be remembered, so one who is present only loses that.
orr_status orr_forget(orr_sim *sim, orr_entity player) {
    if (orr_refuse_if_lent(sim->world)) {
        return ORR_MISUSE;
    }
    const sim__player *record = orr_get(sim->world, player, sim->players.component);
    if ((player && player == sim->players.joining) || (record && record->present)) {
        return orr_set_fields(sim->world, player, sim->players.component, &(sim__player){0},
                              IDENTIFIED_FIELD | REMEMBERED_FIELD | IDENTITY_FIELD);
    }
    if (!record) {
        return sim__fail(sim, ORR_BAD_ARGS, "cannot forget entity %" PRIu64 ": it is not a player",
                         player);
    }
    return ORR_PUSH(NULL, &sim->players.forgotten, record->client)
               ? orr_destroy(sim->world, player)
               : sim__fail(sim, ORR_NO_MEMORY, "out of memory");
}

static orr_entity add_player(orr_sim *sim, orr_entity player, const sim__player *record) {
    uint32_t client = record->client;
    orr_set(sim->world, player, sim->players.component, record);
    if (client > orr_last_client(sim)) {
        orr_set(sim->world, ORR_WORLD_ENTITY, sim->players.last_client, &client);
    }
    sim__check_memory(sim, orr_map_put(NULL, &sim->players.entities, client, player) &&
                               add_client(&sim->players.known, client));
    return player;
}

orr_entity sim__add_remembered_player(orr_sim *sim, uint32_t client) {
    return add_player(sim, orr_spawn_internal(sim->world),
                      &(sim__player){client, .identified = true, .remembered = true});
}

void sim__set_present(orr_sim *sim, orr_entity player, bool present) {
    orr_set_fields(sim->world, player, sim->players.component, &(sim__player){.present = present},
                   PRESENT_FIELD);
}

orr_entity sim__admit_player(orr_sim *sim, uint32_t client, const uint8_t *identity,
                             orr_entity fresh) {
    sim__player record = {.client = client, .present = true, .identified = identity != NULL};
    if (identity) {
        memcpy(record.identity, identity, sizeof record.identity);
    }
    orr_entity player =
        sim__find_player(sim, client)
            ? orr_player_of(sim, client)
            : add_player(sim, fresh ? fresh : orr_spawn_internal(sim->world), &record);
    sim__set_present(sim, player, true);
    sim__check_memory(sim, add_client(&sim->players.present, client));
    return player;
}

void sim__clear_players(sim__players *players) {
    orr_map_free(NULL, &players->entities);
    orr_map_free(NULL, &players->remembered);
    ORR_FREE_ARRAY(NULL, &players->present);
    ORR_FREE_ARRAY(NULL, &players->known);
    ORR_FREE_ARRAY(NULL, &players->forgotten);
}
