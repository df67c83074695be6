// Finding a world for a player who asks for a match.
//
// The choice is made from cards, which may be a tick old, and counts those who are on their way.
// The world itself has the last word, in its next tick and after each join: one for whom it has no
// room goes back to its loop, to choose again.
#include "cluster.h"
#include "registry.h"

#include <host/recipe.h>
#include <sim/matches.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_VALUE_BYTES = 256
};

// What a client asks for.
typedef struct {
    orr_datum *offer; // with its values in place of the server's
    bool chosen[ORR_MAX_PARAMS];
    orr_sim_desc recipe;
    uint64_t identity_key;
    bool may_travel; // to another node
} wish;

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

// Both are maps, though during a reload they may have different keys. `chosen` may be NULL, for
// all.
static bool has_params(const orr_datum *params, const orr_datum *wanted, const bool *chosen) {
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

static bool choose(wish *wanted, const msgpack_object_kv *entry, const char *text,
                   orr_error *error) {
    orr_member *members = (orr_member *)wanted->offer->map.members;
    orr_suggestion suggestion = {.wanted = orr_as_string(&entry->key)};
    uint32_t i = 0;
    while (i < wanted->offer->map.count && !orr_is_text(&entry->key, members[i].key.text)) {
        orr_consider(&suggestion, members[i++].key.text);
    }
    if (i == wanted->offer->map.count) {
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
    wanted->chosen[i] = true;
    return true;
}

// That of the world "main", which has the server's own values.
static orr_datum *copy_main_offer(daemon__world *main_world) {
    pthread_mutex_lock(&main_world->lock);
    orr_datum *offer = main_world->card.params ? orr_copy_datum(main_world->card.params) : NULL;
    pthread_mutex_unlock(&main_world->lock);
    return offer;
}

static orr_datum *copy_offer(const daemon__state *daemon, orr_error *error) {
    if (daemon->stopping) {
        orr_set_error(error, ORR_SHUTTING_DOWN, "the server is stopping");
        return NULL;
    }
    orr_datum *offer = daemon->offer ? orr_copy_datum(daemon->offer)
                                     : copy_main_offer(TAILQ_FIRST(&daemon->worlds));
    if (!offer) {
        (void)ORR_FAIL_MEMORY(error);
    }
    return offer;
}

// The game's own rules judge the values, when a world is made with them.
static bool read_wish(daemon__state *daemon, const orr_request *hello, wish *wanted,
                      orr_error *error) {
    const msgpack_object *match = orr_request_key(hello, "match");
    wanted->recipe = daemon->desc->new_worlds;
    wanted->offer = copy_offer(daemon, error);
    if (!wanted->offer || !orr_read_params(hello, "match", &wanted->recipe, error)) {
        return false;
    }
    if (wanted->offer->kind != ORR_DATUM_MAP) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "this game offers no matches: name a world instead");
    }
    const orr_param *given =
        wanted->recipe.params + wanted->recipe.param_count - orr_key_count(match);
    for (uint32_t i = 0; i < orr_key_count(match); i++) {
        if (!choose(wanted, &match->via.map.ptr[i], given[i].value, error)) {
            return false;
        }
    }
    return true;
}

// A world that has yet to start is taken to have the cap that its like started with.
static bool take_seat(daemon__world *world, const wish *wanted, uint32_t *usual_cap) {
    pthread_mutex_lock(&world->lock);
    const daemon__card *card = &world->card;
    bool offers = card->params && card->params->kind == ORR_DATUM_MAP;
    bool taken = offers && daemon__free_seat_count(world) > 0 &&
                 has_params(card->params, wanted->offer, wanted->chosen);
    world->expected_count += taken;
    if (offers && card->first_max_players && has_params(card->params, wanted->offer, NULL)) {
        *usual_cap = card->first_max_players;
    }
    pthread_mutex_unlock(&world->lock);
    return taken;
}

static bool take_own_seat(daemon__world *world, const wish *wanted) {
    pthread_mutex_lock(&world->lock);
    const daemon__card *card = &world->card;
    bool taken = card->is_match && !world->status.finished &&
                 daemon__has_key(&world->identities, wanted->identity_key) &&
                 card->params->kind == ORR_DATUM_MAP &&
                 has_params(card->params, wanted->offer, wanted->chosen);
    world->expected_count += taken;
    pthread_mutex_unlock(&world->lock);
    return taken;
}

