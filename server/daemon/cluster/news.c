// What each node tells the others of itself: its load and its worlds. News only spares questions to
// NATS and guides choices, so nothing is lost if it is late or wrong.
#include "node.h"
#include "registry.h"

#include <protocol/json.h>
#include <protocol/pack.h>

#include <stdio.h>

// Their costs in a tick are roughly as these, with a player as 1.
enum {
    LOAD_OF_A_WORLD = 4,
    ENTITIES_PER_LOAD = 128,
};

enum {
    HEAD_BYTES = ORR_MAX_NODE_URL_BYTES + 64 // all of the news but its worlds
};

typedef struct {
    orr_buffer entries;
    uint32_t count;
    uint64_t load;
    size_t most_entry_bytes; // a larger entry goes without its listing
    uint32_t unlisted_count;
} summary;

// Who has a seat in a match, whether or not that is listed.
static void pack_seated(orr_buffer *out, const daemon__world *world) {
    orr_pack_map(out, 2);
    orr_pack_text(out, "params");
    orr_pack_datum(out, world->card.params);
    orr_pack_text(out, "keys");
    orr_pack_array(out, (uint32_t)world->identities.count);
    for (size_t i = 0; i < world->identities.count; i++) {
        orr_pack_unsigned(out, world->identities.items[i]);
    }
}

static void pack_entry(orr_buffer *out, daemon__world *world, const char *url, bool is_whole) {
    json_t *listing = is_whole && world->card.shown ? daemon__describe_world(world) : NULL;
    bool has_seated =
        is_whole && world->card.is_match && !world->status.finished && world->identities.count > 0;
    orr_host_status status = world->status;
    orr_error fault;
    status.down =
        !world->journal || orr_check_journal(world->journal, &fault) ? NULL : fault.message;
    orr_pack_array(out, has_seated ? 5 : 4);
    orr_pack_text(out, world->name);
    orr_pack_status(out, &status, url);
    orr_pack_json(out, listing ? listing : json_null());
    orr_pack_unsigned(out, is_whole && !status.down ? daemon__free_seat_count(world) : 0);
    if (has_seated) {
        pack_seated(out, world);
    }
    json_decref(listing);
}

// One that has not started is left out, so that a new match's load and its seats show together.
static void add_world(summary *all, daemon__world *world, const char *url) {
    pthread_mutex_lock(&world->lock);
    const orr_host_status *status = &world->status;
    if (world->card.revision) {
        size_t start = all->entries.size;
        pack_entry(&all->entries, world, url, true);
        if (all->entries.size - start > all->most_entry_bytes) {
            all->entries.size = start;
            pack_entry(&all->entries, world, url, false);
            all->unlisted_count++;
        }
        all->count++;
        all->load +=
            LOAD_OF_A_WORLD + status->player_count + status->entity_count / ENTITIES_PER_LOAD;
    }
    pthread_mutex_unlock(&world->lock);
}

static summary summarize(const daemon__cluster *cluster, const daemon__world_list *worlds,
                         size_t most_entry_bytes) {
    summary all = {.most_entry_bytes = most_entry_bytes};
    for (size_t i = 0; i < worlds->count; i++) {
        add_world(&all, worlds->items[i], cluster->url.text);
    }
    return all;
}

// If the whole is too large, each world gets an equal share. So one with a small listing does not
// suffer for the others.
static summary summarize_within(const daemon__cluster *cluster, const daemon__world_list *worlds,
                                size_t most_bytes) {
    summary all = summarize(cluster, worlds, SIZE_MAX);
    if (all.entries.size > most_bytes) {
        orr_buffer_free(&all.entries);
        all = summarize(cluster, worlds, most_bytes / worlds->count);
    }
    if (all.entries.size > most_bytes) {
        orr_buffer_free(&all.entries);
        all = (summary){.load = all.load, .unlisted_count = all.count};
    }
    return all;
}

// The statuses of those that this node could not load, if they fit in `most_bytes`.
static void pack_down(daemon__cluster *cluster, size_t most_bytes, orr_buffer *out) {
    orr_buffer statuses = {0};
    pthread_mutex_lock(&cluster->daemon->lock);
    uint32_t count = daemon__pack_down_worlds(cluster->daemon, cluster->url.text, &statuses);
    pthread_mutex_unlock(&cluster->daemon->lock);
    bool fits = statuses.size <= most_bytes;
    orr_pack_array(out, fits ? count : 0);
    if (fits) {
        orr_pack_buffer(out, &statuses);
    }
    orr_buffer_free(&statuses);
}

// Returns its size.
static size_t send_summary(daemon__cluster *cluster, const summary *all, bool has_room,
                           size_t most_bytes) {
    orr_buffer news = {0};
    orr_pack_map(&news, 6);
    orr_put_text(&news, "url", cluster->url.text);
    orr_put_bool(&news, "leaving", cluster->daemon->phase != SERVING);
    orr_put_bool(&news, "room", has_room);
    orr_put_unsigned(&news, "load", all->load);
    orr_pack_text(&news, "worlds");
    orr_pack_array(&news, all->count);
    orr_pack_buffer(&news, &all->entries);
    orr_pack_text(&news, "down");
    pack_down(cluster, most_bytes - all->entries.size, &news);
    if (!news.failed) {
        orr_send_news(cluster->store, (orr_file_bytes){news.data, news.size});
    }
    size_t size = news.size;
    orr_buffer_free(&news);
    return size;
}

size_t daemon__send_news(daemon__cluster *cluster) {
    const orr_daemon_desc *desc = cluster->daemon->desc;
    daemon__world_list worlds = {0};
    if (!orr_check_lease(cluster->store, &(orr_error){0}) ||
        !daemon__list_worlds(cluster->daemon, &worlds, &(orr_error){0})) {
        return 0;
    }
    size_t most_bytes = orr_max_news_bytes(cluster->store);
    most_bytes -= ORR_MIN(most_bytes, HEAD_BYTES);
    summary all = summarize_within(cluster, &worlds, most_bytes);
    size_t size = send_summary(cluster, &all, worlds.count < desc->max_worlds, most_bytes);
    daemon__release_worlds(&worlds);
    if (all.unlisted_count > 0 && !atomic_exchange(&cluster->has_warned, true)) {
        orr_log_line(desc->log, "warning",
                     "the list of this node's worlds is past NATS's max_payload, so the other "
                     "nodes leave %u of them out of their lists and matches",
                     all.unlisted_count);
    }
    orr_buffer_free(&all.entries);
    return size;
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
    peer->down = orr_get_key(root, "down");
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
