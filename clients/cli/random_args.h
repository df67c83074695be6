// Arguments for a command or an input that we know only by its schema.
#pragma once

#include <orrery/type.h>
#include <protocol/buffer.h>

#include <msgpack.h>

// Numbers from anywhere within the declaration's limits. Without any: floats from -1 to 1 and
// integers from 0 to 9. Entities are 0, and lists and texts are short.
void pack_random_args(orr_buffer *out, const orr_type *type, const msgpack_object *declaration,
                      unsigned *seed);
