// Where a client connects, and which world it asks for there.
#pragma once

#include "link.h"

#include <orrery/client.h>

typedef struct {
    orr_url url;
    struct addrinfo *places;
    orr_buffer wish; // a hello's `world` or `match`, with its value; empty for the server's choice
} orr_destination;

// Both block while a host name is looked up.
bool orr_init_destination(orr_destination *destination, const orr_client_desc *desc,
                          orr_error *error);
bool orr_aim_at_server(orr_destination *destination, const char *url, orr_error *error);

// NULL asks for none in particular.
void orr_aim_at_world(orr_destination *destination, const msgpack_object *world);

void orr_free_destination(orr_destination *destination);
