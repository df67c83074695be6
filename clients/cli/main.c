// orreryctl: look at a running Orrery server, and drive it.
#include "commands.h"
#include "interrupt.h"

#include <support/text.h>

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define JOIN_FLAGS (FLAG(GUEST) | FLAG(ARGS))
#define ANY SIZE_MAX

typedef struct {
    const char *name;
    const char *arguments;
    const char *summary;
    bool (*run)(const command_line *line, orr_error *error);
    size_t least_words;
    size_t most_words;
    flag_set flags;
    const char *details;
} command_desc;

static const command_desc commands[] = {
    {"status", "", "describe the world", run_status},
    {"watch", "[ID...]", "follow the world, or some of its entities", run_watch, 0, ANY,
     FLAG(PLAYER) | JOIN_FLAGS | FLAG(INPUT) | FLAG(TICKS) | FLAG(SECONDS),
     "Prints each event, and a line a second about the world; given ids, each change to those\n"
     "entities. With --json and no ids, it prints each message from the server on a line.\n\n"
     "  orreryctl watch --input '{\"x\": 1}' --ticks 60\n"},
    {"query", "[QUERY]", "list the entities that match", run_query, 0, 1,
     FLAG(PLAYER) | JOIN_FLAGS | FLAG(LIMIT),
     "  orreryctl query 'Position, !Owner, ?Name' --limit 10\n"},
    {"send", "NAME [JSON | KEY=VALUE...]", "join as a player, send one command, and leave",
     run_send, 1, ANY, JOIN_FLAGS,
     "  orreryctl send steer x=40 y=-10\n"
     "  orreryctl send steer '{\"x\": 40, \"y\": -10}'\n"},
    {"edit", "JSON | -", "apply a batch of changes, all or nothing", run_edit, 1, 1, 0,
     "Takes a list of operations, or just one. With -, reads them from standard input.\n\n"
     "  orreryctl edit '[\"spawn\", \"$rock\", {\"Position\": {\"x\": 5, \"y\": 5}}]'\n"
     "  orreryctl edit - < changes.json\n"},
    {"pause", "", "stop ticking", run_control},
    {"resume", "", "tick again", run_control},
    {"step", "[N]", "run one tick, or N, and pause", run_control, 0, 1},
    {"seek", "TICK", "go to a tick of a replay", run_control, 1, 1},
    {"speed", "X", "play a replay this many times as fast", run_speed, 1, 1},
    {"reset", "", "start the world again from tick 0", run_reset, 0, 0, FLAG(SEED) | FLAG(SET),
     "  orreryctl reset --seed 7 --set entities=500\n"},
    {"set", "KEY=VALUE...", "change parameters of the running world", run_set, 1, ANY, FLAG(LOSSY),
     "The world keeps its state, and its clients stay connected.\n\n"
     "  orreryctl set gravity=4.5 friendly_fire=true\n"},
    {"save", "", "write a snapshot, to where the server was told to keep it", run_control},
    {"hash", "", "print the hash of the world's state", run_control},
    {"reload", "", "load the game's code anew, in every world", run_reload, 0, 0, FLAG(LOSSY),
     "Clients stay connected. If the code does not load, or a world would lose data, the old code\n"
     "runs on.\n"},
    {"worlds", "[create|close NAME]", "list the worlds, or create or close one", run_worlds, 0, 2,
     FLAG(SEED) | FLAG(SET), "  orreryctl worlds create arena --seed 7 --set entities=500\n"},
    {"load", "", "play many bots, and measure what they get", run_load, 0, 0,
     FLAG(ARGS) | FLAG(CLIENTS) | FLAG(SECONDS) | FLAG(COMMANDS) | FLAG(COMMAND) | FLAG(WORLDS) |
         FLAG(MATCH) | FLAG(UNTIL_FINISHED) | FLAG(ENCODING) | FLAG(CHECK) | FLAG(TOKENS),
     "Measures for 10 seconds, or --seconds, once all bots have joined. Fails if a bot is lost or\n"
     "a checked replica is wrong. Several worlds are created for the run and closed after it;\n"
     "without the admin token, that needs a server started with --create-on-join.\n"
     "If the game has an input stream, each bot sends an input a tick.\n\n"
     "  orreryctl load --clients 200 --match size=8 --until-finished\n"},
};

