// The log: one line each on stderr, from any thread.
#pragma once

#include <support/errors.h>

#include <stdint.h>

// `level` is "info", "warning" or "error". No argument can end the line or forge another.
ORR_PRINTF(2, 3) void orr_log_line(const char *level, const char *format, ...);

// Counts a game's mistakes, and logs the 1st, 2nd, 4th, 8th... so that they cannot flood the log.
typedef struct {
    const char *world;
    uint64_t count;
} orr_mistakes;

// Fits `orr_world_desc.on_error`, with an orr_mistakes as its context.
void orr_log_mistake(const orr_error *error, void *mistakes);
