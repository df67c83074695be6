#include "state.h"

#include <protocol/fields.h>
#include <protocol/pack.h>
#include <sim/matches.h>

#include <stdlib.h>
#include <xxhash.h>

enum {
    MAX_SMALL_ARGS_BYTES = 4096
};

static uint64_t key_of(const uint8_t *hash) {
    uint64_t key;
    memcpy(&key, hash, sizeof key);
    return key | 1;
}

static host__session *session_at(const orr_map *map, uint64_t key) {
    return (host__session *)(uintptr_t)orr_map_get(map, key); // NOLINT(performance-no-int-to-ptr)
}

host__session *host__session_of(const orr_host *host, uint32_t client) {
    return session_at(&host->sessions_by_client, client);
}

host__session *host__session_with(const orr_host *host, const uint8_t *secret_hash) {
    host__session *session = session_at(&host->sessions_by_secret, key_of(secret_hash));
    return session && memcmp(session->secret_hash, secret_hash, ORR_IDENTITY_BYTES) == 0 ? session
                                                                                         : NULL;
}

static uint64_t end_of_grace(const orr_host *host) {
    return host->now_ns + (uint64_t)(host->desc.limits.grace_seconds * 1e9) + 1;
}

static uint64_t dropped_count(const orr_host *host, const host__session *session) {
    return session->address ? orr_map_get(&host->dropped_by_address, session->address) : 0;
}

// Out of memory, the count is too low, which only gives more grace.
static void set_dropped_count(orr_host *host, const host__session *session, uint64_t count) {
    if (session->address && count > 0) {
        orr_map_put(NULL, &host->dropped_by_address, session->address, count);
    } else if (session->address) {
        orr_map_remove(&host->dropped_by_address, session->address);
    }
}

// One address can hold only so many seats with no connection, or it could fill any world.
void host__start_grace(orr_host *host, host__session *session) {
    uint64_t count = dropped_count(host, session) + 1;
    uint32_t most = host->desc.limits.max_sessions_per_address;
    set_dropped_count(host, session, count);
    if (most && count > most) {
        session->expires_ns = 1;
        TAILQ_INSERT_HEAD(&host->dropped, session, dropped_link);
    } else {
        session->expires_ns = end_of_grace(host);
        TAILQ_INSERT_TAIL(&host->dropped, session, dropped_link);
    }
    host__unsettle(host, session);
}

void orr_renew_grace(orr_host *host, uint64_t now_ns) {
    host->now_ns = now_ns;
    host__session *session;
    TAILQ_FOREACH(session, &host->dropped, dropped_link) {
        session->expires_ns = end_of_grace(host);
    }
}

static void stop_expiry(orr_host *host, host__session *session) {
    if (session->expires_ns) {
        TAILQ_REMOVE(&host->dropped, session, dropped_link);
        session->expires_ns = 0;
        uint64_t count = dropped_count(host, session);
        set_dropped_count(host, session, count > 0 ? count - 1 : 0);
    }
}

void host__drop_peer_from_session(orr_host *host, orr_peer *peer) {
    host__session *session = peer->session;
    if (!session) {
        return;
    }
    peer->session = NULL;
    session->peer = NULL;
    session->task.wanted = false;
    host__leave_debt(host, session);
    if (session->hasty) {
        host__end_session(host, session); // freed with its join, which is in the queue
    } else if (!session->leaving) {
        host__start_grace(host, session);
    }
}

// From here on it cannot be found, and another may take its client id.
void host__begin_leaving(orr_host *host, host__session *session) {
    if (!session->leaving) {
        host__note_end(host, session);
        session->leaving = true;
        host__settle(host, session);
        stop_expiry(host, session);
        orr_map_remove(&host->sessions_by_secret, key_of(session->secret_hash));
    }
}

static void tell_of_identity(const orr_host *host, const host__session *session, bool has_session) {
    if (host->desc.on_identity) {
        host->desc.on_identity(host->desc.context, session->identity, has_session);
    }
}