static void print_help(void) {
    printf("usage: orreryctl COMMAND [ARGUMENT...] [FLAG...]\n\n"
           "Looks at a running Orrery server, and drives it.\n\nCommands:\n");
    for (size_t i = 0; i < ORR_COUNT_OF(commands); i++) {
        int width = printf("  %s %s", commands[i].name, commands[i].arguments);
        printf("%*s%s\n", 36 - width, "", commands[i].summary);
    }
    printf("\nFlags:\n");
    print_flags(COMMON_FLAGS);
    printf("\nThe admin token is taken from the file that ORRERY_ADMIN_TOKEN_FILE names, from\n"
           "ORRERY_ADMIN_TOKEN, or from where a server on this machine left it.\n"
           "Exit codes: 0 fine, 1 failed, 2 wrong usage. See also: orreryctl COMMAND --help\n");
}

static void print_command_help(const command_desc *command) {
    printf("usage: orreryctl %s %s%s[FLAG...]\n\n%c%s.\n\n", command->name, command->arguments,
           command->arguments[0] ? " " : "", toupper(command->summary[0]), command->summary + 1);
    if (command->details) {
        printf("%s\n", command->details);
    }
    printf("Flags:\n");
    print_flags((command->flags | COMMON_FLAGS) & ~(FLAG(HELP) | FLAG(VERSION)));
}

static const command_desc *find_command(const char *name, orr_error *error) {
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            return &commands[i];
        }
        orr_consider(&suggestion, commands[i].name);
    }
    (void)FAIL_USAGE(error, "unknown command \"%.80s\"%s", name, suggestion.hint);
    return NULL;
}

static bool run(const command_line *line, orr_error *error) {
    if (line->flags[FLAG_VERSION].given) {
        printf("orreryctl %s\n", ORRERY_VERSION);
        return true;
    }
    const char *name = line->command;
    bool wants_help = line->flags[FLAG_HELP].given;
    if (name && strcmp(name, "help") == 0) {
        name = line->words.count ? line->words.items[0] : NULL;
        wants_help = true;
    }
    if (!name && wants_help) {
        print_help();
        return true;
    }
    if (!name) {
        return FAIL_USAGE(error, "name a command, such as status");
    }
    const command_desc *command = find_command(name, error);
    if (!command) {
        return false;
    }
    if (wants_help) {
        print_command_help(command);
        return true;
    }
    if (line->words.count < command->least_words || line->words.count > command->most_words) {
        return FAIL_USAGE(error, "%s takes %s", name,
                          command->most_words ? command->arguments : "no arguments");
    }
    return check_flags(line, command->flags, error) && command->run(line, error);
}

static int report(const orr_error *error) {
    if (error->code == ORR_MISUSE) {
        fprintf(stderr, "orreryctl: %s\nSee `orreryctl --help`.\n", error->message);
        return 2;
    }
    fprintf(stderr, "orreryctl: %s (%s)\n", error->message, orr_status_name(error->code));
    return 1;
}

int main(int count, char **arguments) {
    command_line line = {0};
    orr_error error;
    bool is_fine = parse_command_line(count, arguments, &line, &error) && run(&line, &error);
    free_command_line(&line);
    if ((fflush(stdout) != 0 || ferror(stdout)) && is_fine) {
        is_fine = ORR_FAIL(&error, ORR_IO_FAILED, "cannot write the output: %s", strerror(errno));
    }
    if (is_fine) {
        return 0;
    }
    release_interrupts();
    return report(&error);
}
