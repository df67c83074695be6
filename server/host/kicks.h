// Dismissing the sessions of those whom the sim has made leave.
#pragma once

#include <host/host.h>

// Call it once the kicked have been sent the state that their last acks need.
void host__dismiss_kicked(orr_host *host);

// Releases the redirects that need wait no longer, and forgets the dismissed sessions whose grace
// is over. Returns when the next of either is due.
uint64_t host__expire_dismissals(orr_host *host);

// An orr_transfer_watcher, whose context is the host.
void host__fail_redirect(void *context, uint64_t entry_number, const orr_error *error);
