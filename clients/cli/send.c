#include "commands.h"
#include "show.h"
#include "values.h"
#include "visit.h"

#include <stdlib.h>
#include <string.h>

// `command` is NULL until the server has declared it.
static json_t *parse_arguments(const command_line *line, const orr_type *command,
                               orr_error *error) {
    const char *const *words = line->words.items + 1;
    size_t count = line->words.count - 1;
    bool is_json = count == 1 && words[0][strspn(words[0], " \t\r\n")] == '{';
    return is_json ? parse_json(words[0], error) : parse_assignments(words, count, command, error);
}

static const orr_ack *send_command(const command_line *line, const server_visit *visit,
                                   orr_error *error) {
    const char *name = line->words.items[0];
    const orr_type *command = find_game_command(visit->client, name, error);
    json_t *json = command ? parse_arguments(line, command, error) : NULL;
    if (!json) {
        return NULL;
    }
    char *args = print_and_release(json, error);
    uint64_t seq = args ? orr_client_send(visit->client, name, (orr_payload){args}, error) : 0;
    free(args);
    return await_success(visit, seq, error);
}

bool run_send(const command_line *line, orr_error *error) {
    // A mistyped line is refused before a player joins the world for it.
    json_t *trial = parse_arguments(line, NULL, error);
    if (!trial) {
        return false;
    }
    json_decref(trial);

    server_visit visit;
    const orr_ack *ack = NULL;
    if (begin_visit(line, AS_PLAYER, (orr_client_desc){.ignore_state = true}, &visit, error)) {
        ack = send_command(line, &visit, error);
    }
    bool is_fine = ack && print_ack(ack, "done", line->flags[FLAG_JSON].given, error);
    orr_disconnect(visit.client);
    return is_fine;
}
