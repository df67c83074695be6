// In lockstep the players pace the world, and not the clock. A `ready` waits in the queue behind
// its player's commands, and keeps those that follow it for the tick after. So what a tick applies
// does not depend on when anything arrived.
#include "state.h"

#include <stdlib.h>

// It may name the last tick that its sender saw, or the one that it waits for. Any other is left
// over from before a step or a reset.
bool host__take_ready(const orr_host *host, host__session *session, const orr_request *request) {
    uint64_t tick;
    uint64_t expected = host__tick(host) + session->ready_count;
    bool taken = host->desc.lockstep && session->role == PLAYER &&
                 orr_as_unsigned(orr_request_key(request, "tick"), &tick) &&
                 (tick == expected || tick == expected + 1) &&
                 (session->ready_count == 0 || tick > session->ready_tick);
    session->ready_tick = taken ? tick : session->ready_tick;
    return taken;
}

// One who is leaving needs a tick for that, and so is ready for it.
bool host__all_are_ready(const orr_host *host) {
    bool any_stays = false;
    const host__session *session;
    TAILQ_FOREACH(session, &host->sessions, link) {
        bool stays = session->role == PLAYER && !session->leaving;
        if (stays && session->ready_count == 0 && !host->just_reset) {
            return false;
        }
        any_stays |= stays;
    }
    return any_stays ? host->player_count >= host->desc.lockstep : host->player_count > 0;
}

static int by_client(const void *a, const void *b) {
    const host__entry *first = a;
    const host__entry *second = b;
    if (first->session->client != second->session->client) {
        return first->session->client < second->session->client ? -1 : 1;
    }
    return first->place < second->place ? -1 : 1;
}

void host__sort_queue(orr_host *host) {
    for (size_t i = 0; i < host->queue.count; i++) {
        host->queue.items[i].place = (uint32_t)i;
    }
    if (host->queue.count > 1) {
        qsort(host->queue.items, host->queue.count, sizeof *host->queue.items, by_client);
    }
}
