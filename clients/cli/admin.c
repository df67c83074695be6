// The commands that are one request of an admin's.
#include "commands.h"
#include "show.h"
#include "values.h"
#include "visit.h"

#include <protocol/json.h>
#include <protocol/unpack.h>
#include <support/text.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EDIT_TEXT_BYTES = 256 << 20, // far more than fits in a message
};

static bool begin_admin_visit(const command_line *line, server_visit *visit, orr_error *error) {
    return begin_visit(line, AS_ADMIN, (orr_client_desc){.ignore_state = true}, visit, error);
}

// A step, a save or a reload takes as long as it is large.
static bool begin_patient_visit(const command_line *line, server_visit *visit, orr_error *error) {
    bool begun = begin_admin_visit(line, visit, error);
    if (begun && !line->flags[FLAG_TIMEOUT].given) {
        visit->timeout_ms = -1;
    }
    return begun;
}

// Prints the result of a control that only reads.
static bool look(const command_line *line, void (*print)(const msgpack_object *result),
                 orr_error *error) {
    server_visit visit;
    const orr_ack *ack = begin_admin_visit(line, &visit, error)
                             ? ask_control(&visit, line->command, json_object(), error)
                             : NULL;
    bool is_fine = ack != NULL;
    if (ack && line->flags[FLAG_JSON].given) {
        is_fine = print_json(orr_to_json(ack->result), error);
    } else if (ack) {
        print(ack->result);
    }
    orr_disconnect(visit.client);
    return is_fine;
}

// Carries out a control and says that it is `done`. Takes over `options`.
static bool act(const command_line *line, const char *action, json_t *options, const char *done,
                orr_error *error) {
    server_visit visit;
    const orr_ack *ack = NULL;
    if (begin_patient_visit(line, &visit, error)) {
        ack = ask_control(&visit, action, json_incref(options), error);
    }
    bool as_json = line->flags[FLAG_JSON].given;
    bool is_fine = ack != NULL;
    if (ack && !as_json && json_object_get(options, "world")) {
        puts(done); // the ack's tick is another world's
    } else if (ack) {
        is_fine = print_ack(ack, done, as_json, error);
    }
    json_decref(options);
    orr_disconnect(visit.client);
    return is_fine;
}

bool run_status(const command_line *line, orr_error *error) {
    return look(line, print_record, error);
}

bool run_control(const command_line *line, orr_error *error) {
    static const struct {
        const char *action;
        const char *done;
        const char *key; // of its one number
        uint64_t least;
    } controls[] = {
        {"pause", "paused"},        {"resume", "resumed"}, {"step", "paused", "n", 1},
        {"seek", "now", "tick", 0}, {"save", "saved"},     {"hash", "hash"},
    };
    size_t i = 0;
    while (strcmp(controls[i].action, line->command) != 0) {
        i++;
        ORR_ASSERT(i < ORR_COUNT_OF(controls));
    }
    if (line->words.count == 0) {
        return act(line, line->command, json_object(), controls[i].done, error);
    }
    uint64_t number;
    return parse_whole(controls[i].key, line->words.items[0], controls[i].least, INT64_MAX, &number,
                       error) &&
           act(line, line->command, json_pack("{sI}", controls[i].key, (json_int_t)number),
               controls[i].done, error);
}

bool run_speed(const command_line *line, orr_error *error) {
    const char *text = line->words.items[0];
    char *end;
    double speed = strtod(text, &end);
    if (*end || !isfinite(speed) || speed <= 0) {
        return FAIL_USAGE(error, "a speed is a number above 0, not \"%.40s\"", text);
    }
    return act(line, "speed", json_pack("{sf}", "speed", speed), "speed set", error);
}

static void print_changes(const orr_ack *ack, const char *done) {
    const msgpack_object *changes = orr_get_key(ack->result, "changes");
    for (uint32_t i = 0; i < orr_item_count(changes); i++) {
        orr_string change = orr_as_string(orr_get_item(changes, i));
        orr_error line; // which keeps a server's text harmless
        orr_set_error(&line, ORR_OK, "%.*s", (int)change.size, change.text ? change.text : "");
        puts(line.message);
    }
    printf("%s at tick %" PRIu64 "\n", done, ack->tick);
}

