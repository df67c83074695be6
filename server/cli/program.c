// The command line: which command, its help, and the exit code.
#include "commands.h"

#include <orrery/module.h>
#include <orrery/server.h>
#include <support/errors.h>
#include <support/text.h>

#include <errno.h>
#include <signal.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *operand;
    command_bit bit;
    exit_code (*run)(const settings *values, orr_error *error);
    const char *help;
} command;

static const command commands[] = {
    {"new", "DIR", NEW, cli__new_command, "start a game of your own"},
    {"serve", "[GAME]", SERVE, cli__serve_command, "tick a world and serve it"},
    {"run", "[GAME] --ticks N", RUN, cli__run_command,
     "run ticks with no network, and print the hash"},
    {"test", "GAME [FILE...]", TEST, cli__test_command, "run the tests of a Lua game"},
    {"schema", "[GAME]", SCHEMA, cli__schema_command, "print a game's declarations"},
    {"replay", "FILE", REPLAY, cli__replay_command, "play a file to ordinary clients, read-only"},
    {"dump", "FILE", DUMP, cli__dump_command, "print a file's state as JSON Lines"},
    {"info", "FILE", INFO, cli__info_command, "describe a file"},
    {"verify", "FILE", VERIFY, cli__verify_command,
     "re-simulate a file against its recorded hashes"},
    {"diff", "FILE [FILE]", DIFF, cli__diff_command, "compare two files, or two ticks of one"},
    {"why", "FILE", WHY, cli__why_command, "list what changed an --entity's --component"},
    {"import", "FILE --save FILE", IMPORT, cli__import_command,
     "make a snapshot from a dump, or a scene in JSON"},
    {"export", "DIR --save FILE", EXPORT, cli__export_command,
     "make a recording from a data folder, or from a cluster's nats:// URL"},
    {"token", "[--sub NAME]", TOKEN, cli__token_command, "sign a player's token"},
    {"repair", "PATH", REPAIR, cli__repair_command, "salvage what is damaged into a new copy"},
};

static void print_usage(FILE *out) {
    fputs("Orrery, a networked ECS simulation server.\n\nusage: orrery COMMAND [FLAGS]\n\n", out);
    for (size_t i = 0; i < ORR_COUNT_OF(commands); i++) {
        fprintf(out, "  %-6s %-18s %s\n", commands[i].name, commands[i].operand, commands[i].help);
    }
    fputs("\nGAME is swarm, blank, a .lua file, a folder with game.lua, or a .so.\n", out);
    fputs("A FILE to read is a snapshot, a recording or a data folder.\n", out);
    fputs("`orrery COMMAND --help` lists its flags, and `orrery --version` gives the version.\n",
          out);
}

static void print_help(const command *chosen) {
    printf("usage: orrery %s %s [FLAGS]\n\n%s\n\n", chosen->name, chosen->operand, chosen->help);
    cli__print_flags(stdout, chosen->bit);
    if (chosen->bit & SERVERS) {
        puts("\nEach flag is also a variable, such as ORRERY_LISTEN, and a key of the --config "
             "file.");
    }
}

static exit_code run(const command *chosen, const settings *values, orr_error *error) {
    exit_code code = FINE;
    if (values->help) {
        print_help(chosen);
    } else if (!values->operand && chosen->operand[0] != '[') {
        orr_set_error(error, ORR_BAD_ARGS, "%s needs a %.*s", chosen->name,
                      (int)strcspn(chosen->operand, " "), chosen->operand);
        code = WRONG_USAGE;
    } else {
        code = chosen->run(values, error);
    }
    if (code == FINE && !(chosen->bit & SERVERS) && (fflush(stdout) != 0 || ferror(stdout))) {
        orr_set_error(error, ORR_IO_FAILED, "cannot write the output: %s", strerror(errno));
        code = FAILED;
    }
    return code;
}

// `chosen` is NULL if the command is unknown.
static void complain(const command *chosen, orr_log_format log, exit_code code,
                     const orr_error *error) {
    if (log == ORR_JSON_LOG) {
        orr_log_line(log, "error", "%s", error->message);
        return;
    }
    fprintf(stderr, "orrery: %s\n", error->message);
    if (code == WRONG_USAGE) {
        fprintf(stderr, "See `orrery %s%s--help`.\n", chosen ? chosen->name : "",
                chosen ? " " : "");
    }
}

static const command *find_command(const char *name, orr_error *error) {
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(commands); i++) {
        if (strcmp(commands[i].name, name) == 0) {
            return &commands[i];
        }
        orr_consider(&suggestion, commands[i].name);
    }
    orr_set_error(error, ORR_BAD_ARGS, "unknown command \"%.80s\"%s", name, suggestion.hint);
    return NULL;
}

int orr_main(const orr_game *game, int count, char **arguments) {
    signal(SIGXFSZ, SIG_IGN); // a file size limit is then a write's error, like a full disk
    if (count < 2) {
        print_usage(stderr);
        return WRONG_USAGE;
    }
    const char *name = arguments[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_usage(stdout);
        return FINE;
    }
    if (strcmp(name, "--version") == 0) {
        puts("orrery " ORR_VERSION);
        return FINE;
    }
    orr_error error;
    const command *chosen = find_command(name, &error);
    settings values = {0};
    bool read =
        chosen && cli__read_settings(chosen->bit, count - 1, arguments + 1, &values, &error);
    values.own_game = game;
    exit_code code = read ? run(chosen, &values, &error) : WRONG_USAGE;
    if (code != FINE) {
        complain(chosen, values.log, code, &error);
    }
    cli__free_settings(&values);
    return (int)code;
}
