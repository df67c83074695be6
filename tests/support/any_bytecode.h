// Giving the translator bytes that need not be a function.
#pragma once

#include <sim/sim.h>

// The function's arguments are the world, an entity, three writable values of the component, its
// presence and another value. `seed` chooses what the function finds outside itself.
void translate_any_bytes(orr_sim *sim, orr_component component, orr_bytes dump, uint64_t seed);
