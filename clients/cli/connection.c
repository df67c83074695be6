#include "connection.h"

#include "values.h"

#include <client/clock.h>
#include <support/text.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECONNECT_TIMEOUT_MS = 3000, // It is short, since someone waits at a terminal.
    FAILOVER_TIMEOUT_MS = 30000,
    WAKE_PERIOD_MS = 100, // How often a wait looks for Ctrl-C.
};

static sigset_t interrupts(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGPIPE);
    return signals;
}

void hold_interrupts(void) {
    sigset_t signals = interrupts();
    sigprocmask(SIG_BLOCK, &signals, NULL);
}

void release_interrupts(void) {
    sigset_t signals = interrupts();
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

bool was_interrupted(void) {
    sigset_t signals = interrupts();
    return sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0;
}

// Unlike was_interrupted, it leaves the signal waiting, to end the program once it is released.
static bool is_interrupted(void) {
    sigset_t signals = interrupts();
    sigset_t waiting;
    sigpending(&waiting);
    sigandset(&waiting, &waiting, &signals);
    return !sigisemptyset(&waiting);
}

bool check_json(const char *flag, const char *text, orr_error *error) {
    json_t *json = text ? parse_json(text, error) : json_null();
    json_decref(json);
    return json || ORR_FAIL_IN(error, "%s", flag);
}

bool complete_client_desc(orr_client_desc *desc, orr_error *error) {
    desc->reconnect_timeout_ms = RECONNECT_TIMEOUT_MS;
    desc->failover_timeout_ms = FAILOVER_TIMEOUT_MS;
    orr_url url;
    if (!orr_parse_url(desc->url, &url, error)) {
        return FAIL_USAGE(error, "--url: %s", error->message);
    }
    return check_json("--args", desc->args.json, error);
}

static bool may_wait_on(const connection *server, uint64_t start_ms, const char *awaited,
                        orr_error *error) {
    if (is_interrupted()) {
        return ORR_FAIL(error, ORR_TIMEOUT, "interrupted before the %s came", awaited);
    }
    return server->timeout_ms < 0 || orr_clock_ms() - start_ms <= (uint64_t)server->timeout_ms ||
           ORR_FAIL(error, ORR_TIMEOUT, "no %s came within %d ms", awaited, server->timeout_ms);
}

static bool wait_for_welcome(const connection *server, orr_error *error) {
    uint64_t start_ms = orr_clock_ms();
    const orr_client_status *status = orr_client_get_status(server->client);
    while (status->phase != ORR_CLIENT_CONNECTED) {
        if (!may_wait_on(server, start_ms, "welcome", error) ||
            !orr_client_wait(server->client, WAKE_PERIOD_MS, error)) {
            return false;
        }
    }
    return true;
}

static bool wants_admin_token(const common_options *options, client_role role) {
    bool plays = options->as_player || options->client.guest || options->client.args.json;
    return !options->client.token && (role == AS_ADMIN || (role != AS_PLAYER && !plays));
}

bool connect_as(const common_options *options, client_role role, connection *server,
                orr_error *error) {
    double timeout_s = options->timeout_seconds;
    *server = (connection){.timeout_ms = timeout_s > 0 ? (int)(timeout_s * 1000) : -1};
    orr_client_desc desc = options->client;
    desc.ignore_state = !desc.on_state;
    admin_token token = {0};
    orr_url url;
    if (!complete_client_desc(&desc, error) || !orr_parse_url(desc.url, &url, error) ||
        (wants_admin_token(options, role) && !find_admin_token(&url, &token, error))) {
        return false;
    }
    if (token.text[0]) {
        desc.token = token.text;
    }
    if (role == AS_ADMIN && !desc.token) {
        return ORR_FAIL(error, ORR_UNAUTHORIZED,
                        "found no admin token for %s: is the server running? If it was given one, "
                        "set ORRERY_ADMIN_TOKEN or ORRERY_ADMIN_TOKEN_FILE",
                        url.authority);
    }
    hold_interrupts();
    server->client = orr_connect(&desc, error);
    if (server->client && wait_for_welcome(server, error)) {
        return true;
    }
    if (error->code == ORR_UNAUTHORIZED && token.text[0]) {
        orr_prefix_error(error, "the token from %s", token.source);
    }
    return false;
}

const orr_ack *await_success(const connection *server, uint64_t seq, orr_error *error) {
    uint64_t start_ms = orr_clock_ms();
    const orr_ack *ack;
    do {
        ack = orr_client_await(server->client, seq, WAKE_PERIOD_MS, error);
    } while (!ack && seq && error->code == ORR_TIMEOUT &&
             may_wait_on(server, start_ms, "answer", error));
    if (ack && ack->error.code != ORR_OK) {
        *error = ack->error;
        // The server's ORR_MISUSE must not pass for a wrong command line.
        error->code = error->code == ORR_MISUSE ? ORR_BAD_ARGS : error->code;
        return NULL;
    }
    if (!ack && error->code == ORR_TIMEOUT && !orr_client_get_status(server->client)->has_state) {
        orr_set_error(error, ORR_TIMEOUT, "%s; a player waits while the world is paused",
                      error->message);
    }
    return ack;
}

const orr_ack *ask_control(const connection *server, const char *action, json_t *args,
                           orr_error *error) {
    char *text = print_and_release(args, error);
    uint64_t seq =
        text ? orr_client_control(server->client, action, (orr_payload){text}, error) : 0;
    free(text);
    return await_success(server, seq, error);
}

const orr_ack *ask_edits(const connection *server, json_t *edits, orr_error *error) {
    char *text = print_and_release(edits, error);
    uint64_t seq = text ? orr_client_edit(server->client, (orr_payload){text}, error) : 0;
    free(text);
    return await_success(server, seq, error);
}

const orr_type *find_game_command(const orr_client *client, const char *name, orr_error *error) {
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    const orr_type *command;
    for (size_t i = 0; (command = orr_client_command(client, i)); i++) {
        if (strcmp(command->name, name) == 0) {
            return command;
        }
        orr_consider(&suggestion, command->name);
    }
    orr_set_error(error, ORR_UNKNOWN_COMMAND, "unknown command \"%.80s\"%s", name, suggestion.hint);
    return NULL;
}
