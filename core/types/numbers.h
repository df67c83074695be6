// Arithmetic on numbers whose type is known only at run time.
#pragma once

#include <orrery/type.h>

// `*folded` becomes the sum, the least or the greatest. A sum of integers stops at the type's
// limits.
void orr__merge_number(orr_scalar scalar, orr_merge merge, void *folded, const void *next);

// False if the other type cannot hold exactly this value.
bool orr__convert_number(orr_scalar to_scalar, void *to, orr_scalar from_scalar, const void *from);
