// Where a command's world comes from: a game, or a file.
#pragma once

#include "commands.h"

#include <daemon/log.h>
#include <daemon/recovery.h>
#include <history/live.h>
#include <history/resimulate.h>

typedef struct {
    const char *path;
    orr_file_bytes bytes;
    orr_archive archive;
} saved_file;

// Warns of a recording that is cut short. Errors start with the path.
bool cli__open_saved_file(saved_file *file, const char *path, orr_error *error);
void cli__close_saved_file(saved_file *file);

// The game at `name`; or, without that, the built-in one that the file names, and NULL if there is
// none. A file never leads to code on disk.
bool cli__load_code_for(const saved_file *file, const char *name, const settings *values,
                        orr_code **code, orr_error *error);

// With `code`, which may be NULL. Errors start with the path.
orr_sim *cli__resimulate_file(const saved_file *file, const orr_code *code, orr_resimulation *job,
                              orr_error *error);

// That of the operand, or else the default.
orr_code *cli__load_chosen_code(const settings *values, orr_error *error);

typedef struct {
    orr_code *code;
    orr_live *live;
    orr_sim_desc desc; // from the flags
    orr_mistakes mistakes;
    orr_data data;
    orr_recovery recovery;
} live_world;

// As `serve` and `run` are told: from `--data`, or else `--from` a file, or else new. Checks that
// `--save` can be written. Close it whatever this returns.
exit_code cli__open_live_world(const settings *values, live_world *world, orr_error *error);

// Returns `code`, unless the data folder could not be brought up to date.
exit_code cli__close_live_world(live_world *world, exit_code code, orr_error *error);
