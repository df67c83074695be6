#include "visit.h"

#include "interrupt.h"
#include "token.h"
#include "values.h"

#include <client/clock.h>
#include <support/text.h>

#include <stdlib.h>
#include <string.h>

enum {
    RECONNECT_TIMEOUT_MS = 3000, // someone is waiting at a terminal
    FAILOVER_TIMEOUT_MS = 30000,
    WAKE_PERIOD_MS = 100, // to look for Ctrl-C
};

static bool check_json(const char *flag, const char *text, orr_error *error) {
    json_t *json = text ? parse_json(text, error) : json_null();
    json_decref(json);
    return json || ORR_FAIL_IN(error, "%s", flag);
}

bool describe_client(const command_line *line, orr_client_desc *desc, orr_error *error) {
    const flag_value *flags = line->flags;
    desc->url = flags[FLAG_URL].text;
    desc->world = flags[FLAG_WORLD].text;
    desc->token = flags[FLAG_TOKEN].text;
    desc->ca_file = flags[FLAG_CA_FILE].text;
    desc->guest = flags[FLAG_GUEST].text;
    desc->args.json = flags[FLAG_ARGS].text;
    desc->reconnect_timeout_ms = RECONNECT_TIMEOUT_MS;
    desc->failover_timeout_ms = FAILOVER_TIMEOUT_MS;
    orr_url url;
    if (!orr_parse_url(desc->url, &url, error)) {
        return FAIL_USAGE(error, "--url: %s", error->message);
    }
    return check_json("--args", desc->args.json, error) &&
           check_json("--input", flags[FLAG_INPUT].text, error);
}

static bool may_wait_on(const server_visit *visit, uint64_t start_ms, const char *awaited,
                        orr_error *error) {
    if (is_interrupted()) {
        return ORR_FAIL(error, ORR_TIMEOUT, "interrupted before the %s came", awaited);
    }
    return visit->timeout_ms < 0 || orr_clock_ms() - start_ms <= (uint64_t)visit->timeout_ms ||
           ORR_FAIL(error, ORR_TIMEOUT, "no %s came within %d ms", awaited, visit->timeout_ms);
}

static bool wait_for_welcome(const server_visit *visit, orr_error *error) {
    uint64_t start_ms = orr_clock_ms();
    const orr_client_status *status = orr_client_get_status(visit->client);
    while (status->phase != ORR_CLIENT_CONNECTED) {
        if (!may_wait_on(visit, start_ms, "welcome", error) ||
            !orr_client_wait(visit->client, WAKE_PERIOD_MS, error)) {
            return false;
        }
    }
    return true;
}

static const orr_ack *wait_for_ack(const server_visit *visit, uint64_t seq, orr_error *error) {
    uint64_t start_ms = orr_clock_ms();
    const orr_ack *ack;
    do {
        ack = orr_client_await(visit->client, seq, WAKE_PERIOD_MS, error);
    } while (!ack && seq && error->code == ORR_TIMEOUT &&
             may_wait_on(visit, start_ms, "answer", error));
    return ack;
}

static bool wants_admin_token(const command_line *line, visitor_role role) {
    const flag_value *flags = line->flags;
    bool plays = flags[FLAG_PLAYER].given || flags[FLAG_GUEST].given || flags[FLAG_ARGS].given ||
                 flags[FLAG_INPUT].given;
    return !flags[FLAG_TOKEN].given && (role == AS_ADMIN || (role != AS_PLAYER && !plays));
}

bool begin_visit(const command_line *line, visitor_role role, orr_client_desc desc,
                 server_visit *visit, orr_error *error) {
    double timeout_s = line->flags[FLAG_TIMEOUT].real;
    *visit = (server_visit){.timeout_ms = timeout_s > 0 ? (int)(timeout_s * 1000) : -1};
    admin_token token = {0};
    orr_url url;
    if (!describe_client(line, &desc, error) || !orr_parse_url(desc.url, &url, error) ||
        (wants_admin_token(line, role) && !find_admin_token(&url, &token, error))) {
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
    visit->client = orr_connect(&desc, error);
    if (visit->client && wait_for_welcome(visit, error)) {
        return true;
    }
    if (error->code == ORR_UNAUTHORIZED && token.text[0]) {
        orr_prefix_error(error, "the token from %s", token.source);
    }
    return false;
}

const orr_ack *await_success(const server_visit *visit, uint64_t seq, orr_error *error) {
    const orr_ack *ack = wait_for_ack(visit, seq, error);
    if (ack && ack->error.code != ORR_OK) {
        *error = ack->error;
        error->code = error->code == ORR_MISUSE ? ORR_BAD_ARGS : error->code; // not of our flags
        return NULL;
    }
    if (!ack && error->code == ORR_TIMEOUT && !orr_client_get_status(visit->client)->has_state) {
        orr_set_error(error, ORR_TIMEOUT, "%s; a player waits while the world is paused",
                      error->message);
    }
    return ack;
}

const orr_ack *ask_control(const server_visit *visit, const char *action, json_t *options,
                           orr_error *error) {
    char *text = print_and_release(options, error);
    uint64_t seq = text ? orr_client_control(visit->client, action, (orr_payload){text}, error) : 0;
    free(text);
    return await_success(visit, seq, error);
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
