#include "peers.h"

#include <protocol/address.h>
#include <protocol/json.h>
#include <protocol/pack.h>
#include <sim/surroundings.h>
#include <worlds/summary.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

typedef struct cluster__peer {
    orr_node id;
    uint64_t heard_ns;
    orr_buffer bytes;
    orr_unpacked report;
    orr_node_url url;
    bool is_far; // A report with this node's URL is its own, or is from before its restart.
    bool is_first_release;
    bool is_leaving;
    bool has_room;
    uint64_t load;
    uint64_t game_version;
    const msgpack_object *worlds;
    const msgpack_object *down;
} peer;

static void free_peer(peer *node) {
    orr_free_unpacked(&node->report);
    orr_buffer_free(&node->bytes);
}

static bool read_report(peer *node, orr_file_bytes report, const char *own_url) {
    orr_buffer_append(&node->bytes, report.data, report.size);
    if (node->bytes.failed ||
        !orr_unpack(node->bytes.data, node->bytes.size, SIZE_MAX, &node->report, &(orr_error){0})) {
        return false;
    }
    const msgpack_object *root = &node->report.root;
    orr_string url = orr_as_string(orr_get_key(root, "url"));
    snprintf(node->url.text, sizeof node->url.text, "%.*s", (int)url.size,
             url.text ? url.text : "");
    node->is_far = strcmp(node->url.text, own_url) != 0;
    node->is_leaving = orr_is_true(orr_get_key(root, "leaving"));
    node->has_room = orr_is_true(orr_get_key(root, "room"));
    node->game_version = 1;
    node->is_first_release = !orr_as_unsigned(orr_get_key(root, "version"), &node->game_version);
    node->worlds = orr_get_key(root, "worlds");
    node->down = orr_get_key(root, "down");
    return url.size > 0 && orr_as_unsigned(orr_get_key(root, "load"), &node->load);
}

// Leaves in `fresh` what is to be freed.
static void replace_peer(cluster__peers *peers, peer *fresh) {
    ORR_LOCK_SCOPE(&peers->lock);
    size_t index = 0;
    while (index < peers->list.count && peers->list.items[index].id != fresh->id) {
        index++;
    }
    if (ORR_EXTEND(NULL, &peers->list, index + 1)) {
        peer old = peers->list.items[index];
        peers->list.items[index] = *fresh;
        *fresh = old;
    }
}

void cluster__take_report(void *context, orr_node sender, orr_file_bytes report) {
    cluster__peers *peers = context;
    peer node = {sender, orr_monotonic_ns()};
    if (read_report(&node, report, peers->own_url.text)) {
        if (node.is_first_release) {
            orr_suspend_sharing(peers->store); // It could not take over a world that shares.
        }
        replace_peer(peers, &node);
    }
    free_peer(&node);
}

bool cluster__has_node(const orr_nodes *nodes, orr_node node) {
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i] == node) {
            return true;
        }
    }
    return false;
}

void cluster__keep_peers(cluster__peers *peers, const orr_nodes *living) {
    size_t kept_count = 0;
    ORR_LOCK_SCOPE(&peers->lock);
    for (size_t i = 0; i < peers->list.count; i++) {
        if (cluster__has_node(living, peers->list.items[i].id)) {
            peers->list.items[kept_count++] = peers->list.items[i];
        } else {
            free_peer(&peers->list.items[i]);
        }
    }
    peers->list.count = kept_count;
}

void cluster__free_peers(cluster__peers *peers) {
    cluster__keep_peers(peers, &(orr_nodes){0});
    ORR_FREE_ARRAY(NULL, &peers->list);
}

static bool reports_down(const peer *node, const char *world) {
    for (uint32_t i = 0; i < orr_item_count(node->down); i++) {
        if (orr_is_text(orr_get_key(orr_get_item(node->down, i), "world"), world)) {
            return true;
        }
    }
    return false;
}

static bool is_willing(const cluster__peers *peers, const peer *node) {
    return node->has_room && !node->is_leaving &&
           (node->is_far || node->id == orr_own_node(peers->store));
}