// Its seed has nothing to do with its name, which is public.
static daemon__world *make_world(daemon__state *daemon, wish *wanted, uint32_t cap,
                                 orr_error *error) {
    uint64_t random[2];
    int status = uv_random(NULL, NULL, random, sizeof random, 0, NULL);
    if (status != 0) {
        orr_set_error(error, ORR_IO_FAILED, "cannot draw a seed: %s", uv_strerror(status));
        return NULL;
    }
    char name[ORR_MAX_WORLD_NAME_BYTES + 1];
    snprintf(name, sizeof name, MATCH_PREFIX "%016" PRIx64, random[0]);
    wanted->recipe.world.seed = random[1] >> 11; // exact in JSON
    daemon__card card = {.open = true, .max_players = cap, .params = orr_copy_datum(wanted->offer)};
    if (!card.params) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    daemon__world *world = daemon__add_world(daemon, orr_text(name), &wanted->recipe, &card, error);
    daemon__free_card(&card);
    return world;
}

static json_t *chosen_params(const wish *wanted) {
    json_t *params = json_object();
    for (uint32_t i = 0; i < wanted->offer->map.count; i++) {
        const orr_member *one = &wanted->offer->map.members[i];
        if (wanted->chosen[i]) {
            json_object_set_new(params, one->key.text, daemon__json_of(&one->value));
        }
    }
    return params;
}

static bool find_own_seat(daemon__state *daemon, const wish *wanted, daemon__seat *seat) {
    TAILQ_FOREACH(seat->world, &daemon->worlds, link) {
        if (take_own_seat(seat->world, wanted)) {
            seat->is_returning = true;
            return true;
        }
    }
    if (wanted->may_travel) {
        json_t *params = chosen_params(wanted);
        daemon__locate_seat(daemon->cluster, wanted->identity_key, params, &seat->move);
        json_decref(params);
    }
    return seat->move.url.text[0] != '\0';
}

static bool find_or_make(daemon__state *daemon, wish *wanted, daemon__seat *seat,
                         orr_error *error) {
    uint32_t cap = daemon->desc->limits.max_players;
    TAILQ_FOREACH(seat->world, &daemon->worlds, link) {
        if (take_seat(seat->world, wanted, &cap)) {
            return true;
        }
    }
    if (wanted->may_travel) {
        json_t *params = chosen_params(wanted);
        daemon__locate_match(daemon->cluster, params, &seat->move);
        json_decref(params);
    }
    seat->is_founder = !seat->move.url.text[0];
    seat->world = seat->is_founder ? make_world(daemon, wanted, cap, error) : NULL;
    return seat->world || !seat->is_founder;
}

// Under the daemon's lock, so two who ask at once get one world.
bool daemon__find_match(daemon__state *daemon, const daemon__letter *letter, daemon__seat *seat,
                        orr_error *error) {
    const orr_arrival *arrival = letter->arrival;
    wish wanted = {.identity_key = daemon__identity_key(arrival->identity),
                   .may_travel = daemon->cluster && !orr_request_key(arrival->hello, "ticket")};
    bool may_have_seat = arrival->identified && !letter->has_no_seat;
    pthread_mutex_lock(&daemon->lock);
    bool found = read_wish(daemon, arrival->hello, &wanted, error) &&
                 ((may_have_seat && find_own_seat(daemon, &wanted, seat)) ||
                  find_or_make(daemon, &wanted, seat, error));
    if (seat->world) {
        daemon__retain_world(seat->world);
    }
    pthread_mutex_unlock(&daemon->lock);
    free(wanted.offer);
    return found;
}

// Its founder is turned away only by other players, so that every search comes to an end.
bool daemon__has_seat(const daemon__world *world, const daemon__letter *letter, bool is_halted) {
    orr_host_status status = orr_status_of(world->host);
    bool is_playing = !is_halted && !status.finished;
    if (letter->is_founder && status.player_count == 0) {
        return true;
    }
    if (is_playing && orr_holds_seat(world->host, letter->arrival)) {
        return true;
    }
    return is_playing && !letter->is_returning && status.player_count < status.max_players &&
           daemon__is_open(world);
}
