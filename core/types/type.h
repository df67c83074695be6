// What the rest of the core needs to know of types and fields.
#pragma once

#include <support/values.h>

enum {
    ORR__MAX_TYPE_NAME_BYTES =
        2 * ORR_MAX_NAME_BYTES // of the engine's own, which may hold a game's
};

bool orr__check_type_name(const char *name, orr_error *error);

// A type of `size` bytes and no fields.
orr_type *orr__create_opaque_type(const orr_allocator *allocator, const char *name, size_t size,
                                  const void *defaults, orr_error *error);

static inline bool orr__is_text(orr_scalar scalar) {
    return scalar == ORR_STRING || scalar == ORR_BYTES;
}

static inline bool orr__is_float(orr_scalar scalar) {
    return scalar == ORR_F32 || scalar == ORR_F64;
}

static inline bool orr__is_number(orr_scalar scalar) {
    return scalar >= ORR_I8 && scalar <= ORR_F64;
}

static inline bool orr__owns_memory(const orr_field *field) {
    return field->shape == ORR_LIST || orr__is_text(field->scalar);
}

static inline bool orr__in_mask(orr_field_mask fields, uint32_t field) {
    return (fields >> field & 1) != 0;
}
