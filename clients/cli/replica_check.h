// Whether a replica holds what the server says that its client sees.
#pragma once

#include <orrery/client.h>

// `entities` is the result of an empty query, from the replica's tick. A difference is ORR_DAMAGED.
bool check_replica(const orr_client *client, const msgpack_object *entities, orr_error *error);
