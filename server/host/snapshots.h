// Those who wait for a snapshot, and what snapshots have cost their world.
#pragma once

#include <host/host.h>

// Zeroed, a peer is not waiting.
typedef struct {
    uint64_t ticket;
} host__waiter;

// Empty when zeroed.
typedef struct {
    uint64_t last_ticket;
} host__waiting;

// Between ticks: sends snapshots to those who need one, as far as their pace allows.
void host__serve_snapshots(orr_host *host);

// When there is next work to do for them; ORR_NEVER if only a tick can bring any.
uint64_t host__snapshots_due_ns(const orr_host *host);
void host__free_snapshots(orr_host *host);
