// What a client does with each message from the server.
#pragma once

#include "state.h"

// The decoder whose callbacks go to this client's user. NULL when out of memory.
orr_decoder *client__create_decoder(orr_client *client);

// A client__link's `on_message`; `context` is the client. An `error` message fails with that
// error, and a redirect fails too.
bool client__handle_message(void *context, const uint8_t *bytes, size_t size, size_t wire_size,
                            orr_error *error);

// Answers the requests that a redirect left without an ack.
bool client__abandon_requests(orr_client *client, orr_error *error);
