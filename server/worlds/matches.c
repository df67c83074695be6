// Finding a world for a player who asks for a match.
//
// The choice is made from summaries, which may be a tick old, and counts the players who are on
// their way. The world itself decides, in its next tick and after each join: a player for
// whom it has no seat goes back to its I/O thread, to choose again.
#include "registry.h"

#include <host/sim_options.h>
#include <sim/hash_key.h>
#include <sim/matches.h>
#include <support/text.h>

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_VALUE_BYTES = 256
};

// One player's search. All of it runs under the registry's lock, so two players who ask at once get
// one world.
typedef struct {
    orr_registry *registry;
    orr_match_query query;
    orr_sim_desc sim;    // A new match would be made from this.
    uint32_t seat_count; // A new match would be taken to have this many seats.
    bool may_travel;     // The player may be sent to another node.
    orr_hosted_world *world;
    orr_node_redirect redirect;
} match_search;

static bool is_same(const orr_datum *a, const orr_datum *b) {
    switch (a->kind == b->kind ? a->kind : ORR_DATUM_NIL) {
    case ORR_DATUM_BOOL:
        return a->boolean == b->boolean;
    case ORR_DATUM_INTEGER:
        return a->integer == b->integer;
    case ORR_DATUM_NUMBER:
        return a->number == b->number;
    case ORR_DATUM_STRING:
        return orr_string_is(a->string, b->string.text);
    default:
        return false;
    }
}

// `wanted` is a map, though during a reload `params` may have other keys. With `chosen` NULL, every
// parameter must be the same.
static bool has_params(const orr_datum *params, const orr_datum *wanted, const bool *chosen) {
    if (!params || params->kind != ORR_DATUM_MAP) {
        return false;
    }
    for (uint32_t i = 0; i < wanted->map.count; i++) {
        const orr_member *one = &wanted->map.members[i];
        if ((!chosen || chosen[i]) &&
            !(i < params->map.count && orr_string_is(params->map.members[i].key, one->key.text) &&
              is_same(&params->map.members[i].value, &one->value))) {
            return false;
        }
    }
    return true;
}

static bool choose(orr_match_query *query, const msgpack_object_kv *entry, const char *text,
                   orr_error *error) {
    orr_member *members = (orr_member *)query->offer->map.members;
    orr_suggestion suggestion = {.wanted = orr_as_string(&entry->key)};
    uint32_t i = 0;
    while (i < query->offer->map.count && !orr_is_text(&entry->key, members[i].key.text)) {
        orr_consider(&suggestion, members[i++].key.text);
    }
    if (i == query->offer->map.count) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "match: the game offers no parameter %s%s",
                        orr_describe_object(&entry->key).text, suggestion.hint);
    }
    orr_string given = orr_as_string(&entry->val);
    bool is_plain = given.text ? given.size <= MAX_VALUE_BYTES && strlen(text) == given.size
                               : orr_is(&entry->val, MSGPACK_OBJECT_BOOLEAN) ||
                                     orr_as_double(&entry->val, &(double){0});
    if (!is_plain) {
        return ORR_FAIL(
            error, ORR_BAD_ARGS,
            "match: \"%s\" must be a number, a bool, or text of at most %d bytes; got %s",
            members[i].key.text, MAX_VALUE_BYTES, orr_describe_object(&entry->val).text);
    }
    members[i].value = orr_parse_param(members[i].value.kind, text);
    query->chosen[i] = true;
    return true;
}

// The first world has the server's own values, unless the registry keeps an offer itself.
static orr_datum *copy_offer(const orr_registry *registry) {
    if (registry->offer) {
        return orr_copy_datum(registry->offer);
    }
    orr_world_summary *first = &TAILQ_FIRST(&registry->listed)->summary;
    ORR_LOCK_SCOPE(&first->lock);
    return first->listing.params ? orr_copy_datum(first->listing.params) : NULL;
}

// The game's own rules judge the values, when a world is made with them.
static bool read_query(match_search *search, const orr_request *hello, orr_error *error) {
    if (search->registry->phase == ORR_STOPPING) {
        orr_check_serving(search->registry, error); // for the message
        return false;
    }
    search->query.offer = copy_offer(search->registry);
    if (!search->query.offer) {
        return ORR_FAIL_MEMORY(error);
    }
    if (!orr_read_params(hello, "match", &search->sim, error)) {
        return false;
    }
    if (search->query.offer->kind != ORR_DATUM_MAP) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "this game offers no matches: name a world instead");
    }
    const msgpack_object *match = orr_request_key(hello, "match");
    const orr_param *given = search->sim.params + search->sim.param_count - orr_key_count(match);
    for (uint32_t i = 0; i < orr_key_count(match); i++) {
        if (!choose(&search->query, &match->via.map.ptr[i], given[i].value, error)) {
            return false;
        }
    }
    return true;
}

