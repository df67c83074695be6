// What other threads may know of a world: its status, and its card for matches and `GET /worlds`.
#include "cluster.h"

#include <protocol/json.h>
#include <protocol/pack.h>
#include <sim/matches.h>

#include <stdlib.h>

orr_host_status daemon__world_status(daemon__world *world) {
    pthread_mutex_lock(&world->lock);
    orr_host_status status = world->status;
    pthread_mutex_unlock(&world->lock);
    return status;
}

void daemon__free_card(daemon__card *card) {
    free(card->params);
    free(card->meta);
}

// A match that does not list itself is open.
static bool read_listing(const daemon__world *world, orr_listing *listing) {
    bool listed = orr_read_listing(orr_live_sim(daemon__live_of(world)), listing);
    listing->open |= !listed && world->is_match;
    return listed || world->is_match;
}

bool daemon__is_open(const daemon__world *world) {
    orr_listing listing;
    return read_listing(world, &listing) && listing.open;
}

// Out of memory, it is blank, and is made again the next time.
static daemon__card make_card(const daemon__world *world, const orr_host_status *status) {
    const orr_sim *sim = orr_live_sim(daemon__live_of(world));
    orr_listing listing;
    daemon__card card = {
        .revision = status->listing_revision,
        .shown = read_listing(world, &listing),
        .max_players = status->max_players,
        .params = orr_copy_offer(sim),
        .meta = orr_copy_meta(sim),
        .first_max_players =
            world->card.first_max_players ? world->card.first_max_players : status->max_players,
    };
    card.open = listing.open;
    card.is_match = world->is_match || world->card.is_match || card.open;
    if (!card.params || !card.meta) {
        daemon__free_card(&card);
        return (daemon__card){0};
    }
    return card;
}

// Those who have arrived stop being expected just as they are counted, so no seat is counted twice.
void daemon__publish(daemon__world *world, const orr_host_status *status) {
    bool outdated = status->listing_revision != world->card.revision;
    daemon__card old = outdated ? world->card : (daemon__card){0};
    daemon__card card = outdated ? make_card(world, status) : world->card;
    pthread_mutex_lock(&world->lock);
    world->status = *status;
    world->card = card;
    world->expected_count -= world->arrived_count;
    pthread_mutex_unlock(&world->lock);
    world->arrived_count = 0;
    if (outdated) {
        world->daemon->card_revision++;
    }
    daemon__free_card(&old);
}

json_t *daemon__json_of(const orr_datum *datum) {
    orr_buffer packed = {0};
    orr_unpacked unpacked = {0};
    orr_pack_datum(&packed, datum);
    bool whole = !packed.failed &&
                 orr_unpack(packed.data, packed.size, SIZE_MAX, &unpacked, &(orr_error){0});
    json_t *json = whole ? orr_to_json(&unpacked.root) : NULL;
    orr_free_unpacked(&unpacked);
    orr_buffer_free(&packed);
    return json ? json : json_null();
}

// One that is stuck or stalled would take in everyone who asks for a match, and let nobody play.
static bool is_running(const daemon__world *world) {
    return !daemon__is_stuck(world, daemon__now_ns()) &&
           (!world->journal || orr_check_journal(world->journal, &(orr_error){0}));
}

uint32_t daemon__free_seat_count(const daemon__world *world) {
    const daemon__card *card = &world->card;
    uint32_t taken_count = world->status.player_count + world->expected_count;
    bool is_offered = card->params && card->params->kind == ORR_DATUM_MAP && card->open &&
                      !world->status.finished;
    bool has_room = is_offered && taken_count < card->max_players && is_running(world);
    return has_room ? card->max_players - taken_count : 0;
}

json_t *daemon__describe_world(const daemon__world *world) {
    const daemon__card *card = &world->card;
    const orr_host_status *status = &world->status;
    return json_pack("{ss sb sI sI so so}", "world", world->name, "open",
                     card->open && !status->finished, "players", (json_int_t)status->player_count,
                     "max_players", (json_int_t)card->max_players, "params",
                     card->params->kind == ORR_DATUM_MAP ? daemon__json_of(card->params)
                                                         : json_object(),
                     "meta", daemon__json_of(card->meta));
}

static int append_text(const char *text, size_t size, void *out) {
    orr_buffer_append(out, text, size);
    return 0;
}

void daemon__serve_worlds(daemon__state *daemon, orr_http_reply *reply) {
    daemon__world_list worlds = {0};
    json_t *list = json_array();
    bool whole = daemon__list_worlds(daemon, &worlds, &(orr_error){0});
    for (size_t i = 0; i < worlds.count; i++) {
        daemon__world *world = worlds.items[i];
        pthread_mutex_lock(&world->lock);
        whole &=
            !world->card.shown || json_array_append_new(list, daemon__describe_world(world)) == 0;
        pthread_mutex_unlock(&world->lock);
    }
    daemon__release_worlds(&worlds);
    whole &= !daemon->cluster || daemon__list_far_worlds(daemon->cluster, list);
    orr_buffer_clear(&reply->body);
    whole = whole && json_dump_callback(list, append_text, &reply->body, JSON_COMPACT) == 0;
    json_decref(list);
    reply->status = whole ? 200 : 503;
    reply->content_type = "application/json";
    reply->is_for_other_origins = true;
}
