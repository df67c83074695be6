// What the rest of the core needs to know of types and fields.
#pragma once

#include <support/named.h>
#include <support/numbers.h>
#include <support/values.h>

enum {
    // The name of one of the engine's own types may hold the name of a game's.
    ORR__MAX_TYPE_NAME_BYTES = 2 * ORR_MAX_NAME_BYTES,
    ORR__MAX_SPELLING_BYTES = 1024,
    ORR__MAX_PARTS = 1 << 16, // of one form, so that comparing two forms takes a bounded time
    ORR__KEY_KINDS =
        ORR_KIND_STRING | ORR_KIND_SIGNED | ORR_KIND_UNSIGNED | ORR_KIND_ENUM | ORR_KIND_ENTITY,
};

// What the name of any type is made of, the engine's own included.
static inline bool orr__is_word_character(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_' || character == '.';
}

bool orr__check_name(const char *name, orr_error *error);

// It passes the engine's own names too.
bool orr__check_type_name(const char *name, orr_error *error);

// Returns the scalar or `any` of this name, or NULL.
const orr_form *orr__built_in_form(orr_string name);

// Works as orr_create_type_in does, and checks a `size` that is not 0 before it reads the defaults.
// A type with a size and no fields is opaque.
orr_type *orr__create_sized_type(const orr_type_set *set, const orr_allocator *allocator,
                                 const orr_struct_desc *desc, orr_error *error);

// Lets go of all but the first `count` forms.
void orr__forget_types_from(orr_type_set *set, size_t count);

// Works as orr_same_form does, whatever the padding.
bool orr__same_shape(const orr_form *a, const orr_form *b);

// Finds the member that takes over a saved name, by the rule in heirs.h. `saved` is the enum that
// had the name, or NULL.
bool orr__heir_of_member(const orr_form *form, orr_string name, const orr_form *saved,
                         uint32_t *index);

bool orr__check_any(orr_bytes bytes, orr_error *error);

// Shortened for a message: 300, "abc", or [1, 2, 3, 4, ...].
orr_path_text orr__excerpt(const orr_form *form, const void *value);

static inline bool orr__is_opaque(const orr_type *type) {
    return type->field_count == 0 && type->size > 0;
}

static inline bool orr__in_mask(orr_field_mask fields, uint32_t field) {
    return (fields >> field & 1) != 0;
}

// `*folded` becomes the sum, the least or the greatest. A sum of integers stops at the type's
// limits.
void orr__merge_number(orr_scalar scalar, orr_merge merge, void *folded, const void *next);

// Converts a number or a bool. False unless the other type holds exactly this value: `*to` is then
// the nearest that it has, or is left alone if the value is out of its range.
bool orr__convert_number(const orr_form *to_form, void *to, const orr_form *from_form,
                         const void *from);
