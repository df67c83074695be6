// Where clients meet the server: the port, the I/O threads, each connection's greeting and its way
// to a world, and HTTP.
//
// Connections look alike from here, whatever carries them. A new transport goes into server/net,
// behind orr_connection; if it needs a port of its own, edge.c opens that beside the listener.
#pragma once

#include <net/sockets.h>
#include <outbound/issuer.h>
#include <worlds/registry.h>

typedef struct orr_edge orr_edge;

typedef struct {
    const char *address;
    orr_access *policy;
    const char *admin_token; // If it is NULL, one is generated and left in a file.
    orr_token_rules tokens;  // With neither a secret here nor an issuer, players need no token.
    bool closes_expired;     // A connection ends when its token does.
    uint32_t max_connections;
    uint32_t max_message_bytes;
    uint32_t max_depth; // A message may be nested this deep.
    double hello_timeout_seconds;
    double stall_timeout_seconds;
    bool avoids_io_uring;
} orr_edge_desc;

// A path that ends in `*` stands for all that start so. `serve` runs on any I/O thread.
typedef struct {
    const char *path;
    void (*serve)(void *context, const char *path, orr_http_reply *reply);
} orr_http_route;

// What the edge serves. All of it is borrowed.
typedef struct {
    const orr_worlds_desc *worlds;
    orr_registry *registry;
    orr_meters *meters;

    // These end with a NULL path. Unlike the edge's own, they answer while the worlds are loading.
    const orr_http_route *routes;
    void *route_context;
} orr_edge_backend;

// Listens, but accepts nothing until its threads run.
orr_edge *orr_create_edge(const orr_edge_desc *desc, orr_edge_backend backend,
                          uint32_t thread_count, orr_error *error);

// Starts all I/O threads but the first. The caller is that one, and runs `orr_first_loop`.
bool orr_start_edge(orr_edge *edge, orr_error *error);
uv_loop_t *orr_first_loop(orr_edge *edge);

// Gives HOST:PORT. Call it only before the edge is stopped.
const char *orr_edge_address(const orr_edge *edge);

// Call it while the worlds are loading. orr_withdraw_admin_token removes any file that it leaves.
bool orr_prepare_admin_token(orr_edge *edge, orr_error *error);
void orr_withdraw_admin_token(const orr_edge *edge);

// Takes tokens by this issuer's keys too. Call it while the worlds are loading. The issuer must be
// stopped for the edge to end.
void orr_trust_issuer(orr_edge *edge, orr_issuer *issuer);

// Whether an Authorization header, which may be NULL, is "Bearer" and this token.
bool orr_is_bearer(const char *authorization, const char *token);

// Logs where a browser finds the inspector and the game's page.
void orr_log_pages(const orr_worlds_desc *worlds, orr_access *policy, const char *address);

// Sets a reply in plain text: 200 and "ok", or else 503 and the trouble.
void orr_answer_check(orr_http_reply *reply, bool passed, const orr_error *trouble);

// Sums over all I/O threads, which any thread may ask for.
typedef struct {
    uint64_t connection_count;
    uint64_t message_count;
    uint64_t shed_count; // These sockets were closed, as descriptors were running out.
    orr_traffic traffic;
} orr_edge_totals;

void orr_total_edge(const orr_edge *edge, orr_edge_totals *totals);

// From any thread: closes the port and every connection, after which the loops end.
void orr_stop_edge(orr_edge *edge);

// Waits for the threads that orr_start_edge has started.
void orr_join_edge(orr_edge *edge);

// NULL is fine.
void orr_destroy_edge(orr_edge *edge);
