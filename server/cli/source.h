// Where a command's world comes from: a game, or a file.
#pragma once

#include "commands.h"

#include <daemon/log.h>
#include <history/live.h>
#include <history/resimulate.h>

typedef struct {
    const char *path;
    orr_file_bytes bytes;
    orr_archive archive;
} saved_file;

// Warns of a recording that is cut short. Errors start with the path.
bool open_saved_file(saved_file *file, const char *path, orr_error *error);
void close_saved_file(saved_file *file);

// With the game called `name`; or, without that, the one that the file names.
orr_sim *resimulate_file(const saved_file *file, const char *name, orr_resimulation *job,
                         orr_error *error);

typedef struct {
    orr_live *live;
    orr_sim_desc desc; // from the flags, with the game that `live` runs
    orr_mistakes mistakes;
} live_world;

// As `serve` and `run` are told: new, or `--from` a file. Checks that `--save` can be written.
exit_code open_live_world(const settings *values, live_world *world, orr_error *error);
