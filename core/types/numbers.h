// Arithmetic on numbers whose type is known only at run time.
#pragma once

#include <orrery/type.h>

// `*folded` becomes the sum, the least or the greatest. A sum of integers stops at the type's
// limits.
void orr__merge_number(orr_scalar scalar, orr_merge merge, void *folded, const void *next);

// Of numbers and bools. False unless the other type holds exactly this value: `*to` is then the
// nearest that it has, or is left alone if the value is out of its range.
bool orr__convert_number(orr_scalar to_scalar, void *to, orr_scalar from_scalar, const void *from);

void orr__print_number(char *text, size_t size, orr_scalar scalar, const void *number);