// The newest game gets a world, since no other could load it once it has been migrated. But if that
// game has failed to load it, an older one may still be able to. The caller holds the lock.
static uint64_t choose_version(const cluster__peers *peers, const char *world) {
    uint64_t lowest_failed = UINT64_MAX;
    for (size_t i = 0; world && i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        if (reports_down(node, world)) {
            lowest_failed = ORR_MIN(lowest_failed, node->game_version);
        }
    }
    uint64_t newest = 0;
    uint64_t untried = 0;
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        uint64_t version = is_willing(peers, node) ? node->game_version : 0;
        newest = ORR_MAX(newest, version);
        untried = version < lowest_failed ? ORR_MAX(untried, version) : untried;
    }
    return untried ? untried : newest;
}

static cluster__choice choose_locked(const cluster__peers *peers, const char *world,
                                     bool is_orphan) {
    orr_node own = orr_own_node(peers->store);
    cluster__choice best = {own, peers->own_url, .is_here = true};
    uint64_t best_rank = UINT64_MAX;
    uint64_t version = choose_version(peers, world);
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        uint64_t rank =
            is_orphan ? XXH3_64bits_withSeed(world, strlen(world), node->id) : node->load;
        bool is_better = rank < best_rank || (rank == best_rank && node->id < best.id);
        if (is_better && is_willing(peers, node) && node->game_version == version) {
            best = (cluster__choice){node->id, node->url, node->id == own};
            best_rank = rank;
        }
    }
    return best;
}

cluster__choice cluster__choose_node(cluster__peers *peers, const char *world, bool is_orphan) {
    ORR_LOCK_SCOPE(&peers->lock);
    return choose_locked(peers, world, is_orphan);
}

// The caller holds the lock.
static const peer *find_peer(const cluster__peers *peers, orr_node id) {
    for (size_t i = 0; i < peers->list.count; i++) {
        if (peers->list.items[i].id == id) {
            return &peers->list.items[i];
        }
    }
    return NULL;
}

orr_node_url cluster__name_node(cluster__peers *peers, orr_node node) {
    ORR_LOCK_SCOPE(&peers->lock);
    const peer *found = find_peer(peers, node);
    orr_node_url id;
    snprintf(id.text, sizeof id.text, "node %016" PRIx64, node);
    return found ? found->url : id;
}

typedef bool world_test(const msgpack_object *world, const void *wanted);

// Gives the URL of the first node that has such a world, or an empty one. It looks either at the
// other nodes that are not leaving, or at the reports from this node's address.
static orr_node_url find_locked(const cluster__peers *peers, bool far, world_test *is_wanted,
                                const void *wanted) {
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        bool is_searched = far ? node->is_far && !node->is_leaving : !node->is_far;
        for (uint32_t j = 0; is_searched && j < orr_item_count(node->worlds); j++) {
            if (is_wanted(orr_get_item(node->worlds, j), wanted)) {
                return node->url;
            }
        }
    }
    return (orr_node_url){""};
}

static orr_node_url find(cluster__peers *peers, bool far, world_test *is_wanted,
                         const void *wanted) {
    ORR_LOCK_SCOPE(&peers->lock);
    return find_locked(peers, far, is_wanted, wanted);
}

static bool has_name(const msgpack_object *world, const void *name) {
    return orr_is_text(orr_get_item(world, ITEM_NAME), name);
}

bool cluster__is_reported_here(cluster__peers *peers, const char *world) {
    return find(peers, false, has_name, world).text[0] != '\0';
}

// If this node's own report is out of date, the others may send a client straight back.
orr_node_url cluster__locate_world(cluster__peers *peers, const char *world) {
    return cluster__is_reported_here(peers, world) ? (orr_node_url){""}
                                                   : find(peers, true, has_name, world);
}

orr_node_url cluster__fit_url(const char *url, bool for_websocket) {
    static const char *const schemes[2][2] = {{"tcp://", "tls://"}, {"ws://", "wss://"}};
    bool is_websocket = strncmp(url, "ws", 2) == 0;
    bool is_tls = strstr(url, schemes[is_websocket][true]) == url;
    const char *scheme = schemes[is_websocket][is_tls];
    const char *authority = strstr(url, scheme) == url ? url + strlen(scheme) : "";
    size_t size = strcspn(authority, "/");
    const char *path = authority + size;
    bool has_both = (!path[0] || strcmp(path, "/") == 0 || strcmp(path, "/ws") == 0) &&
                    orr_parse_address(authority, size, NULL, &(orr_address){0}, &(orr_error){0});
    orr_node_url fitted;
    if (has_both && is_websocket != for_websocket) {
        snprintf(fitted.text, sizeof fitted.text, "%s%.*s%s", schemes[for_websocket][is_tls],
                 (int)size, authority, for_websocket ? "/ws" : "");
    } else {
        snprintf(fitted.text, sizeof fitted.text, "%s", url);
    }
    return fitted;
}

