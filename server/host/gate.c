// What a run has for a peer leaves together, and only once the journal has confirmed that run. So
// no client sees what a crash would undo. With no journal, every position is 0 and nothing waits.
#include "state.h"

static void deliver(orr_host *host, orr_peer *peer, orr_delivery delivery) {
    host__buffers *outbox = &peer->outbox;
    delivery.owner = peer->owner;
    delivery.buffers = outbox->items;
    host->desc.deliver(host->desc.context, &delivery);
    for (size_t i = 0; i < outbox->count; i++) {
        if (i < delivery.buffer_count) {
            orr_shared_release(outbox->items[i]);
        } else {
            outbox->items[i - delivery.buffer_count] = outbox->items[i];
        }
    }
    outbox->count -= delivery.buffer_count;
}

static void add_to(orr_delivery *sum, const orr_delivery *part) {
    sum->buffer_count += part->buffer_count;
    sum->answered_count += part->answered_count;
    sum->answered_bytes += part->answered_bytes;
    sum->close |= part->close;
}

static bool is_empty(const orr_delivery *delivery) {
    return delivery->buffer_count == 0 && delivery->answered_count == 0 && !delivery->close;
}

static orr_delivery take_confirmed(orr_peer *peer, uint64_t confirmed) {
    orr_delivery released = {0};
    size_t kept = 0;
    for (size_t i = 0; i < peer->held.count; i++) {
        if (peer->held.items[i].position <= confirmed) {
            add_to(&released, &peer->held.items[i].delivery);
        } else {
            peer->held.items[kept++] = peer->held.items[i];
        }
    }
    peer->held.count = kept;
    peer->held_buffer_count -= released.buffer_count;
    return released;
}

// Out of memory, it stays in `peer->delivery`, and goes with a later run's.
static void hold(orr_peer *peer, uint64_t position) {
    if (ORR_PUSH(NULL, &peer->held, (host__held){position, peer->delivery})) {
        peer->held_buffer_count = peer->outbox.count;
        peer->delivery = (orr_delivery){0};
    }
}

void host__pass_gate(orr_host *host, orr_peer *peer) {
    size_t size = 0;
    for (size_t i = peer->held_buffer_count; i < peer->outbox.count; i++) {
        size += peer->outbox.items[i]->size;
    }
    peer->allowance_bytes = ORR_MAX(peer->allowance_bytes, size);
    peer->delivery.buffer_count = peer->outbox.count - peer->held_buffer_count;

    bool open = host->journal.awaited <= host->journal.confirmed;
    if (!open && !is_empty(&peer->delivery)) {
        hold(peer, host->journal.awaited);
    }
    orr_delivery released = take_confirmed(peer, host->journal.confirmed);
    if (open) {
        add_to(&released, &peer->delivery);
        peer->delivery = (orr_delivery){0};
    }
    if (!is_empty(&released)) {
        deliver(host, peer, released);
    }
}

void orr_abandon_journal(orr_host *host) {
    bool all_confirmed = host->journal.awaited <= host->journal.confirmed;
    orr_error error;
    orr_set_error(&error, ORR_SHUTTING_DOWN, "%s", host->stop_reason);
    orr_peer *peer;
    TAILQ_FOREACH(peer, &host->peers, link) {
        host__pass_gate(host, peer);
        if (!all_confirmed && peer->outbox.count > 0) {
            host__release_buffers(&peer->outbox);
            host__send_error(peer, &error);
        }
        peer->delivery.close |= peer->held.count > 0;
        peer->held.count = 0;
        peer->held_buffer_count = 0;
    }
    host__free_journal(&host->journal);
    host->journal = (host__journal){0};
}
