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
} orr_destination;

// Both block while a host name is looked up.
bool orr_init_destination(orr_destination *destination, const orr_client_desc *desc,
                          orr_error *error);
bool orr_dial_destination(orr_destination *destination, orr_link *link, orr_error *error);

void orr_free_destination(orr_destination *destination);

// NULL asks for none in particular.
void orr_aim_at_world(orr_destination *destination, const msgpack_object *world);

// For a redirect without `moved`. With a URL, that is the only stop from now on.
bool orr_aim_at_server(orr_destination *destination, const msgpack_object *url, orr_error *error);

bool orr_take_detour(orr_destination *destination, const msgpack_object *redirect,
                     orr_error *error);
void orr_aim_at_next_stop(orr_destination *destination);

// After a welcome, whose `nodes` these are.
bool orr_note_arrival(orr_destination *destination, const msgpack_object *nodes, orr_error *error);

bool orr_knows_other_nodes(const orr_destination *destination);
