#pragma once

#include <protocol/fields.h>

// The number that a code stands for.
void orr_pack_code(orr_buffer *out, orr_scalar scalar, uint64_t code, double step);