static bool has_own_seat(const orr_world_summary *summary, match_search *search) {
    const orr_match_query *query = &search->query;
    return summary->listing.is_match && !summary->status.finished &&
           worlds__has_identity(summary, query->identity_key) &&
           has_params(summary->listing.params, query->offer, query->chosen);
}

// Until a match starts, assume the `max_players` of a world with the same parameters.
static bool has_free_seat(const orr_world_summary *summary, match_search *search) {
    const orr_world_listing *listing = &summary->listing;
    if (listing->first_max_players && has_params(listing->params, search->query.offer, NULL)) {
        search->seat_count = listing->first_max_players;
    }
    return orr_count_free_seats(summary) > 0 &&
           has_params(listing->params, search->query.offer, search->query.chosen);
}

// Takes the first seat on this node that passes the test, or else asks the placement for one.
static bool find_seat(match_search *search,
                      bool (*has_seat)(const orr_world_summary *summary, match_search *search),
                      orr_node_redirect (*find_elsewhere)(void *context,
                                                          const orr_match_query *query)) {
    TAILQ_FOREACH(search->world, &search->registry->listed, listed_link) {
        orr_world_summary *summary = &search->world->summary;
        pthread_mutex_lock(&summary->lock);
        bool is_taken = has_seat(summary, search);
        summary->expected_count += is_taken;
        pthread_mutex_unlock(&summary->lock);
        if (is_taken) {
            return true;
        }
    }
    if (search->may_travel && find_elsewhere) {
        search->redirect =
            find_elsewhere(orr_placement_of(search->registry)->context, &search->query);
    }
    return search->redirect.url.text[0] != '\0';
}

// A match's seed has nothing to do with its name, which is public.
static bool make_match(match_search *search, orr_error *error) {
    uint64_t random[2];
    if (getentropy(random, sizeof random) != 0) {
        return ORR_FAIL(error, ORR_IO_FAILED, "cannot draw a seed: %s", strerror(errno));
    }
    search->sim.world.seed = random[1] >> 11; // JSON holds 53 bits exactly.
    orr_world_options options = {
        .sim = &search->sim, .offer = search->query.offer, .seat_count = search->seat_count};
    snprintf(options.name.text, sizeof options.name.text, MATCH_PREFIX "%016" PRIx64, random[0]);
    search->world = worlds__add_locked(search->registry, &options, error);
    return search->world != NULL;
}

static bool find_or_make(match_search *search, orr_world_request *request, orr_error *error) {
    const orr_placement *placement = orr_placement_of(search->registry);
    request->is_returning = request->arrival->identified && !request->has_no_seat &&
                            find_seat(search, has_own_seat, placement->find_seat);
    request->is_founder =
        !request->is_returning && !find_seat(search, has_free_seat, placement->find_match);
    return !request->is_founder || make_match(search, error);
}

bool orr_find_match(orr_registry *registry, orr_world_request *request, orr_node_redirect *redirect,
                    orr_error *error) {
    const orr_worlds_desc *desc = registry->environment->desc;
    const orr_request *hello = request->arrival->hello;
    orr_channel *channel = request->channel;
    match_search search = {
        .registry = registry,
        .query = {.identity_key = orr_key_of_hash(request->arrival->identity),
                  .is_websocket = channel->is_websocket},
        .sim = desc->new_worlds,
        .seat_count = desc->limits.max_players,
        .may_travel = !orr_request_key(hello, "ticket"),
    };
    pthread_mutex_lock(&registry->lock);
    bool found = read_query(&search, hello, error) && find_or_make(&search, request, error);
    worlds__retain(search.world);
    pthread_mutex_unlock(&registry->lock);
    free(search.query.offer);
    *redirect = search.redirect;
    if (search.world) {
        if (channel->world) {
            orr_release_world(channel->world);
        }
        channel->world = search.world;
        orr_send_to_world(request, true);
    }
    return found;
}
