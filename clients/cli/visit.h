// Connecting as the command line says, and asking the server for one thing at a time.
#pragma once

#include "options.h"

#include <orrery/client.h>

#include <jansson.h>

typedef enum {
    AS_ADMIN,
    AS_PLAYER,
    AS_ADMIN_IF_POSSIBLE,
} visitor_role;

typedef struct {
    orr_client *client;
    int timeout_ms; // for each answer
} server_visit;

// Fills in where to connect and with which join arguments, and checks them.
bool describe_client(const command_line *line, orr_client_desc *desc, orr_error *error);

// Returns once the server has welcomed us. `desc` says how state is to be received. Disconnect
// `visit->client` afterwards, even after a failure. Interrupts are held from now on, and one
// makes a wait fail, so that the seat is given up first.
bool begin_visit(const command_line *line, visitor_role role, orr_client_desc desc,
                 server_visit *visit, orr_error *error);

// The ack of a request, or NULL if it was refused, or failed, or `seq` is 0.
const orr_ack *await_success(const server_visit *visit, uint64_t seq, orr_error *error);

// Takes over `options`; NULL counts as having run out of memory.
const orr_ack *ask_control(const server_visit *visit, const char *action, json_t *options,
                           orr_error *error);

// NULL, with an error that suggests a name, if the game has no such command.
const orr_type *find_game_command(const orr_client *client, const char *name, orr_error *error);
