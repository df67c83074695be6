// What stands behind a declared type: a component's, a struct or an enum.
#pragma once

#include "types/type.h"

#include <support/arena.h>

typedef struct {
    orr_form form; // first, so that a declared form leads here
    orr_type type; // unused by an enum
    const orr_field_desc *descs;
    const orr_member_desc **by_name; // an enum's members, sorted
    bool has_renames;                // one of those has a `was`
    bool owns_defaults;              // if not, what they point at belongs to a struct in `uses`
    orr_type_set uses;
    uint32_t reference_count;
    orr_allocator allocator;
    orr_arena parts; // all that it has allocated, but for its defaults' strings and lists
} orr__declared;

static inline orr__declared *orr__declared_of(const orr_form *form) {
    return (orr__declared *)form;
}

// It starts with one reference. NULL on failure, as for the next two.
orr__declared *orr__declare(const orr_allocator *allocator, const char *name, orr_error *error);

// Returns zeroed memory, or a copy of the text, that lives as long as `owner`.
void *orr__keep(orr__declared *owner, size_t size, orr_error *error);
const char *orr__keep_text(orr__declared *owner, orr_string text, orr_error *error);

// Frees it with its last reference.
void orr__release_declared(orr__declared *declared);

// Adds a reference to a declared form, unless the set has one.
bool orr__include_type(const orr_allocator *allocator, orr_type_set *set, const orr_form *form,
                       orr_error *error);

// Returns the form of a spelling such as "Stack?[8]", made of what `owner` keeps. NULL on failure.
const orr_form *orr__parse_form(orr__declared *owner, const orr_type_set *known,
                                const char *spelling, orr_error *error);

// The item's form must outlive the result.
orr_form orr__array_of(const orr_form *item, uint32_t count);
orr_form orr__list_of(const orr_form *item);
orr_form orr__optional_of(const orr_form *item);

// Lays out fields that have their forms as a C compiler would. Fills in their offsets and sizes,
// and what `type` says of them, and makes `form` the type's own. `descs` may be NULL.
void orr__lay_out(orr_type *type, orr_field *fields, const orr_field_desc *descs, orr_form *form);

// Gives each field of a zeroed struct what its form starts as.
void orr__reset_fields(const orr_type *type, void *value);

// Refuses a form that is too large to be a value.
bool orr__check_size(const orr_form *form, orr_error *error);
