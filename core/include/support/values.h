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
