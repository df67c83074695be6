// What each node tells the others of itself: its load and its worlds. News only spares questions to
// NATS and guides choices, so nothing is lost if it is late or wrong.
#include "node.h"

#include <protocol/json.h>
#include <protocol/pack.h>

#include <stdio.h>

// Their costs in a tick are roughly as these, with a player as 1.
enum {
    LOAD_OF_A_WORLD = 4,
    ENTITIES_PER_LOAD = 128,
};

typedef struct {
    orr_buffer entries;
    uint32_t count;
    uint64_t load;
} summary;

// One that has not started is left out, so that a new match's load and its seats show together.
static void add_world(summary *all, daemon__world *world, const char *url) {
    pthread_mutex_lock(&world->lock);
    const orr_host_status *status = &world->status;
    if (world->card.revision) {
        json_t *listing = world->card.shown ? daemon__describe_world(world) : NULL;
        orr_pack_array(&all->entries, 4);
        orr_pack_text(&all->entries, world->name);
        orr_pack_status(&all->entries, status, url);
        orr_pack_json(&all->entries, listing ? listing : json_null());
        orr_pack_unsigned(&all->entries, daemon__free_seat_count(world));
        json_decref(listing);
        all->count++;
        all->load +=
            LOAD_OF_A_WORLD + status->player_count + status->entity_count / ENTITIES_PER_LOAD;
    }
    pthread_mutex_unlock(&world->lock);
}

static bool send_summary(daemon__cluster *cluster, const summary *all, bool has_room) {
    orr_buffer news = {0};
    orr_pack_map(&news, 5);
    orr_put_text(&news, "url", cluster->url.text);
    orr_put_bool(&news, "leaving", cluster->daemon->phase != SERVING);
    orr_put_bool(&news, "room", has_room);
    orr_put_unsigned(&news, "load", all->load);
    orr_pack_text(&news, "worlds");
    orr_pack_array(&news, all->count);
    orr_pack_buffer(&news, &all->entries);
    bool fits =
        news.failed || orr_send_news(cluster->store, (orr_file_bytes){news.data, news.size});
    orr_buffer_free(&news);
    return fits;
}

void daemon__send_news(daemon__cluster *cluster) {
    const orr_daemon_desc *desc = cluster->daemon->desc;
    daemon__world_list worlds = {0};
    summary all = {0};
    if (!orr_check_lease(cluster->store, &(orr_error){0}) ||
        !daemon__list_worlds(cluster->daemon, &worlds, &(orr_error){0})) {
        return;
    }
    bool has_room = worlds.count < desc->max_worlds;
    for (size_t i = 0; i < worlds.count; i++) {
        add_world(&all, worlds.items[i], cluster->url.text);
    }
    daemon__release_worlds(&worlds);
    if (!send_summary(cluster, &all, has_room)) {
        send_summary(cluster, &(summary){.load = all.load}, has_room);
        if (!atomic_exchange(&cluster->has_warned, true)) {
            orr_log_line(desc->log, "warning",
                         "the list of this node's %u worlds is past NATS's max_payload, so the "
                         "other nodes leave them out of their lists and matches",
                         all.count);
        }
    }
    orr_buffer_free(&all.entries);
}

static void free_peer(daemon__peer *peer) {
    orr_free_unpacked(&peer->news);
    orr_buffer_free(&peer->bytes);
}

static bool read_news(daemon__peer *peer, orr_file_bytes news) {
    orr_buffer_append(&peer->bytes, news.data, news.size);
    if (peer->bytes.failed ||
        !orr_unpack(peer->bytes.data, peer->bytes.size, SIZE_MAX, &peer->news, &(orr_error){0})) {
        return false;
    }
    const msgpack_object *root = &peer->news.root;
    orr_string url = orr_as_string(orr_get_key(root, "url"));
    snprintf(peer->url.text, sizeof peer->url.text, "%.*s", (int)url.size,
             url.text ? url.text : "");
    peer->leaving = orr_is_true(orr_get_key(root, "leaving"));
    peer->has_room = orr_is_true(orr_get_key(root, "room"));
    peer->worlds = orr_get_key(root, "worlds");
    return url.size > 0 && orr_as_unsigned(orr_get_key(root, "load"), &peer->load);
}

// Leaves in `fresh` what is to be freed.
static void replace_peer(daemon__cluster *cluster, daemon__peer *fresh) {
    size_t index = 0;
    while (index < cluster->peers.count && cluster->peers.items[index].id != fresh->id) {
        index++;
    }
    if (ORR_EXTEND(NULL, &cluster->peers, index + 1)) {
        daemon__peer old = cluster->peers.items[index];
        cluster->peers.items[index] = *fresh;
        *fresh = old;
    }
}

void daemon__take_news(void *context, orr_node sender, orr_file_bytes news) {
    daemon__cluster *cluster = context;
    daemon__peer peer = {sender};
    if (read_news(&peer, news)) {
        pthread_mutex_lock(&cluster->lock);
        replace_peer(cluster, &peer);
        pthread_mutex_unlock(&cluster->lock);
    }
    free_peer(&peer);
}

bool daemon__has_node(const orr_nodes *nodes, orr_node node) {
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i] == node) {
            return true;
        }
    }
    return false;
}

void daemon__keep_peers(daemon__cluster *cluster, const orr_nodes *living) {
    size_t kept_count = 0;
    pthread_mutex_lock(&cluster->lock);
    for (size_t i = 0; i < cluster->peers.count; i++) {
        if (daemon__has_node(living, cluster->peers.items[i].id)) {
            cluster->peers.items[kept_count++] = cluster->peers.items[i];
        } else {
            free_peer(&cluster->peers.items[i]);
        }
    }
    cluster->peers.count = kept_count;
    pthread_mutex_unlock(&cluster->lock);
}
