#include <protocol/fields.h>
#include <protocol/pack.h>
#include <sessions/admission.h>
#include <sim/hash_key.h>
#include <support/errors.h>

#include <string.h>
#include <xxhash.h>

enum {
    MAX_SMALL_ARGS_BYTES = 4096
};

// A token's subject cannot be made up, as a guest's secret can.
static void take_origin(orr_sessions *sessions, orr_session *session, const orr_arrival *arrival) {
    uint64_t address = XXH3_64bits(&arrival->address, sizeof arrival->address) | 1;
    session->presence.address = address;
    orr_inherit_rates(&sessions->rates, &session->rates,
                      arrival->claims.size > 0 ? orr_key_of_hash(arrival->identity) : address);
}

static orr_session *resume(orr_sessions *sessions, orr_role role, const orr_arrival *arrival,
                           orr_error *error) {
    orr_roster *roster = &sessions->roster;
    orr_session *session = orr_session_with_secret(roster, arrival->secret_hash);
    uint64_t expires_ns = session ? session->presence.expires_ns : 0;
    if (!session || (expires_ns && expires_ns <= roster->clock->now_ns)) {
        orr_set_error(error, ORR_UNKNOWN_SESSION, "there is no such session: it may have expired");
        return NULL;
    }
    if (session->role != role || session->login.identified != arrival->identified ||
        (arrival->identified &&
         memcmp(session->login.identity, arrival->identity, ORR_IDENTITY_BYTES) != 0)) {
        orr_set_error(
            error, ORR_UNAUTHORIZED,
            "a session resumes only for the guest, or the token's sub and role, that began it");
        return NULL;
    }
    session->ends_on_drop = false; // It must outlast its older connection.
    orr_close_peer(sessions, session->peer,
                   &(orr_error){ORR_REPLACED, "another connection has resumed this session"});
    orr_stop_grace(roster, session);
    orr_set_presence_changed(roster, session, true);
    orr_forget_requests(&sessions->queue, session);
    take_origin(sessions, session, arrival);
    return session;
}

// A remembered player has one session. So has one with an account, and one whose join has yet to
// run, as the game may remember it. Any other player replaces only a session from which it has
// dropped, and only when it asks for a match.
orr_session *orr_older_session(const orr_sessions *sessions, const orr_arrival *arrival,
                               uint32_t remembered_client) {
    if (remembered_client) {
        return orr_session_of_client(&sessions->roster, remembered_client);
    }
    orr_session *older = orr_session_with_identity(&sessions->roster, arrival->identity);
    if (!arrival->identified || !older || older->leaving) {
        return NULL;
    }
    bool wants_match = orr_request_key(arrival->hello, "match") != NULL;
    return sessions->has_accounts || !older->joined || (!older->peer && wants_match) ? older : NULL;
}

static bool choose_client(orr_sessions *sessions, const orr_arrival *arrival,
                          const orr_admission_terms *terms, uint32_t *client, orr_error *error) {
    orr_roster *roster = &sessions->roster;
    orr_session *older = orr_older_session(sessions, arrival, terms->remembered_client);
    if (older) {
        orr_close_peer(sessions, older->peer,
                       &(orr_error){ORR_REPLACED, "this player has joined on another connection"});
    }
    if (older && !older->joined) {
        *client = older->client;
        orr_end_session(sessions, older);
        return true;
    }
    if (older && !orr_queue_leave(sessions, older)) {
        return ORR_FAIL_MEMORY(error);
    }
    if ((!older && roster->counts[ORR_PLAYER] >= terms->max_players) ||
        (!terms->remembered_client && roster->last_client == UINT32_MAX)) {
        return ORR_FAIL(error, ORR_FULL, "the world is full: it has %u players",
                        roster->counts[ORR_PLAYER]);
    }
    *client = terms->remembered_client ? terms->remembered_client : ++roster->last_client;
    return true;
}

