// The commands that send one request as an admin.
#include "connection.h"
#include "show.h"
#include "values.h"

#include <protocol/json.h>
#include <protocol/print.h>
#include <protocol/unpack.h>
#include <support/text.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_EDIT_TEXT_BYTES = 256 << 20, // This is far more than fits in a message.
};

typedef struct {
    common_options common;
    uint64_t seed;
    orr_words params;
    uint64_t tick;
    bool lossy;
    bool paused;
} admin_options;

// Prints the result of a control that only reads.
static bool look(const common_options *options, void (*print)(const msgpack_object *result),
                 orr_error *error) {
    connection server;
    const orr_ack *ack =
        connect_as(options, AS_ADMIN, &server, error)
            ? ask_control(&server, options->line->command->name, json_object(), error)
            : NULL;
    bool is_fine = ack && (!options->json || print_json(orr_to_json(ack->result), error));
    if (ack && !options->json) {
        print(ack->result);
    }
    orr_disconnect(server.client);
    return is_fine;
}

static void print_changes(const orr_ack *ack, const char *done) {
    const msgpack_object *changes = orr_get_key(ack->result, "changes");
    for (uint32_t i = 0; i < orr_item_count(changes); i++) {
        orr_print_text(stdout, orr_as_string(orr_get_item(changes, i)));
        putchar('\n');
    }
    printf("%s at tick %" PRIu64 "\n", done, ack->tick);
}

// Sends a control, and prints that it is `done`. Takes over `args`.
static bool act(const common_options *options, const char *action, json_t *args, const char *done,
                orr_error *error) {
    connection server;
    bool connected = connect_as(options, AS_ADMIN, &server, error);
    if (!orr_was_given(options->line, "timeout")) {
        server.timeout_ms = -1; // A step, a save or a reload takes as long as it is large.
    }
    const orr_ack *ack = connected ? ask_control(&server, action, json_incref(args), error) : NULL;
    bool redeclares = strcmp(action, "reload") == 0 || strcmp(action, "set") == 0;
    bool is_fine = ack != NULL;
    if (ack && !options->json && strcmp(action, "fork") == 0) {
        uint64_t tick = 0;
        orr_as_unsigned(orr_get_key(ack->result, "tick"), &tick);
        printf("%s at tick %" PRIu64 "\n", done, tick);
    } else if (ack && !options->json && json_object_get(args, "world")) {
        puts(done); // The ack's tick is that of another world.
    } else if (ack && !options->json && redeclares) {
        print_changes(ack, done);
    } else if (ack) {
        is_fine = print_ack(ack, done, options->json, error);
    }
    json_decref(args);
    orr_disconnect(server.client);
    return is_fine;
}

static bool run_status(void *options, orr_error *error) {
    return look(options, print_record, error);
}

static void print_errors(const msgpack_object *errors) {
    if (orr_item_count(errors) > 0) {
        print_table(errors);
    } else {
        puts("no errors");
    }
}

static bool run_errors(void *options, orr_error *error) {
    return look(options, print_errors, error);
}

// Sends the control that is named like the command.
static bool run_control(void *given, orr_error *error) {
    static const struct {
        const char *action;
        const char *done;
        const char *key; // The name of its one number.
        double min;
    } controls[] = {
        {"pause", "paused"},        {"resume", "resumed"}, {"step", "paused", "n", 1},
        {"seek", "now", "tick", 0}, {"save", "saved"},     {"hash", "hash"},
    };
    const common_options *options = given;
    const char *action = options->line->command->name;
    const char *text = orr_operand(options->line, 0);
    size_t i = 0;
    while (strcmp(controls[i].action, action) != 0) {
        i++;
        ORR_ASSERT(i < ORR_COUNT_OF(controls));
    }
    uint64_t number;
    if (text && !parse_whole(controls[i].key, text, controls[i].min, 0x1p62, &number, error)) {
        return false;
    }
    json_t *args = text ? json_pack("{sI}", controls[i].key, (json_int_t)number) : json_object();
    return act(options, action, args, controls[i].done, error);
}