void host__end_session(orr_host *host, host__session *session) {
    if (session->ended) {
        return;
    }
    session->hasty = false;
    host__begin_leaving(host, session);
    if (host__session_of(host, session->client) == session) {
        orr_map_remove(&host->sessions_by_client, session->client);
    }
    if (session_at(&host->sessions_by_identity, key_of(session->identity)) == session) {
        orr_map_remove(&host->sessions_by_identity, key_of(session->identity));
        tell_of_identity(host, session, false);
    }
    if (session->peer) {
        host__drop_peer_from_session(host, session->peer);
    }
    host->player_count -= session->role == PLAYER;
    host->spectator_count -= session->role == SPECTATOR;
    session->ended = true;
}

void host__destroy_session(host__session *session) {
    if (!session) {
        return;
    }
    for (size_t i = 0; i < session->acks.count; i++) {
        orr_shared_release(session->acks.items[i].frame);
    }
    ORR_FREE_ARRAY(NULL, &session->acks);
    orr_shared_release(session->args);
    orr_shared_release(session->claims);
    host__clear_inputs(&session->inputs);
    free(session);
}

void host__free_session(orr_host *host, host__session *session) {
    TAILQ_REMOVE(&host->sessions, session, link);
    host__destroy_session(session);
}

void host__free_if_done(orr_host *host, host__session *session) {
    if (session->ended && session->entry_count == 0) {
        host__free_session(host, session);
    }
}

static bool leave_later(orr_host *host, host__session *session) {
    if (!session->leaving && !host__enqueue(host, (host__entry){LEAVE, session})) {
        return false;
    }
    host__begin_leaving(host, session);
    return true;
}

uint64_t host__expire_sessions(orr_host *host) {
    if (host->just_recovered) {
        host->just_recovered = false;
        orr_renew_grace(host, host->now_ns);
    }
    host__session *first;
    while ((first = TAILQ_FIRST(&host->dropped)) && first->expires_ns <= host->now_ns) {
        if (!leave_later(host, first)) {
            break;
        }
    }
    return first ? first->expires_ns : ORR_NEVER;
}

static void replace_peer(orr_host *host, host__session *session, const char *message) {
    if (session->peer) {
        orr_error error;
        orr_set_error(&error, ORR_REPLACED, "%s", message);
        host__close_peer(host, session->peer, &error);
    }
}

// A token's subject cannot be made up, as a guest's secret can.
static void take_origin(const orr_host *host, host__session *session, const orr_arrival *arrival) {
    session->address = XXH3_64bits(&arrival->address, sizeof arrival->address) | 1;
    session->origin = arrival->claims.size > 0 ? key_of(arrival->identity) : session->address;
    host__take_debt(host, session);
}

static host__session *resume(orr_host *host, const orr_peer *peer, const orr_arrival *arrival,
                             orr_error *error) {
    host__session *session = host__session_with(host, arrival->secret_hash);
    if (!session || (session->expires_ns && session->expires_ns <= host->now_ns)) {
        orr_set_error(error, ORR_UNKNOWN_SESSION, "there is no such session: it may have expired");
        return NULL;
    }
    if (session->role != peer->role || session->identified != arrival->identified ||
        memcmp(session->identity, arrival->identity, ORR_IDENTITY_BYTES) != 0) {
        orr_set_error(
            error, ORR_UNAUTHORIZED,
            "a session resumes only for the guest, or the token's sub and role, that began it");
        return NULL;
    }
    session->hasty = false; // or it would end with its older connection
    replace_peer(host, session, "another connection has resumed this session");
    stop_expiry(host, session);
    host__unsettle(host, session);
    host__forget_requests(host, session);
    take_origin(host, session, arrival);
    return session;
}

