// What a client does when its connection ends: follow a redirect, try again, or give up.
#pragma once

#include "state.h"

void client__handle_break(orr_client *client, const orr_error *cause);

// At the start of a poll: the time for which the program did not run is no time spent trying.
void client__discount_freeze(orr_client *client);

// Ends the client if it has been trying for too long.
void client__check_patience(orr_client *client);

// When those two are next due; UINT64_MAX unless it is trying again.
uint64_t client__patience_due_ms(const orr_client *client);

// How long the connection may give nothing.
uint32_t client__allowed_silence_ms(const orr_client *client);
