// This node among the others. Only for a daemon that has a `cluster`, but for leaving.
#pragma once

#include "state.h"

bool daemon__join_cluster(daemon__state *daemon, orr_error *error);

// Once the loops and the workers have ended.
void daemon__leave_cluster(daemon__state *daemon);

// These two wait for nothing. The first answers through daemon__post_search, and the second with
// the report, unless they fail. Those of a control are `create` and `close`.
bool daemon__start_search(daemon__cluster *cluster, daemon__search *search, orr_error *error);
bool daemon__start_control(daemon__cluster *cluster, orr_string world, const orr_request *request,
                           daemon__report *report, orr_error *error);

// The rest go by the other nodes' news, which is up to a quarter of a second old.

// Each leaves the URL empty if it knows of no node better than this one.
void daemon__locate_world(daemon__cluster *cluster, const char *world, daemon__move *move);
void daemon__locate_match(daemon__cluster *cluster, json_t *params, daemon__move *move);

// A match with these parameters, open or not, in which the player with this key has a seat.
void daemon__locate_seat(daemon__cluster *cluster, uint64_t key, json_t *params,
                         daemon__move *move);

// What `control worlds` and `GET /worlds` show of the other nodes. The first returns their count.
uint32_t daemon__pack_far_worlds(daemon__cluster *cluster, orr_buffer *out);
bool daemon__list_far_worlds(daemon__cluster *cluster, json_t *list);

// The URLs of the nodes that are not leaving, as an array.
void daemon__pack_nodes(daemon__cluster *cluster, bool for_websocket, orr_buffer *out);

const char *daemon__own_url(const daemon__cluster *cluster);

// With the client's own kind of transport, if the URL shows that its port has both.
daemon__url daemon__fit_url(const char *url, bool for_websocket);
