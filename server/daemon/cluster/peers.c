// Choosing among the nodes. All go by the same news, their own included, so they mostly agree: two
// who ask different nodes for a new match at once are sent to the same one.
#include "node.h"

#include <protocol/json.h>
#include <protocol/pack.h>

#include <xxhash.h>

enum {
    NAME,
    STATUS,
    LISTING,
    FREE_SEATS,
    SEATED,
};

static const msgpack_object *item_of(const daemon__peer *peer, uint32_t index, uint32_t item) {
    return orr_get_item(orr_get_item(peer->worlds, index), item);
}

// One with our own URL is what this node was before a restart.
static bool is_far(const daemon__cluster *cluster, const daemon__peer *peer) {
    return strcmp(peer->url.text, cluster->url.text) != 0;
}

// The peer with the lowest rank. `world` is NULL to go by load.
static daemon__choice choose(daemon__cluster *cluster, const char *world) {
    daemon__choice best = {orr_own_node(cluster->store), cluster->url};
    uint64_t best_rank = UINT64_MAX;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        const daemon__peer *peer = &cluster->peers.items[i];
        uint64_t rank = world ? XXH3_64bits_withSeed(world, strlen(world), peer->id) : peer->load;
        bool is_willing = peer->has_room && !peer->leaving &&
                          (is_far(cluster, peer) || peer->id == orr_own_node(cluster->store));
        if (is_willing && (rank < best_rank || (rank == best_rank && peer->id < best.id))) {
            best = (daemon__choice){peer->id, peer->url};
            best_rank = rank;
        }
    }
    pthread_mutex_unlock(&cluster->lock);
    return best;
}

daemon__choice daemon__choose_lightest(daemon__cluster *cluster) {
    return choose(cluster, NULL);
}

// Not by load, which changes as the worlds are taken.
daemon__choice daemon__choose_heir(daemon__cluster *cluster, const char *world) {
    return choose(cluster, world);
}

typedef bool entry_test(const daemon__peer *peer, uint32_t index, const void *wanted);

static bool find_far(daemon__cluster *cluster, entry_test *is_wanted, const void *wanted,
                     daemon__url *url) {
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; !url->text[0] && i < cluster->peers.count; i++) {
        const daemon__peer *peer = &cluster->peers.items[i];
        uint32_t count = is_far(cluster, peer) && !peer->leaving ? orr_item_count(peer->worlds) : 0;
        for (uint32_t index = 0; !url->text[0] && index < count; index++) {
            if (is_wanted(peer, index, wanted)) {
                *url = peer->url;
            }
        }
    }
    pthread_mutex_unlock(&cluster->lock);
    return url->text[0];
}

static bool has_name(const daemon__peer *peer, uint32_t index, const void *name) {
    return orr_is_text(item_of(peer, index, NAME), name);
}

bool daemon__is_said_to_be_here(daemon__cluster *cluster, const char *world) {
    bool is_listed = false;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        const daemon__peer *peer = &cluster->peers.items[i];
        uint32_t count = is_far(cluster, peer) ? 0 : orr_item_count(peer->worlds);
        for (uint32_t index = 0; !is_listed && index < count; index++) {
            is_listed = has_name(peer, index, world);
        }
    }
    pthread_mutex_unlock(&cluster->lock);
    return is_listed;
}

// If this node's own news is out of date, the others may send a client straight back.
void daemon__locate_world(daemon__cluster *cluster, const char *world, daemon__move *move) {
    *move = (daemon__move){0};
    if (!daemon__is_said_to_be_here(cluster, world)) {
        find_far(cluster, has_name, world, &move->url);
    }
}

static bool has_params(const msgpack_object *holder, json_t *params) {
    const msgpack_object *offered = orr_get_key(holder, "params");
    bool fits = true;
    const char *key;
    json_t *wanted;
    json_object_foreach(params, key, wanted) {
        const msgpack_object *value = fits ? orr_get_key(offered, key) : NULL;
        json_t *json = value ? orr_to_json(value) : NULL;
        fits = json_equal(json, wanted);
        json_decref(json);
    }
    return fits;
}

static bool has_seat(const daemon__peer *peer, uint32_t index, const void *params) {
    uint64_t free_count = 0;
    return orr_as_unsigned(item_of(peer, index, FREE_SEATS), &free_count) && free_count > 0 &&
           has_params(item_of(peer, index, LISTING), (json_t *)params);
}

typedef struct {
    uint64_t key;
    json_t *params;
} seeker;

static bool has_seated(const daemon__peer *peer, uint32_t index, const void *wanted) {
    const seeker *player = wanted;
    const msgpack_object *seated = item_of(peer, index, SEATED);
    const msgpack_object *keys = orr_get_key(seated, "keys");
    for (uint32_t i = 0; i < orr_item_count(keys); i++) {
        uint64_t key;
        if (orr_as_unsigned(orr_get_item(keys, i), &key) && key == player->key) {
            return has_params(seated, player->params);
        }
    }
    return false;
}

void daemon__locate_seat(daemon__cluster *cluster, uint64_t key, json_t *params,
                         daemon__move *move) {
    *move = (daemon__move){.has_ticket = true};
    find_far(cluster, has_seated, &(seeker){key, params}, &move->url);
}

void daemon__locate_match(daemon__cluster *cluster, json_t *params, daemon__move *move) {
    *move = (daemon__move){.has_ticket = true};
    if (!find_far(cluster, has_seat, params, &move->url)) {
        daemon__choice lightest = daemon__choose_lightest(cluster);
        if (lightest.id != orr_own_node(cluster->store)) {
            move->url = lightest.url;
        }
    }
}

uint32_t daemon__pack_far_worlds(daemon__cluster *cluster, orr_buffer *out) {
    uint32_t count = 0;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        const daemon__peer *peer = &cluster->peers.items[i];
        for (uint32_t index = 0; is_far(cluster, peer) && index < orr_item_count(peer->worlds);
             index++) {
            orr_pack_object(out, item_of(peer, index, STATUS));
            count++;
        }
        for (uint32_t index = 0; is_far(cluster, peer) && index < orr_item_count(peer->down);
             index++) {
            orr_pack_object(out, orr_get_item(peer->down, index));
            count++;
        }
    }
    pthread_mutex_unlock(&cluster->lock);
    return count;
}

bool daemon__list_far_worlds(daemon__cluster *cluster, json_t *list) {
    bool whole = true;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        const daemon__peer *peer = &cluster->peers.items[i];
        for (uint32_t index = 0; is_far(cluster, peer) && index < orr_item_count(peer->worlds);
             index++) {
            const msgpack_object *listing = item_of(peer, index, LISTING);
            whole &= !listing || json_array_append_new(list, orr_to_json(listing)) == 0;
        }
    }
    pthread_mutex_unlock(&cluster->lock);
    return whole;
}

void daemon__pack_nodes(daemon__cluster *cluster, bool for_websocket, orr_buffer *out) {
    uint32_t count = 0;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        count += !cluster->peers.items[i].leaving;
    }
    orr_pack_array(out, count);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        const daemon__peer *peer = &cluster->peers.items[i];
        if (!peer->leaving) {
            orr_pack_text(out, daemon__fit_url(peer->url.text, for_websocket).text);
        }
    }
    pthread_mutex_unlock(&cluster->lock);
}
