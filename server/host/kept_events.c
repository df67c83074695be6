// A snapshot has no events, so those of the frames that a peer waits through are kept to follow it.
#include "state.h"

void host__keep_events(const orr_host *host, orr_peer *peer, const orr_event_list *events) {
    host__waiter *waiter = &peer->waiter;
    if (waiter->event_bytes.size > host->desc.limits.max_backlog_bytes) {
        host__drop_kept_events(peer);
    }
    for (size_t i = 0; i < events->count; i++) {
        orr_buffer_append(&waiter->event_bytes, events->items[i].data, events->items[i].size);
        waiter->event_bytes.failed |= !ORR_PUSH(NULL, &waiter->event_sizes, events->items[i].size);
    }
    if (waiter->event_bytes.failed) {
        host__drop_kept_events(peer);
    }
}

void host__drop_kept_events(orr_peer *peer) {
    host__waiter *waiter = &peer->waiter;
    peer->lost |= waiter->event_sizes.count > 0 || waiter->event_bytes.failed;
    orr_buffer_clear(&waiter->event_bytes);
    waiter->event_sizes.count = 0;
}

void host__send_kept_events(orr_host *host, orr_peer *peer) {
    const host__waiter *waiter = &peer->waiter;
    if (waiter->event_sizes.count == 0 || peer->state == CLOSED) {
        return;
    }
    if (!ORR_RESERVE(NULL, &host->events, waiter->event_sizes.count)) {
        host__send(host, peer, NULL);
        return;
    }
    const uint8_t *next = waiter->event_bytes.data;
    host->events.count = waiter->event_sizes.count;
    for (size_t i = 0; i < host->events.count; i++) {
        host->events.items[i] = (orr_bytes){next, waiter->event_sizes.items[i]};
        next += waiter->event_sizes.items[i];
    }
    host__send_events(host, peer, &host->events);
}
