// The input stream: each is checked as it arrives, and a tick takes one from every player.
#include "state.h"

#include <protocol/fields.h>

#include <inttypes.h>

// After a reload, for inputs that were sent before their client had the new schema.
#define LENIENCE_NS 5000000000U

static bool check_fields(orr_host *host, const orr_request *request, orr_error *error) {
    const orr_sim *sim = orr_live_sim(host->desc.live);
    const orr_type *type = orr_input_signature(sim).type;
    if (!type) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "this game has no input stream: send commands");
    }
    orr_value_reader reader = {.zone = request->body.zone};
    const void *args =
        orr_read_fields(&reader, type, orr_request_key(request, "args"), NULL, error);
    return args && orr_check_input(sim, args, error);
}

static bool check_sender(const host__session *session, const orr_request *request,
                         orr_error *error) {
    if (session->role != PLAYER) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "an admin is not a player, and sends no inputs");
    }
    return request->input_number > session->received_input ||
           ORR_FAIL(error, ORR_BAD_MESSAGE,
                    "input: \"n\" must rise: got %" PRIu64 " after %" PRIu64, request->input_number,
                    session->received_input);
}

bool host__accept_input(orr_host *host, orr_peer *peer, const orr_request *request) {
    if (peer->role == SPECTATOR) {
        return false; // so that a game's own page can watch a replay
    }
    orr_error error;
    bool allowed =
        check_sender(peer->session, request, &error) &&
        host__is_innocent_input(host, peer->session, orr_request_key(request, "args"), &error);
    if (allowed && check_fields(host, request, &error)) {
        peer->session->received_input = request->input_number;
        return true;
    }
    if (!allowed || host->now_ns >= host->lenient_until_ns) {
        host__close_peer(host, peer, &error);
    }
    return false;
}

void host__forgive_old_inputs(orr_host *host) {
    host->lenient_until_ns = host->peer_count > 0 ? host->now_ns + LENIENCE_NS : 0;
}

void host__apply_input(orr_host *host, host__session *session, const orr_request *request) {
    orr_input input = {ORR_INPUT_STREAM, session->client, orr_request_key(request, "args"),
                       .number = request->input_number, .seen_tick = request->seen_tick};
    host__suspect_input(host, session, input.args);
    orr_live_apply(host->desc.live, &input, &host->result, &(orr_error){0});
    host__end_suspect(host);
    session->applied_input = request->input_number;
}

void host__consume_inputs(orr_host *host) {
    if (!orr_input_signature(orr_live_sim(host->desc.live)).type) {
        return;
    }
    host__session *session;
    TAILQ_FOREACH(session, &host->sessions, link) {
        orr_request *request =
            session->joined && !session->ended ? host__pop_input(&session->inputs) : NULL;
        if (request) {
            host__apply_input(host, session, request);
        }
        orr_destroy_request(request);
    }
}

void host__give_up_inputs(host__session *session) {
    host__clear_inputs(&session->inputs);
    session->applied_input = session->received_input;
}
