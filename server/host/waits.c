// No delta may come before a snapshot, so a client that waits for one is kept by `wait` messages.
#include "state.h"

#include <protocol/frame.h>
#include <protocol/pack.h>

uint64_t host__send_waits(orr_host *host) {
    uint64_t next_ns = ORR_NEVER;
    orr_peer *peer;
    TAILQ_FOREACH(peer, &host->peers, link) {
        if (peer->state != AWAITING_JOIN && peer->state != NEEDS_SNAPSHOT) {
            peer->wait_due_ns = 0;
            continue;
        }
        if (peer->wait_due_ns <= host->now_ns) {
            if (peer->wait_due_ns && peer->backlog_bytes == 0) {
                orr_end_frame(&host->out, orr_begin_message(&host->out, "wait", 0));
                host__send_out(host, peer);
            }
            peer->wait_due_ns = host->now_ns + HEARTBEAT_NS;
        }
        next_ns = ORR_MIN(next_ns, peer->wait_due_ns);
    }
    return next_ns;
}
