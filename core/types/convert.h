// Turning a field's value into one of another type.
#pragma once

#include <orrery/type.h>

// Numbers and bools convert among themselves, and strings and bytes do. Shapes always may.
bool orr__converts(orr_scalar to, orr_scalar from);

// Converts `from` into the `to_count` items at `to`, which start as their defaults; strings go on
// pointing where they did. False unless nothing was lost: an item that is near enough is then
// rounded, and any other left as it was. Zeros may be cut from the end of an array.
bool orr__convert_items(const orr_field *to_field, void *to, uint32_t to_count,
                        const orr_field *from_field, orr_list from);

// For a message: 300, "abc", or [1, 2, 3, ...].
void orr__print_items(char *text, size_t size, const orr_field *field, orr_list items);
