// For our own tools: all that the server declared.
#pragma once

#include <orrery/client.h>
#include <protocol/schema.h>

// NULL until connected. Valid until the next poll.
const orr_schema *orr_client_schema(const orr_client *client);

// The same, as the server sent it.
const msgpack_object *orr_client_declarations(const orr_client *client);
