// A world that has finished ticks no more. Each client is told once it has the last state, and may
// stay to look at that.
#include "state.h"

#include <protocol/frame.h>
#include <protocol/pack.h>

bool host__is_finished(const orr_host *host) {
    return host->desc.live && orr_is_finished(orr_live_sim(host->desc.live));
}

bool host__check_unfinished(const orr_host *host, orr_error *error) {
    return !host__is_finished(host) || ORR_FAIL(error, ORR_REJECTED, "the world has finished");
}

static void write_result(orr_host *host, const char *type) {
    size_t start = orr_begin_message(&host->out, type, 2);
    orr_put_unsigned(&host->out, "tick", host__tick(host));
    orr_pack_text(&host->out, "result");
    orr_pack_result(&host->out, orr_live_sim(host->desc.live));
    orr_end_frame(&host->out, start);
}

static orr_shared *write_finished(orr_host *host) {
    write_result(host, "finished");
    return host__share_out(host);
}

void host__write_finishing(orr_host *host, const orr_peer *peer) {
    if (host__is_finished(host) && !peer->told_of_finish) {
        write_result(host, "finishing");
    }
}

void host__tell_of_finish(orr_host *host) {
    if (!host__is_finished(host) || host->unpublished) {
        return;
    }
    orr_shared *message = NULL;
    orr_peer *peer;
    TAILQ_FOREACH(peer, &host->peers, link) {
        if (peer->state == CURRENT && !peer->told_of_finish) {
            peer->told_of_finish = true;
            message = message ? message : write_finished(host);
            host__send_after_acks(host, peer, message);
        }
    }
    orr_shared_release(message);
}