uint32_t host__max_players(const orr_host *host) {
    uint32_t most = host->desc.limits.max_players;
    orr_listing listing;
    bool listed = host->desc.live && orr_read_listing(orr_live_sim(host->desc.live), &listing);
    return listed && listing.max_players ? ORR_MIN(listing.max_players, most) : most;
}

static uint32_t remembered_client(const orr_host *host, const orr_arrival *arrival) {
    const orr_sim *sim = orr_live_sim(host->desc.live);
    return arrival->identified ? orr_remembered_client(sim, arrival->identity) : 0;
}

// The session whose seat this arrival takes over, or NULL. A remembered player has one seat. So has
// one whose join has yet to run, as the game may remember it. Any other player takes over only a
// seat from which it has dropped, and only when it asks for a match.
static host__session *older_session(const orr_host *host, const orr_arrival *arrival) {
    uint32_t client = remembered_client(host, arrival);
    if (client) {
        return host__session_of(host, client);
    }
    host__session *twin = session_at(&host->sessions_by_identity, key_of(arrival->identity));
    if (!arrival->identified || !twin || twin->leaving ||
        memcmp(twin->identity, arrival->identity, ORR_IDENTITY_BYTES) != 0) {
        return NULL;
    }
    return !twin->joined || (!twin->peer && orr_request_key(arrival->hello, "match")) ? twin : NULL;
}

bool orr_holds_seat(const orr_host *host, const orr_arrival *arrival) {
    const host__session *older = older_session(host, arrival);
    return older && !older->leaving;
}

// Returns 0 on failure.
static uint32_t choose_client(orr_host *host, const orr_arrival *arrival, orr_error *error) {
    uint32_t client = remembered_client(host, arrival);
    host__session *older = older_session(host, arrival);
    if (older) {
        replace_peer(host, older, "this player has joined on another connection");
    }
    if (older && !older->joined) {
        host__end_session(host, older); // freed with its join, which is in the queue
        return older->client;
    }
    if (older && !leave_later(host, older)) {
        (void)ORR_FAIL_MEMORY(error);
        return 0;
    }
    if ((!older && host->player_count >= host__max_players(host)) ||
        (!client && host->last_client == UINT32_MAX)) {
        orr_set_error(error, ORR_FULL, "the world is full: it has %u players", host->player_count);
        return 0;
    }
    return client ? client : ++host->last_client;
}

bool host__add_session(orr_host *host, host__session *session) {
    orr_map *by_secret = &host->sessions_by_secret;
    orr_map *by_client = &host->sessions_by_client;
    orr_map *by_identity = &host->sessions_by_identity;
    if (!orr_map_reserve(NULL, by_secret, by_secret->count + 1) ||
        !orr_map_reserve(NULL, by_client, by_client->count + 1) ||
        !orr_map_reserve(NULL, by_identity, by_identity->count + 1) ||
        (!session->joined && !host__enqueue(host, (host__entry){JOIN, session}))) {
        return false;
    }
    session->number = ++host->last_session;
    orr_map_put(NULL, by_secret, key_of(session->secret_hash), (uintptr_t)session);
    if (session->role == PLAYER) {
        orr_map_put(NULL, by_client, session->client, (uintptr_t)session);
    }
    if (session->role == PLAYER && session->identified) {
        orr_map_put(NULL, by_identity, key_of(session->identity), (uintptr_t)session);
        tell_of_identity(host, session, true);
    }
    host->player_count += session->role == PLAYER;
    host->spectator_count += session->role == SPECTATOR;
    TAILQ_INSERT_TAIL(&host->sessions, session, link);
    host__note_begin(host, session);
    return true;
}

