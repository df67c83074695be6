// Made-up arguments for a command, for bots that know nothing of the game.
#pragma once

#include <orrery/type.h>
#include <protocol/buffer.h>

// Floats are within -1 to 1 and integers within 0 to 9; an entity is 0, and a list has one item.
void pack_random_args(orr_buffer *out, const orr_type *command, unsigned *seed);
