// Ctrl-C as a request to finish in good order: to leave the world, and to report.
#pragma once

#include <stdbool.h>

// Between the two, SIGINT, SIGTERM and SIGPIPE wait for was_interrupted.
void hold_interrupts(void);
void release_interrupts(void);

// True once for each signal.
bool was_interrupted(void);

// The same, but the signal goes on waiting, and will end the program when it is released.
bool is_interrupted(void);
