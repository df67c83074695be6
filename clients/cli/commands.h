// What orreryctl can do. Each prints its outcome, or fails with an error.
#pragma once

#include "options.h"

// admin.c
bool run_status(const command_line *line, orr_error *error);
bool run_control(const command_line *line, orr_error *error); // the one named like the command
bool run_edit(const command_line *line, orr_error *error);
bool run_reload(const command_line *line, orr_error *error);
bool run_reset(const command_line *line, orr_error *error);
bool run_set(const command_line *line, orr_error *error);
bool run_speed(const command_line *line, orr_error *error);
bool run_worlds(const command_line *line, orr_error *error);

// Each in the file of its name.
bool run_query(const command_line *line, orr_error *error);
bool run_send(const command_line *line, orr_error *error);
bool run_watch(const command_line *line, orr_error *error);
bool run_load(const command_line *line, orr_error *error);