// A game that declares no arguments has no use for what a client passes.
static bool keep_args(orr_sessions *sessions, orr_session *session, const orr_request *hello,
                      const orr_type *type, orr_error *error) {
    const msgpack_object *args = orr_request_key(hello, "args");
    if (!args || !type || type->field_count == 0) {
        return true;
    }
    orr_pack_object(&sessions->out, args);
    size_t size = sessions->out.size;
    session->login.args = orr_share_and_clear(&sessions->out);
    if (!session->login.args) {
        return ORR_FAIL_MEMORY(error);
    }
    if (size > MAX_SMALL_ARGS_BYTES) {
        session->provisional = true;
        return orr_use_rate(&sessions->rates, &session->rates, ORR_BYTE_RATE, (double)size) ||
               orr_check_excess(&sessions->rates, ORR_TOO_MANY_BYTES, error);
    }
    orr_value_reader reader = {.zone = hello->body.zone};
    session->provisional |= !orr_read_fields(&reader, type, args, NULL, &(orr_error){0});
    return true;
}

// An admin who comes only to send a request has no use for a snapshot, or for a lasting session.
static bool wants_no_state(const orr_arrival *arrival) {
    const msgpack_object *state = orr_request_key(arrival->hello, "state");
    return arrival->admin && orr_is(state, MSGPACK_OBJECT_BOOLEAN) && !orr_is_true(state);
}

static orr_session *begin(orr_sessions *sessions, orr_role role, const orr_arrival *arrival,
                          const orr_admission_terms *terms, orr_error *error) {
    uint32_t client = 0;
    uint32_t spectator_count = sessions->roster.counts[ORR_SPECTATOR];
    if (role == ORR_SPECTATOR && spectator_count >= terms->max_spectators) {
        orr_set_error(error, ORR_FULL, "the world is full: it has %u spectators", spectator_count);
        return NULL;
    }
    if (role == ORR_PLAYER && !choose_client(sessions, arrival, terms, &client, error)) {
        return NULL;
    }
    orr_session *session = orr_create_session(
        role, client, arrival->identified ? arrival->identity : NULL, arrival->secret_hash);
    if (!session) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    take_origin(sessions, session, arrival);
    session->provisional = !orr_use_rate(&sessions->rates, &session->rates, ORR_JOIN_RATE, 1);
    session->ends_on_drop = session->provisional && !session->joined;
    session->provisional |= wants_no_state(arrival);
    bool kept =
        role != ORR_PLAYER || keep_args(sessions, session, arrival->hello, terms->join_type, error);
    if (kept && role == ORR_PLAYER && arrival->claims.size > 0) {
        session->login.claims =
            orr_share(&(orr_buffer){(uint8_t *)arrival->claims.data, arrival->claims.size});
        kept = session->login.claims || ORR_FAIL_MEMORY(error);
    }
    if (kept && (orr_add_session(sessions, session) || ORR_FAIL_MEMORY(error))) {
        return session;
    }
    orr_pass_on_rates(&sessions->rates, &session->rates);
    orr_destroy_session(session);
    return NULL;
}

// The connection closes before the client can send its requests again, so it gets every ack that it
// may lack. Clients take acks only in turn, so a read, whose ack is not kept, is refused.
static void repeat_acks(orr_sessions *sessions, const orr_session *session) {
    static const orr_error expired = {ORR_EXPIRED, "the session has ended"};
    uint64_t last_seq = session->acks.last_seq;
    for (uint64_t count = ORR_MIN(last_seq, ORR_MAX_UNACKED); count > 0; count--) {
        uint64_t seq = last_seq - count + 1;
        orr_shared *kept = orr_find_kept_ack(session, seq);
        if (!kept) {
            orr_write_refusal(&sessions->out, seq, 0, &expired);
        }
        orr_shared *ack = kept ? orr_shared_retain(kept) : orr_share_and_clear(&sessions->out);
        orr_hold_ack(session->peer, ack);
        orr_shared_release(ack);
    }
}

bool orr_admit(orr_sessions *sessions, orr_peer *peer, const orr_arrival *arrival,
               const orr_admission_terms *terms, orr_error *error) {
    orr_subscriber *subscriber = &peer->subscriber;
    orr_session *session = arrival->resuming
                               ? resume(sessions, subscriber->role, arrival, error)
                               : begin(sessions, subscriber->role, arrival, terms, error);
    if (!session) {
        return false;
    }
    ORR_ASSERT(!session->peer && !peer->session);
    session->peer = peer;
    peer->session = session;
    if (session->dismissal.message) {
        repeat_acks(sessions, session);
        return true;
    }
    subscriber->client = session->client;
    subscriber->input = session->inputs.applied;
    if (session->joined && !wants_no_state(arrival)) {
        subscriber->lost = arrival->resuming;
        orr_request_snapshot(subscriber, true);
    }
    return true;
}
