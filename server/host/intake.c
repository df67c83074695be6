// What comes from connections between runs: hellos and requests. They are checked here, and then
// answered at once or queued.
#include "hosting.h"

#include <protocol/boxes.h>
#include <protocol/fields.h>
#include <protocol/frame.h>
#include <protocol/pack.h>

#include <inttypes.h>

static void send_welcome(orr_host *host, orr_peer *peer, const char *secret) {
    orr_buffer *out = &host->sessions.out;
    size_t optional_count = (size_t)(host->desc.pack_nodes != NULL) + peer->features.was_asked;
    size_t start = orr_begin_message(out, "welcome", 9 + optional_count);
    orr_put_unsigned(out, "v", ORR_PROTOCOL_VERSION);
    orr_put_text(out, "world", host->name);
    orr_put_unsigned(out, "client", peer->session->client);
    orr_put_text(out, "session", secret);
    orr_put_unsigned(out, "tick", host__tick(&host->source));
    orr_put_double(out, "rate", host->source.rate_hz);
    orr_put_unsigned(out, "seq", peer->session->acks.last_seq);
    orr_put_unsigned(out, "input", peer->session->inputs.received);
    if (host->desc.pack_nodes) {
        orr_pack_text(out, "nodes");
        host->desc.pack_nodes(host->desc.context, peer->owner, out);
    }
    if (peer->features.was_asked) {
        orr_pack_text(out, "features");
        orr_pack_features(out, orr_known_features, peer->features);
    }
    orr_pack_text(out, "schema");
    orr_pack_buffer(out, orr_schema_for(host->source.shown.scene->schema, peer->features.granted));
    orr_end_frame(out, start);
    orr_send_written(&peer->subscriber, out);
}

static uint32_t remembered_client(const orr_host *host, const orr_arrival *arrival) {
    return arrival->identified ? orr_remembered_client(host->source.shown.sim, arrival->identity)
                               : 0;
}

bool orr_holds_place(const orr_host *host, const orr_arrival *arrival) {
    const orr_session *older =
        orr_older_session(&host->sessions, arrival, remembered_client(host, arrival));
    return older && !older->leaving;
}

static bool admit(orr_host *host, orr_peer *peer, const orr_arrival *arrival, orr_error *error) {
    if (host->stop.code != ORR_OK || host->closing.code != ORR_OK) {
        *error = host->stop.code != ORR_OK ? host->stop : host->closing;
        return false;
    }
    if (!arrival->resuming && !arrival->admin && !host__check_unfinished(&host->source, error)) {
        return false;
    }
    // Spectators take no player's place, but only as many are let in.
    orr_admission_terms terms = {.max_spectators = host->desc.limits.max_players};
    if (peer->subscriber.role == ORR_PLAYER) {
        terms.max_players = host__max_players(&host->source, host->desc.limits.max_players);
        terms.remembered_client = remembered_client(host, arrival);
        terms.join_type = orr_join_type(host->source.shown.sim);
    }
    return orr_admit(&host->sessions, peer, arrival, &terms, error);
}

orr_peer *orr_connect_peer(orr_host *host, const orr_arrival *arrival, uint64_t now_ns) {
    host->clock.now_ns = now_ns;
    orr_role role = arrival->spectator || !host->source.live ? ORR_SPECTATOR : ORR_PLAYER;
    orr_peer *peer = orr_add_peer(&host->sessions, host->fanout, arrival->admin ? ORR_ADMIN : role);
    if (peer) {
        orr_error error;
        peer->owner = arrival->owner;
        peer->features = arrival->features;
        peer->subscriber.encoding = arrival->encoding;
        peer->subscriber.features = arrival->features.granted;
        orr_unbox_request(arrival->hello, host->source.shown.scene->schema, peer->features.granted);
        if (admit(host, peer, arrival, &error)) {
            send_welcome(host, peer, arrival->secret);
        } else {
            orr_close_peer(&host->sessions, peer, &error);
        }
    }
    orr_destroy_request(arrival->hello);
    return peer;
}

void orr_disconnect_peer(orr_host *host, orr_peer *peer, uint64_t now_ns) {
    host->clock.now_ns = now_ns;
    orr_remove_peer(&host->sessions, peer);
}

void orr_host_backlog(orr_peer *peer, size_t backlog_bytes) {
    orr_report_backlog(&peer->subscriber, backlog_bytes);
}