// A game that declares no arguments has no use for what a client passes.
static bool keep_args(orr_host *host, host__session *session, const orr_request *hello,
                      orr_error *error) {
    const msgpack_object *args = orr_request_key(hello, "args");
    const orr_type *type =
        session->role == PLAYER ? orr_join_type(orr_live_sim(host->desc.live)) : NULL;
    if (!args || !type || type->field_count == 0) {
        return true;
    }
    orr_pack_object(&host->out, args);
    session->args = host__share_out(host);
    if (!session->args) {
        return ORR_FAIL_MEMORY(error);
    }
    if (session->args->size > MAX_SMALL_ARGS_BYTES) {
        session->unnoted = true;
        return host__take_bytes(host, session, session->args->size) ||
               host__check_rates(host, TOO_MANY_BYTES, error);
    }
    orr_value_reader reader = {.zone = hello->body.zone};
    session->unnoted |= !orr_read_fields(&reader, type, args, NULL, &(orr_error){0});
    return true;
}

static bool keep_claims(orr_host *host, host__session *session, orr_bytes claims) {
    if (session->role != PLAYER || claims.size == 0) {
        return true;
    }
    orr_buffer_append(&host->out, claims.data, claims.size);
    session->claims = host__share_out(host);
    return session->claims != NULL;
}

// They take no player's seat, but only as many are let in.
static bool has_room_to_watch(const orr_host *host, orr_error *error) {
    return host->spectator_count < host->desc.limits.max_players ||
           ORR_FAIL(error, ORR_FULL, "the world is full: it has %u spectators",
                    host->spectator_count);
}

static host__session *begin(orr_host *host, const orr_peer *peer, const orr_arrival *arrival,
                            orr_error *error) {
    if (peer->role != ADMIN && !host__check_unfinished(host, error)) {
        return NULL;
    }
    uint32_t client = peer->role == PLAYER ? choose_client(host, arrival, error) : 0;
    if (peer->role == PLAYER ? !client
                             : peer->role == SPECTATOR && !has_room_to_watch(host, error)) {
        return NULL;
    }
    host__session *session = calloc(1, sizeof *session);
    if (!session) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    session->role = peer->role;
    session->joined = peer->role != PLAYER;
    session->client = client;
    session->identified = arrival->identified;
    memcpy(session->identity, arrival->identity, ORR_IDENTITY_BYTES);
    memcpy(session->secret_hash, arrival->secret_hash, ORR_IDENTITY_BYTES);
    take_origin(host, session, arrival);
    session->unnoted = !host__take_join(host, session);
    session->hasty = session->unnoted && !session->joined;
    if (keep_args(host, session, arrival->hello, error) &&
        ((keep_claims(host, session, arrival->claims) && host__add_session(host, session)) ||
         ORR_FAIL_MEMORY(error))) {
        return session;
    }
    host__leave_debt(host, session);
    host__destroy_session(session);
    return NULL;
}

bool host__seat_peer(orr_host *host, orr_peer *peer, const orr_arrival *arrival, orr_error *error) {
    if (host->stop_reason) {
        orr_set_error(error, ORR_SHUTTING_DOWN, "%s", host->stop_reason);
    } else {
        peer->session = (arrival->resuming ? resume : begin)(host, peer, arrival, error);
    }
    orr_destroy_request(arrival->hello);
    if (peer->session) {
        peer->session->peer = peer;
    }
    return peer->session != NULL;
}

void host__keep_ack(host__session *session, uint64_t seq, orr_shared *frame) {
    if (!frame || !ORR_EXTEND(NULL, &session->acks, session->next_ack + 1)) {
        return; // a resend of it will find it expired
    }
    host__kept_ack *place = &session->acks.items[session->next_ack];
    orr_shared_release(place->frame);
    *place = (host__kept_ack){seq, orr_shared_retain(frame)};
    session->next_ack = (session->next_ack + 1) % ORR_MAX_UNACKED;
}

orr_shared *host__kept_ack_for(const host__session *session, uint64_t seq) {
    for (size_t i = 0; i < session->acks.count; i++) {
        if (session->acks.items[i].seq == seq) {
            return session->acks.items[i].frame;
        }
    }
    return NULL;
}
