// How few bytes a swarm's ticks could take, if each residual were coded by itself.
#pragma once

#include <orrery/world.h>

// Runs `tick` so many times, and returns the entropy of the residuals in bytes a tick: of a
// position's second difference in steps of 0.01, and of the first difference of `hp`.
double measure_entropy(orr_world *world, void (*tick)(void *context), void *context, int count);
