// The command line: one table of flags, from which parsing and --help both follow.
#pragma once

#include <support/errors.h>
#include <support/memory.h>

// An error with the code ORR_MISUSE is a wrong command line, and makes the exit code 2.
#define FAIL_USAGE(error, ...) ORR_FAIL(error, ORR_MISUSE, __VA_ARGS__)

typedef enum {
    FLAG_PLAYER,
    FLAG_GUEST,
    FLAG_ARGS,
    FLAG_INPUT,
    FLAG_LIMIT,
    FLAG_TICKS,
    FLAG_SEED,
    FLAG_SET,
    FLAG_CLIENTS,
    FLAG_SECONDS,
    FLAG_COMMANDS,
    FLAG_COMMAND,
    FLAG_WORLDS,
    FLAG_MATCH,
    FLAG_UNTIL_FINISHED,
    FLAG_ENCODING,
    FLAG_CHECK,
    FLAG_TOKENS,
    FLAG_LOSSY,
    // Every command takes those from here on.
    FLAG_URL,
    FLAG_WORLD,
    FLAG_TOKEN,
    FLAG_CA_FILE,
    FLAG_TIMEOUT,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_COUNT,
} flag_id;

typedef uint32_t flag_set;
#define FLAG(name) ((flag_set)1 << FLAG_##name)
#define COMMON_FLAGS (FLAG(COUNT) - FLAG(URL))

typedef struct {
    bool given;
    const char *text; // as given, or its default, or NULL
    uint64_t whole;
    double real;
} flag_value;

typedef ORR_ARRAY_OF(const char *) word_list;

typedef struct {
    flag_value flags[FLAG_COUNT];
    const char *command;
    word_list words;    // after the command
    word_list settings; // each --set or --match
} command_line;

bool parse_command_line(int count, char **arguments, command_line *line, orr_error *error);
void free_command_line(command_line *line);

// Fails on a flag that is neither common nor in `allowed`.
bool check_flags(const command_line *line, flag_set allowed, orr_error *error);

void print_flags(flag_set flags);

// `what` names the number in an error.
bool parse_whole(const char *what, const char *text, uint64_t least, uint64_t most, uint64_t *value,
                 orr_error *error);
