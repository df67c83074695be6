// The game hears of returns before a tick's commands, and of drops after them. A client that drops
// and resumes between two ticks was never away.
#include "state.h"

void host__unsettle(orr_host *host, host__session *session) {
    if (session->role == PLAYER && !session->unsettled && !session->leaving) {
        session->unsettled = true;
        TAILQ_INSERT_TAIL(&host->unsettled, session, unsettled_link);
    }
}

void host__settle(orr_host *host, host__session *session) {
    if (session->unsettled) {
        session->unsettled = false;
        TAILQ_REMOVE(&host->unsettled, session, unsettled_link);
    }
}

void host__tell_presence(orr_host *host, bool connected) {
    for (host__session *session = TAILQ_FIRST(&host->unsettled), *next; session; session = next) {
        next = TAILQ_NEXT(session, unsettled_link);
        if (session->joined && (session->peer != NULL) == connected) {
            host__settle(host, session);
            if (!connected) {
                host__give_up_inputs(session);
            }
            orr_input input = {connected ? ORR_INPUT_RETURN : ORR_INPUT_DROP, session->client,
                               .muted = !host__is_innocent_presence(host, session, connected)};
            host__suspect_presence(host, session, connected);
            orr_live_apply(host->desc.live, &input, &host->result, &(orr_error){0});
            host__end_suspect(host);
        }
    }
}

static void see_off(orr_host *host, orr_peer *peer, const orr_kicked *kick) {
    if (kick->world[0]) {
        orr_write_redirect(&host->out, kick->url, kick->world);
        orr_shared *message = host__share_out(host);
        host__send_after_acks(host, peer, message);
        orr_shared_release(message);
        host__close_peer(host, peer, NULL);
        return;
    }
    orr_error error;
    orr_set_error(&error, ORR_REJECTED, "kicked: %s", kick->reason.message);
    host__close_peer(host, peer, &error);
}

// The game has destroyed its player's entity, and not kicked it.
void host__close_if_playerless(orr_host *host, orr_peer *peer) {
    host__session *session = peer->session;
    if (peer->outlook.playerless && session && session->joined && !session->leaving) {
        host__close_peer(host, peer,
                         &(orr_error){ORR_REJECTED, "the game has destroyed this player"});
        host__end_session(host, session);
        host__free_if_done(host, session);
    }
}

// Their players have left the world already.
void host__close_kicked(orr_host *host) {
    size_t count;
    const orr_kicked *kicks = orr_sim_kicks(orr_live_sim(host->desc.live), &count);
    for (size_t i = 0; i < count; i++) {
        host__session *session = host__session_of(host, kicks[i].client);
        if (!session || !session->joined) {
            continue;
        }
        if (session->peer) {
            see_off(host, session->peer, &kicks[i]);
        }
        host__end_session(host, session);
        host__free_if_done(host, session);
    }
}
