// A world that uses a little of everything, for the tests that break things.
#pragma once

#include <orrery/ecs.h>

// Each stops at the first call that fails, and is then false.
bool declare_everything(orr_world *world);
bool queue_arrivals(orr_world *world);
bool queue_departures(orr_world *world);

// All three, with ticks between.
bool live_a_little(orr_world *world);
