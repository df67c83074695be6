// A seat is given up by a `bye`, so a client that is between two connections makes one more.
#include "state.h"

#include <client/clock.h>
#include <client/leaving.h>

static bool may_have_seat(const orr_client *client) {
    return client->status.phase != ORR_CLIENT_ENDED &&
           (client->session.size > 0 || client->link.state == CLIENT__LINK_OPEN);
}

// One that resumes waits for the answer, since the world may have moved.
static bool has_said_bye(const orr_client *client) {
    return client->status.phase != ORR_CLIENT_RESUMING &&
           client__link_backlog_bytes(&client->link) == 0;
}

void orr_client_leave(orr_client *client, uint32_t timeout_ms) {
    if (client->is_leaving || !may_have_seat(client)) {
        return;
    }
    client->is_leaving = true;
    client->outage.retry_at_ms = 0;
    client__say_bye(&client->link);
    uint64_t now_ms = orr_clock_ms();
    uint64_t end_ms = now_ms + timeout_ms;
    while (now_ms < end_ms && !has_said_bye(client) &&
           orr_client_wait(client, (int)(end_ms - now_ms), &(orr_error){0})) {
        now_ms = orr_clock_ms();
    }
}