// A match query, with the player's parameters as JSON, which is how reports list a world's.
typedef struct {
    uint64_t identity_key;
    json_t *params;
} wanted_match;

static bool has_params(const msgpack_object *holder, const wanted_match *wanted) {
    const msgpack_object *offered = orr_get_key(holder, "params");
    bool fits = true;
    const char *key;
    json_t *chosen;
    json_object_foreach(wanted->params, key, chosen) {
        const msgpack_object *value = fits ? orr_get_key(offered, key) : NULL;
        json_t *json = value ? orr_to_json(value) : NULL;
        fits = json_equal(json, chosen);
        json_decref(json);
    }
    return fits;
}

static bool has_free_seat(const msgpack_object *world, const void *wanted) {
    uint64_t free_count = 0;
    return orr_as_unsigned(orr_get_item(world, ITEM_FREE_SEATS), &free_count) && free_count > 0 &&
           has_params(orr_get_item(world, ITEM_LISTING), wanted);
}

static bool has_own_seat(const msgpack_object *world, const void *context) {
    const wanted_match *wanted = context;
    const msgpack_object *seated = orr_get_item(world, ITEM_SEATED);
    const msgpack_object *keys = orr_get_key(seated, "keys");
    for (uint32_t i = 0; i < orr_item_count(keys); i++) {
        uint64_t key;
        if (orr_as_unsigned(orr_get_item(keys, i), &key) && key == wanted->identity_key) {
            return has_params(seated, wanted);
        }
    }
    return false;
}

// With `is_whole`, it has the server's values of the parameters that the player did not choose.
static wanted_match describe_wanted(const orr_match_query *query, bool is_whole) {
    wanted_match wanted = {query->identity_key, json_object()};
    for (uint32_t i = 0; i < query->offer->map.count; i++) {
        const orr_member *param = &query->offer->map.members[i];
        if (is_whole || query->chosen[i]) {
            json_object_set_new(wanted.params, param->key.text, orr_json_of_datum(&param->value));
        }
    }
    return wanted;
}

orr_node_redirect cluster__find_seat(void *peers, const orr_match_query *query) {
    wanted_match wanted = describe_wanted(query, false);
    orr_node_url url = find(peers, true, has_own_seat, &wanted);
    json_decref(wanted.params);
    return (orr_node_redirect){cluster__fit_url(url.text, query->is_websocket), .has_ticket = true};
}

// A node that lives has sent several reports in this time.
static uint64_t patience_ns(const cluster__peers *peers) {
    return (uint64_t)(orr_describe_cluster(peers->store).lease_seconds / 2 * 1e9);
}

// One node, that with the lowest id, says where new matches are made. Returns NULL if that is this
// one. A player is only ever sent to a lower id, so nodes that disagree make no circle.
static const peer *find_matchmaker(const cluster__peers *peers, uint64_t now_ns) {
    const peer *lowest = NULL;
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        if (node->is_far && !node->is_leaving && now_ns < node->heard_ns + patience_ns(peers) &&
            node->id < (lowest ? lowest->id : orr_own_node(peers->store))) {
            lowest = node;
        }
    }
    return lowest;
}

static uint32_t count_matches(const peer *node, const wanted_match *kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; node && i < orr_item_count(node->worlds); i++) {
        const msgpack_object *listing = orr_get_item(orr_get_item(node->worlds, i), ITEM_LISTING);
        count += listing && has_params(listing, kind);
    }
    return count;
}

