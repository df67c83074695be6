// What a client does when its connection ends: follow a redirect, try again, or give up.
#pragma once

#include "state.h"

void client__handle_break(orr_client *client, const orr_error *cause);

// Ends the client if it has been trying for too long.
void client__check_patience(orr_client *client);

// When that will be; UINT64_MAX unless it is trying again.
uint64_t client__give_up_at_ms(const orr_client *client);

// How long the connection may give nothing.
uint32_t client__allowed_silence_ms(const orr_client *client);
