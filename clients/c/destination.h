// Where a client connects, and which world it asks for there.
//
// After a failure it goes round its stops: the address that it was given, the nodes that the last
// welcome named, and the node that sent that welcome. A `moved` redirect is a detour from the
// round, and is forgotten if it fails.
#pragma once

#include "link.h"

#include <orrery/client.h>
#include <support/memory.h>

typedef struct {
    orr_url url;
    struct addrinfo *places; // of `url`, once it has been looked up
    orr_tls *tls;
    orr_buffer wish; // a hello's `world` or `match`, with its value; empty for the server's choice

    ORR_ARRAY_OF(char *) stops; // URLs, as orr_format_url writes them
    size_t stop_index;          // of the last that was tried

    bool is_detour;
    orr_buffer detour_wish; // in place of `wish`, unless it is empty
    orr_buffer ticket;      // the key and its value, for the next hello alone
} client__destination;

// Both block while a host name is looked up.
bool client__init_destination(client__destination *destination, const orr_client_desc *desc,
                              orr_error *error);
bool client__dial_destination(client__destination *destination, client__link *link,
                              orr_error *error);

void client__free_destination(client__destination *destination);

// NULL asks for none in particular.
void client__aim_at_world(client__destination *destination, const msgpack_object *world);

// For a redirect without `moved`. With a URL, that is the only stop from now on.
bool client__aim_at_server(client__destination *destination, const msgpack_object *url,
                           orr_error *error);

bool client__take_detour(client__destination *destination, const msgpack_object *redirect,
                         orr_error *error);
void client__aim_at_next_stop(client__destination *destination);

// After a welcome, whose `nodes` these are.
bool client__note_arrival(client__destination *destination, const msgpack_object *nodes,
                          orr_error *error);

bool client__knows_other_nodes(const client__destination *destination);
