// What every command of `orrery` has: its command line, its log and its game.
//
// A command that fails with ORR_BAD_ARGS was used wrongly, and exits with 2. Any other error makes
// it exit with 1.
#pragma once

#include <flags/command_line.h>
#include <loader/loader.h>
#include <log/log.h>

// Every command's options start with these.
typedef struct {
    orr_command_line *line;
    const orr_game *own_game; // That of a program which embeds the server, or NULL.
    bool is_server;

    const char *config;
    orr_log_format log;
    const char *game;
    orr_words inputs;
    bool interpret;
    const char *world;
    const char *save;
    bool json;
} orr_common_options;

// A command puts the rows that it uses in its table.
// clang-format off
#define ORR_CONFIG_FLAG {"config", "FILE", ORR_MEMBER(orr_common_options, config),                 \
                         "an INI file of these settings; flags and variables win over it"}
#define ORR_LOG_FLAG {"log-format", "text|json", ORR_MEMBER(orr_common_options, log),              \
                      "of the lines on stderr", "text"}
#define ORR_INPUT_FLAG {"input", "NAME=PATH", ORR_MEMBER(orr_common_options, inputs),              \
                        "a file or folder for the game to read as NAME; may be repeated"}
#define ORR_INTERPRET_FLAG {"interpret", NULL, ORR_MEMBER(orr_common_options, interpret),          \
                            "translate no Lua system: slower, with the same results"}
#define ORR_GAME_FLAG {"game", "GAME", ORR_MEMBER(orr_common_options, game),                       \
                       "the game, unless an operand names it or the file's is built in"},          \
                      ORR_INPUT_FLAG, ORR_INTERPRET_FLAG
#define ORR_WORLD_FLAG {"world", "NAME", ORR_MEMBER(orr_common_options, world),                    \
                        "which of a data folder's worlds to read (default: main)"}
#define ORR_TICK_FLAG(name, member, help) {name, "N", member, help, .max = 0x1p62,                 \
                                           .absent = ORR_LAST_TICK}
// clang-format on

// The options for a new world.
typedef struct {
    orr_sim_desc desc; // It has no game, and no `params` until they are split.
    orr_words params;
} orr_sim_options;

extern const orr_flag orr_sim_flags[]; // --rate, --seed and --set
extern const orr_flag orr_params_flag[];

// As many as there are words. They last as long as the line. NULL on failure.
const orr_param *orr_split_params(orr_command_line *line, orr_words words, orr_error *error);

// Completes `sim->desc` with its parameters.
bool orr_split_sim_params(orr_command_line *line, orr_sim_options *sim, orr_error *error);

// Keeps the error from counting as wrong usage, and is false.
static inline bool orr_not_usage(orr_error *error) {
    error->code = error->code == ORR_BAD_ARGS ? ORR_REJECTED : error->code;
    return false;
}

// The first operand, or else --game, or else NULL.
const char *orr_chosen_game(const orr_common_options *common);

// With no `name`, it loads the program's own game, or else swarm.
orr_code *orr_load_game(const orr_common_options *common, const char *name, orr_error *error);

// Call it once a world has been declared, since a misspelt --input would otherwise go unnoticed.
void orr_warn_of_unread_inputs(const orr_common_options *common, const orr_code *code);

// For the file at `path`, which holds a world of the game `wanted`. Loads the game at `name`; or,
// without that, the built-in one, leaving `code` NULL if there is none. A file never leads to code
// on disk.
bool orr_load_game_for(const orr_common_options *common, const char *path, const char *wanted,
                       const char *name, orr_code **code, orr_error *error);