static bool check_input_sender(orr_host *host, const orr_session *session,
                               const orr_request *request, orr_error *error) {
    if (session->role != ORR_PLAYER) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "an admin is not a player, and sends no inputs");
    }
    if (request->input_number <= session->inputs.received) {
        return ORR_FAIL(error, ORR_BAD_MESSAGE,
                        "input: \"n\" must rise: got %" PRIu64 " after %" PRIu64,
                        request->input_number, session->inputs.received);
    }
    host__blame *blame = &host->blame;
    return blame->blamed.count == 0 ||
           host__check_unblamed(
               blame, host__input_suspect(blame, session, orr_request_key(request, "args")), error);
}

static bool check_input_fields(const orr_sim *sim, const orr_request *request, orr_error *error) {
    const orr_type *type = orr_input_signature(sim).type;
    if (!type) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "this game has no input stream: send commands");
    }
    orr_value_reader reader = {.zone = request->body.zone};
    const void *args =
        orr_read_fields(&reader, type, orr_request_key(request, "args"), NULL, error);
    return args && orr_check_input(sim, args, error);
}

// A spectator's inputs are only ignored, so that a game's own page can watch a replay. Any other
// that is wrong closes its peer.
static bool accept_input(orr_host *host, orr_session *session, const orr_request *request) {
    if (!session || session->leaving || session->role == ORR_SPECTATOR) {
        return false;
    }
    orr_error error;
    bool allowed = check_input_sender(host, session, request, &error);
    if (allowed && check_input_fields(host->source.shown.sim, request, &error)) {
        session->inputs.received = request->input_number;
        return true;
    }
    if (!allowed || host->clock.now_ns >= host->replacement.lenient_until_ns) {
        orr_close_peer(&host->sessions, session->peer, &error);
    }
    return false;
}

// A `ready` may name the last tick that its sender saw, or the one that it waits for. Any other is
// left over from before a step or a reset.
static bool accept_ready(const orr_host *host, orr_session *session, const orr_request *request) {
    orr_queue_share *queued = &session->queued;
    uint64_t expected = host__tick(&host->source) + queued->ready_count;
    uint64_t tick;
    bool accepted = host->desc.lockstep && session->role == ORR_PLAYER &&
                    orr_as_unsigned(orr_request_key(request, "tick"), &tick) &&
                    (tick == expected || tick == expected + 1) &&
                    (queued->ready_count == 0 || tick > queued->ready_tick);
    queued->ready_tick = accepted ? tick : queued->ready_tick;
    return accepted;
}

// Closes a peer that is flooding.
static orr_excess charge(orr_sessions *sessions, orr_peer *peer, const orr_request *request) {
    orr_rates *rates = &peer->session->rates;
    orr_excess excess = orr_charge_request(&sessions->rates, rates, request);
    orr_error error;
    if (!orr_check_excess(&sessions->rates, excess, &error) &&
        orr_is_flooding(&sessions->rates, rates)) {
        orr_close_peer(sessions, peer, &error);
    }
    return excess;
}

// A request that cannot be queued closes its peer at once, so that no later one overtakes it.
static void enqueue(orr_sessions *sessions, orr_peer *peer, orr_request *request,
                    orr_excess excess) {
    bool is_bye = request->type == ORR_BYE;
    if (!orr_queue_request(&sessions->queue, peer->session, request, excess)) {
        orr_close_peer(sessions, peer, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
    } else if (is_bye) {
        orr_begin_leaving(sessions, peer->session);
    }
}

static void count_as_answered(orr_peer *peer, const orr_request *request) {
    peer->delivery.answered_count++;
    peer->delivery.answered_bytes += request->size;
}

void orr_host_request(orr_host *host, orr_peer *peer, orr_request *request, uint64_t now_ns) {
    orr_sessions *sessions = &host->sessions;
    host->clock.now_ns = now_ns;
    orr_excess excess = peer->session ? charge(sessions, peer, request) : ORR_WITHIN_RATES;
    orr_unbox_request(request, host->source.shown.scene->schema, peer->features.granted);
    if (request->type == ORR_PING) {
        orr_write_pong(&sessions->out, request, host__tick(&host->source));
        orr_send_written(&peer->subscriber, &sessions->out);
        count_as_answered(peer, request);
    } else if ((request->type == ORR_INPUT && !accept_input(host, peer->session, request)) ||
               (request->type == ORR_READY &&
                !(peer->session && accept_ready(host, peer->session, request)))) {
        count_as_answered(peer, request);
    } else if (request->type == ORR_INPUT && !host->desc.lockstep) {
        count_as_answered(peer, request);
        orr_push_input(&peer->session->inputs, request);
        return;
    } else if (peer->session && !peer->session->leaving) {
        enqueue(sessions, peer, request, excess);
        return;
    }
    orr_destroy_request(request);
}
