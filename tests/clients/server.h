// The real `orrery serve` on a loopback port, and clients of it.
#pragma once

#include <orrery/client.h>
#include <protocol/decoder.h>
#include <protocol/unpack.h>
#include <support/errors.h>

#include <criterion/criterion.h>

#define ADMIN_TOKEN "the-admin-token-of-these-tests"

enum {
    PATIENCE_MS = 90000,
};

// The suite's timeout ends a wait that is never met.
#define WAIT_UNTIL(client, condition)                                                              \
    while (!(condition)) {                                                                         \
        wait_once(client);                                                                         \
    }

extern orr_error error;

// Takes the words that follow `orrery serve`, up to a NULL, and returns the port.
int serve(const char *word, ...);

// Each serves a game with these further arguments, of which the last is NULL.
#define start_server(...) serve("swarm", "--set", "entities=50", __VA_ARGS__)
#define start_duel(...) serve(DUEL_GAME, __VA_ARGS__)
#define start_ground(...) serve(GROUND_GAME, __VA_ARGS__)

// Stops the server, if it runs, and checks that it exited cleanly.
void stop_server(void);

// Kills it.
void crash_server(void);

// Holds it up for more than half a second, while the client goes on polling.
void stall_server(orr_client *client);

// Also disconnects the clients that these functions made.
void clean_up(void);

// `scheme` is "tcp" or "ws". The second returns once the first snapshot has come.
orr_client *start_client(const char *scheme, int port, orr_client_desc desc);
orr_client *join(const char *scheme, int port, orr_client_desc desc);
orr_client *join_as_admin(int port);
void leave(orr_client *client);

void wait_once(orr_client *client);
orr_status wait_for_end(orr_client *client);
const orr_ack *expect_success(orr_client *client, uint64_t seq);
uint32_t count_matches(orr_client *client, const char *query);

// Decodes a message, given as JSON, as if a server had sent it.
void feed(orr_decoder *decoder, orr_payload message);
