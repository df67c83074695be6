// Which system or signal is at work, and who is told when it is done.
#pragma once

#include <support/engine.h>

typedef struct {
    orr_step running;
    void (*watch)(orr_world *world, orr_step step, void *context);
    void *context;
} orr__steps;

// Returns the step that this one interrupts, which is for orr__end_step.
orr_step orr__begin_step(orr_world *world, orr_step_kind kind, const char *name);

// After the step's sync.
void orr__end_step(orr_world *world, orr_step outer);
