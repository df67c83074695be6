// Types and their values outside any world: a command's arguments, a client's schema.
#pragma once

#include <orrery/allocator.h>
#include <orrery/error.h>
#include <orrery/type.h>

// Checks and copies everything. `fields` and `defaults` may be NULL. Names that start with
// "orrery." pass too.
orr_type *orr_create_type(const orr_allocator *allocator, const char *name,
                          const orr_field_desc *fields, const void *defaults, orr_error *error);
void orr_destroy_type(const orr_allocator *allocator, orr_type *type);

// The same name, fields, merges and defaults.
bool orr_same_type(const orr_type *a, const orr_type *b);

uint32_t orr_scalar_size(orr_scalar scalar);
const char *orr_scalar_name(orr_scalar scalar);

// A field's scalars, whatever its shape. `value` is the whole struct.
orr_list orr_field_items(const orr_field *field, const void *value);

// These three work on the chosen fields of a whole struct, and leave its other bytes alone.

// Refuses invalid UTF-8, and strings and lists that are too long or have no items to point at.
bool orr_check_value(const orr_type *type, const void *value, orr_field_mask fields,
                     orr_error *error);

// Overwrites without freeing. False when out of memory: the copy then owns nothing.
bool orr_copy_value(const orr_allocator *allocator, const orr_type *type, void *copy,
                    const void *value, orr_field_mask fields);

// Frees the strings and lists that orr_copy_value made, and leaves them empty.
void orr_free_value(const orr_allocator *allocator, const orr_type *type, void *value,
                    orr_field_mask fields);

// Bit for bit in every field, whatever the padding holds.
bool orr_same_value(const orr_type *type, const void *a, const void *b);