// Gives the kind's last choice, or else the oldest of all.
static cluster__new_match *recall_choice(cluster__peers *peers, uint64_t kind) {
    cluster__new_match *oldest = &peers->new_matches[0];
    for (size_t i = 0; i < ORR_COUNT_OF(peers->new_matches); i++) {
        cluster__new_match *choice = &peers->new_matches[i];
        if (choice->kind == kind) {
            return choice;
        }
        oldest = choice->chosen_ns < oldest->chosen_ns ? choice : oldest;
    }
    return oldest;
}

// Until a new match shows in its node's report, all who want its kind are sent after its founder,
// whatever has become of the loads. Gives an empty URL for this node.
static orr_node_url place_new_match(cluster__peers *peers, const orr_match_query *query,
                                    uint64_t now_ns) {
    wanted_match wanted = describe_wanted(query, true);
    char *text = json_dumps(wanted.params, JSON_COMPACT);
    uint64_t kind = text ? XXH3_64bits(text, strlen(text)) : 0;
    free(text);
    cluster__new_match *choice = recall_choice(peers, kind);
    const peer *node = find_peer(peers, choice->node);
    if (choice->kind != kind || now_ns >= choice->chosen_ns + patience_ns(peers) || !node ||
        !is_willing(peers, node) || count_matches(node, &wanted) != choice->match_count) {
        orr_node lightest = choose_locked(peers, NULL, false).id;
        node = find_peer(peers, lightest);
        *choice = (cluster__new_match){kind, lightest, count_matches(node, &wanted), now_ns};
    }
    json_decref(wanted.params);
    return node && node->is_far ? node->url : (orr_node_url){""};
}

// No report may come between the search for a seat and the choice of a node.
orr_node_redirect cluster__find_match(void *context, const orr_match_query *query) {
    cluster__peers *peers = context;
    wanted_match wanted = describe_wanted(query, false);
    ORR_LOCK_SCOPE(&peers->lock);
    uint64_t now_ns = orr_monotonic_ns();
    orr_node_url url = find_locked(peers, true, has_free_seat, &wanted);
    json_decref(wanted.params);
    const peer *matchmaker = url.text[0] ? NULL : find_matchmaker(peers, now_ns);
    if (!url.text[0]) {
        url = matchmaker ? matchmaker->url : place_new_match(peers, query, now_ns);
    }
    return (orr_node_redirect){cluster__fit_url(url.text, query->is_websocket),
                               .has_ticket = !matchmaker};
}

uint32_t cluster__pack_statuses(void *context, orr_buffer *out) {
    cluster__peers *peers = context;
    uint32_t count = 0;
    ORR_LOCK_SCOPE(&peers->lock);
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        for (uint32_t j = 0; node->is_far && j < orr_item_count(node->worlds); j++) {
            const msgpack_object *status = orr_get_item(orr_get_item(node->worlds, j), ITEM_STATUS);
            orr_string name = orr_as_string(orr_get_key(status, "world"));
            if (orr_get_key(status, "down") || name.size == 0 || !orr_is_passive_name(name.text)) {
                orr_pack_object(out, status);
                count++;
            }
        }
        for (uint32_t j = 0; node->is_far && j < orr_item_count(node->down); j++) {
            orr_pack_object(out, orr_get_item(node->down, j));
            count++;
        }
    }
    return count;
}

bool cluster__add_listings(void *context, json_t *list) {
    cluster__peers *peers = context;
    bool whole = true;
    ORR_LOCK_SCOPE(&peers->lock);
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        for (uint32_t j = 0; node->is_far && j < orr_item_count(node->worlds); j++) {
            const msgpack_object *listing =
                orr_get_item(orr_get_item(node->worlds, j), ITEM_LISTING);
            whole &= !listing || json_array_append_new(list, orr_to_json(listing)) == 0;
        }
    }
    return whole;
}

void cluster__pack_nodes(void *context, bool for_websocket, orr_buffer *out) {
    cluster__peers *peers = context;
    uint32_t count = 0;
    ORR_LOCK_SCOPE(&peers->lock);
    for (size_t i = 0; i < peers->list.count; i++) {
        count += !peers->list.items[i].is_leaving;
    }
    orr_pack_array(out, count);
    for (size_t i = 0; i < peers->list.count; i++) {
        const peer *node = &peers->list.items[i];
        if (!node->is_leaving) {
            orr_pack_text(out, cluster__fit_url(node->url.text, for_websocket).text);
        }
    }
}