// Carries out a control that declares the game anew. Takes over `params`, which may be NULL.
static bool redeclare(const command_line *line, json_t *params, const char *done,
                      orr_error *error) {
    json_t *options =
        json_pack("{sb so*}", "lossy", line->flags[FLAG_LOSSY].given, "params", params);
    server_visit visit;
    const orr_ack *ack = NULL;
    if (begin_patient_visit(line, &visit, error)) {
        ack = ask_control(&visit, line->command, json_incref(options), error);
    }
    bool is_fine = ack != NULL;
    if (ack && line->flags[FLAG_JSON].given) {
        is_fine = print_ack(ack, done, true, error);
    } else if (ack) {
        print_changes(ack, done);
    }
    json_decref(options);
    orr_disconnect(visit.client);
    return is_fine;
}

bool run_reload(const command_line *line, orr_error *error) {
    return redeclare(line, NULL, "reloaded", error);
}

bool run_set(const command_line *line, orr_error *error) {
    json_t *params = parse_assignments(line->words.items, line->words.count, NULL, error);
    return params && redeclare(line, params, "set", error);
}

// Worlds

// Without a name, they are for the world that is visited.
static json_t *world_options(const command_line *line, const char *name, orr_error *error) {
    const flag_value *seed = &line->flags[FLAG_SEED];
    json_t *params = parse_assignments(line->settings.items, line->settings.count, NULL, error);
    if (!params) {
        return NULL;
    }
    json_t *options = json_pack("{ss* so so*}", "world", name, "params", params, "seed",
                                seed->given ? json_string(seed->text) : NULL);
    if (!options) {
        (void)ORR_FAIL_MEMORY(error);
    }
    return options;
}

bool run_reset(const command_line *line, orr_error *error) {
    json_t *options = world_options(line, NULL, error);
    return options && act(line, "reset", options, "reset", error);
}

bool run_worlds(const command_line *line, orr_error *error) {
    const char *action = line->words.count ? line->words.items[0] : "";
    bool creates = strcmp(action, "create") == 0;
    if (line->words.count && !creates && strcmp(action, "close") != 0) {
        return FAIL_USAGE(error, "worlds can create or close, but not \"%.80s\"", action);
    }
    if (!creates && (line->flags[FLAG_SEED].given || line->flags[FLAG_SET].given)) {
        return FAIL_USAGE(error, "--seed and --set are for worlds create");
    }
    if (line->words.count == 0) {
        return look(line, print_table, error);
    }
    const char *name = line->words.count == 2 ? line->words.items[1] : "";
    if (!name[0] || orr_utf8_prefix(name, strlen(name)) < strlen(name)) {
        return FAIL_USAGE(error, "worlds %s takes the name of a world", action);
    }
    if (!creates) {
        return act(line, action, json_pack("{ss}", "world", name), "closed", error);
    }
    json_t *options = world_options(line, name, error);
    return options && act(line, action, options, "created", error);
}

// Edits

static json_t *parse_standard_input(orr_error *error) {
    orr_buffer text = {0};
    char piece[BUFSIZ];
    for (size_t size;
         text.size <= MAX_EDIT_TEXT_BYTES && (size = fread(piece, 1, BUFSIZ, stdin));) {
        orr_buffer_append(&text, piece, size);
        if (text.failed) {
            break;
        }
    }
    orr_buffer_append(&text, "", 1);
    json_t *json = NULL;
    if (ferror(stdin)) {
        orr_set_error(error, ORR_IO_FAILED, "cannot read standard input: %s", strerror(errno));
    } else if (text.size > MAX_EDIT_TEXT_BYTES) {
        orr_set_error(error, ORR_TOO_LARGE, "the input is over %d bytes", MAX_EDIT_TEXT_BYTES);
    } else if (!text.failed || ORR_FAIL_MEMORY(error)) {
        json = parse_json((const char *)text.data, error);
    }
    orr_buffer_free(&text);
    return json;
}

bool run_edit(const command_line *line, orr_error *error) {
    const char *text = line->words.items[0];
    json_t *json = strcmp(text, "-") == 0 ? parse_standard_input(error) : parse_json(text, error);
    if (!json) {
        return false;
    }
    bool is_one_operation = json_is_string(json_array_get(json, 0));
    char *operations = print_and_release(is_one_operation ? json_pack("[o]", json) : json, error);
    server_visit visit = {0};
    const orr_ack *ack = NULL;
    if (operations && begin_admin_visit(line, &visit, error)) {
        uint64_t seq = orr_client_edit(visit.client, (orr_payload){operations}, error);
        ack = await_success(&visit, seq, error);
    }
    bool is_fine = ack && print_ack(ack, "edited", line->flags[FLAG_JSON].given, error);
    free(operations);
    orr_disconnect(visit.client);
    return is_fine;
}
