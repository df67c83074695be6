// Connecting as the command line says, and asking the server for one thing at a time.
#pragma once

#include "options.h"

#include <client/url.h>

#include <jansson.h>
#include <limits.h>

typedef enum {
    AS_ADMIN,
    AS_PLAYER,
    AS_ADMIN_IF_POSSIBLE,
} client_role;

typedef struct {
    orr_client *client;
    int timeout_ms; // How long to wait for each answer; -1 is for ever.
} connection;

// Checks the URL and the join arguments, and adds the timeouts for reconnecting.
bool complete_client_desc(orr_client_desc *desc, orr_error *error);

// NULL is fine. `flag` names the text in an error.
bool check_json(const char *flag, const char *text, orr_error *error);

// Returns once the server has welcomed us. State is ignored unless `options->client` has an
// `on_state`. Disconnect `server->client` afterwards, even after a failure. Interrupts are held
// from now on, and one makes a wait fail, so that the seat is given up first.
bool connect_as(const common_options *options, client_role role, connection *server,
                orr_error *error);

// The ack of a request, or NULL if it was refused, or failed, or `seq` is 0.
const orr_ack *await_success(const connection *server, uint64_t seq, orr_error *error);

// Takes over `args`; NULL counts as having run out of memory.
const orr_ack *ask_control(const connection *server, const char *action, json_t *args,
                           orr_error *error);

// As ask_control, for a list of edits.
const orr_ack *ask_edits(const connection *server, json_t *edits, orr_error *error);

// Connects as an admin, sends the edits, which it takes over, and prints that they are `done`.
bool send_edits(const common_options *options, json_t *edits, const char *done, orr_error *error);

// NULL, with an error that suggests a name, if the game has no such command.
const orr_type *find_game_command(const orr_client *client, const char *name, orr_error *error);

// Ctrl-C asks us to finish in good order: to leave the world, and to report. While interrupts are
// held, SIGINT, SIGTERM and SIGPIPE wait for was_interrupted, which is true once for each.
void hold_interrupts(void);
void release_interrupts(void);
bool was_interrupted(void);

typedef struct {
    char text[8192];       // It is empty if none was found.
    char source[PATH_MAX]; // The variable or the file that held it.
} admin_token;

// Finding none is no failure; a file that was named and cannot be read is.
bool find_admin_token(const orr_url *url, admin_token *token, orr_error *error);

// Whether the text has the shape of a JWT.
bool is_player_token(const char *text);

// Reads a token from each line. The tokens last as long as `owner`, and the caller frees the array.
bool read_player_tokens(const char *path, orr_command_line *owner, orr_words *tokens,
                        orr_error *error);