static bool run_speed(void *options, orr_error *error) {
    const char *text = orr_operand(((const common_options *)options)->line, 0);
    char *end;
    double speed = strtod(text, &end);
    if (*end || !isfinite(speed) || speed <= 0) {
        return FAIL_USAGE(error, "a speed is a number above 0, not \"%.40s\"", text);
    }
    return act(options, "speed", json_pack("{sf}", "speed", speed), "speed set", error);
}

static bool run_reload(void *given, orr_error *error) {
    const admin_options *options = given;
    return act(given, "reload", json_pack("{sb}", "lossy", options->lossy), "reloaded", error);
}

static bool run_set(void *given, orr_error *error) {
    const admin_options *options = given;
    orr_words words = options->common.line->operands;
    json_t *params = parse_assignments(words.items, words.count, NULL, error);
    return params &&
           act(given, "set", json_pack("{sb so}", "lossy", options->lossy, "params", params), "set",
               error);
}

// Worlds

// The arguments of `create`, `fork` and, with no name, `reset`. A seed of 64 bits goes as text.
static json_t *describe_world(const admin_options *options, const char *name, orr_error *error) {
    bool has_seed = orr_was_given(options->common.line, "seed");
    json_t *params = parse_assignments(options->params.items, options->params.count, NULL, error);
    if (!params) {
        return NULL;
    }
    json_t *args = json_pack("{ss* so so*}", "world", name, "params", params, "seed",
                             has_seed ? json_sprintf("%" PRIu64, options->seed) : NULL);
    if (!args) {
        (void)ORR_FAIL_MEMORY(error);
    }
    return args;
}

static bool check_name(const char *command, const char *name, orr_error *error) {
    return (name && name[0] && orr_utf8_prefix(name, strlen(name)) == strlen(name)) ||
           FAIL_USAGE(error, "%s takes the name of a world", command);
}

static bool run_reset(void *options, orr_error *error) {
    json_t *args = describe_world(options, NULL, error);
    return args && act(options, "reset", args, "reset", error);
}

static bool run_fork(void *given, orr_error *error) {
    const admin_options *options = given;
    const char *name = orr_operand(options->common.line, 0);
    json_t *args = check_name("fork", name, error) ? describe_world(options, name, error) : NULL;
    if (!args) {
        return false;
    }
    json_object_set_new(args, "lossy", json_boolean(options->lossy));
    if (orr_was_given(options->common.line, "paused")) {
        json_object_set_new(args, "paused", json_boolean(options->paused));
    }
    if (orr_was_given(options->common.line, "tick")) {
        json_object_set_new(args, "tick", json_integer((json_int_t)options->tick));
    }
    return act(given, "fork", args, "forked", error);
}

static bool run_worlds(void *given, orr_error *error) {
    const common_options *options = given;
    const char *action = orr_operand(options->line, 0);
    const char *name = orr_operand(options->line, 1);
    bool creates = action && strcmp(action, "create") == 0;
    if (action && !creates && strcmp(action, "close") != 0) {
        return FAIL_USAGE(error, "worlds can create or close, but not \"%.80s\"", action);
    }
    if (!creates && orr_first_given(options->line, (const char *[]){"seed", "set", NULL})) {
        return FAIL_USAGE(error, "--seed and --set are for worlds create");
    }
    if (!action) {
        return look(options, print_table, error);
    }
    if (!check_name(creates ? "worlds create" : "worlds close", name, error)) {
        return false;
    }
    json_t *args = creates ? describe_world(given, name, error) : json_pack("{ss}", "world", name);
    return (args || !creates) && act(options, action, args, creates ? "created" : "closed", error);
}

// Edits

