// For our own tools, which may have many clients to disconnect and little time for each.
#pragma once

#include <orrery/client.h>

enum {
    ORR_LEAVE_TIMEOUT_MS = 1000,
};

// Gives up the seat, as orr_disconnect does, but waits no longer than this. Disconnect it next.
void orr_client_leave(orr_client *client, uint32_t timeout_ms);