static json_t *parse_standard_input(orr_error *error) {
    orr_buffer text = {0};
    char piece[BUFSIZ];
    for (size_t size = 1; size > 0 && !text.failed && text.size <= MAX_EDIT_TEXT_BYTES;) {
        size = fread(piece, 1, BUFSIZ, stdin);
        orr_buffer_append(&text, piece, size);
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

bool send_edits(const common_options *options, json_t *edits, const char *done, orr_error *error) {
    connection server;
    bool is_connected = connect_as(options, AS_ADMIN, &server, error);
    const orr_ack *ack = is_connected ? ask_edits(&server, json_incref(edits), error) : NULL;
    bool is_fine = ack && print_ack(ack, done, options->json, error);
    json_decref(edits);
    orr_disconnect(server.client);
    return is_fine;
}

static bool run_edit(void *given, orr_error *error) {
    const common_options *options = given;
    const char *text = options->line->operands.items[0];
    json_t *json = strcmp(text, "-") == 0 ? parse_standard_input(error) : parse_json(text, error);
    if (!json) {
        return false;
    }
    bool is_one_operation = json_is_string(json_array_get(json, 0));
    return send_edits(options, is_one_operation ? json_pack("[o]", json) : json, "edited", error);
}

// The commands

#define AT(member) ORR_MEMBER(admin_options, member)

static const orr_flag world_flags[] = {
    {"seed", "N", AT(seed), "the world's seed", .max = 0x1p64},
    {"set", "KEY=VALUE", AT(params), "a parameter of the world; repeatable"},
    {.group = common_flags},
    {0},
};

static const orr_flag fork_flags[] = {
    {"tick", "N", AT(tick), "which tick of a replay (default: the one shown)", .max = 0x1p62},
    {"paused", NULL, AT(paused), "start paused, even if the original is running"},
    {"lossy", NULL, AT(lossy), "go ahead even if the parameters make the copy lose data"},
    {.group = world_flags},
    {0},
};

static const orr_flag lossy_flags[] = {
    {"lossy", NULL, AT(lossy), "go ahead even if data is lost"},
    {.group = common_flags},
    {0},
};

#define COMMAND(name, ...) ORR_SUBCOMMAND(name##_command, admin_options, #name, __VA_ARGS__)

COMMAND(status, "", "describe the world", run_status, common_flags);
COMMAND(errors, "", "list the game's errors since its code was loaded", run_errors, common_flags);
COMMAND(pause, "", "stop ticking", run_control, common_flags);
COMMAND(resume, "", "tick again", run_control, common_flags);
COMMAND(step, "[N]", "run one tick, or N, and pause", run_control, common_flags, 0, 1);
COMMAND(seek, "TICK", "go to a tick of a replay", run_control, common_flags, 1, 1);
COMMAND(speed, "X", "play a replay this many times as fast", run_speed, common_flags, 1, 1);
COMMAND(save, "", "write a snapshot, to where the server was told to keep it", run_control,
        common_flags);
COMMAND(hash, "", "print the hash of the world's state", run_control, common_flags);
COMMAND(edit, "JSON | -", "apply a batch of changes, all or nothing", run_edit, common_flags, 1, 1,
        "Takes a list of operations, or just one. With -, reads them from standard input.\n\n"
        "  orreryctl edit '[\"spawn\", \"$rock\", {\"Position\": {\"x\": 5, \"y\": 5}}]'\n"
        "  orreryctl edit - < changes.json\n");
COMMAND(reset, "", "start the world again from tick 0", run_reset, world_flags, 0, 0,
        "  orreryctl reset --seed 7 --set entities=500\n");
COMMAND(set, "KEY=VALUE...", "change parameters of the running world", run_set, lossy_flags, 1,
        SIZE_MAX,
        "The world keeps its state, and its clients stay connected.\n\n"
        "  orreryctl set gravity=4.5 friendly_fire=true\n");
COMMAND(
    reload, "", "load the game's code anew, in every world", run_reload, lossy_flags, 0, 0,
    "Clients stay connected. If the code does not load, or a world would lose data, the old code\n"
    "runs on.\n");
COMMAND(fork, "NAME", "copy the world into a new one, with another seed or parameters", run_fork,
        fork_flags, 1, 1,
        "The original is not changed. --world names it, and it may be a replay.\n\n"
        "  orreryctl fork lockdown --set spread=0.1\n"
        "  orreryctl watch --world lockdown\n");
COMMAND(worlds, "[create|close NAME]", "list the worlds, or create or close one", run_worlds,
        world_flags, 0, 2, "  orreryctl worlds create arena --seed 7 --set entities=500\n");
