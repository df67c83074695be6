// The type model. A form describes a value: a scalar, an array, list, map or optional of any form,
// or a struct of fields. Every orr_type and orr_field has one, and code that handles values asks
// it, and not a field's `scalar` and `shape`, which can only describe what does not nest.
#pragma once

#include <orrery/type.h>
#include <support/errors.h>

// Each kind is one bit, so that a set of kinds is a mask.
typedef enum {
    ORR_KIND_BOOL = 1 << 0,
    ORR_KIND_SIGNED = 1 << 1,
    ORR_KIND_UNSIGNED = 1 << 2,
    ORR_KIND_FLOAT = 1 << 3,
    ORR_KIND_ENTITY = 1 << 4,
    ORR_KIND_STRING = 1 << 5,
    ORR_KIND_BYTES = 1 << 6,
    ORR_KIND_ARRAY = 1 << 7,
    ORR_KIND_LIST = 1 << 8,
    ORR_KIND_STRUCT = 1 << 9,
    ORR_KIND_ENUM = 1 << 10,
    ORR_KIND_ANY = 1 << 11,
    ORR_KIND_OPTIONAL = 1 << 12,
    ORR_KIND_MAP = 1 << 13,
} orr_kind;

enum {
    ORR_NUMBER_KINDS = ORR_KIND_SIGNED | ORR_KIND_UNSIGNED | ORR_KIND_FLOAT,
    ORR_NUMERIC_KINDS = ORR_NUMBER_KINDS | ORR_KIND_BOOL | ORR_KIND_ENTITY, // stored as a number
    ORR_TEXT_KINDS = ORR_KIND_STRING | ORR_KIND_BYTES | ORR_KIND_ANY, // laid out as orr_string
    ORR_SCALAR_KINDS = ORR_NUMERIC_KINDS | ORR_TEXT_KINDS | ORR_KIND_ENUM,
    ORR_LIST_KINDS = ORR_KIND_LIST | ORR_KIND_MAP,        // laid out as orr_list
    ORR_OWNING_KINDS = ORR_TEXT_KINDS | ORR_LIST_KINDS,   // point to memory of their own
    ORR_CHECKED_KINDS = ORR_OWNING_KINDS | ORR_KIND_ENUM, // can hold what orr_check_value refuses
};

typedef struct orr_form {
    orr_kind kind;
    unsigned holds; // its own kind, and every kind inside it at any depth
    uint32_t size;
    uint32_t alignment;
    bool dense; // it has no padding and owns no memory, so its bytes are the whole value

    // Of a scalar. An enum is stored as ORR_U32, and `any` as ORR_BYTES.
    orr_scalar scalar;
    const char *name;   // "u8"; also of an enum or a struct
    const char *c_name; // "uint8_t"
    int64_t min;        // the least value of an integer or a bool
    uint64_t max;       // the greatest value of an integer or a bool

    const struct orr_form
        *item;            // of an array, a list or an optional; a map's is its entry, a struct
    uint32_t count;       // of an array's items, or of an enum's members
    const orr_type *type; // of a struct: its name, fields and defaults
    const orr_member_desc *members; // of an enum
    const orr_arg_limit *limits;    // of a struct that has any; ends with a NULL name
    uint32_t depth;      // 0 for a scalar, and 1 more than its deepest part for any other
    uint32_t part_count; // of the forms inside it, with each use of a struct counted anew
} orr_form;

extern const orr_form orr_scalar_forms[]; // by orr_scalar
extern const orr_form orr_any_form;

static inline uint32_t orr_scalar_size(orr_scalar scalar) {
    return orr_scalar_forms[scalar].size;
}

static inline const char *orr_scalar_name(orr_scalar scalar) {
    return orr_scalar_forms[scalar].name;
}

// Whether a field is more than a number, bool, entity, string or bytes, or an array or a list of
// those. The first release had no such field.
static inline bool orr_is_nested(const orr_form *form) {
    return form->depth > 1 ||
           form->holds & (ORR_KIND_STRUCT | ORR_KIND_ENUM | ORR_KIND_ANY | ORR_KIND_OPTIONAL);
}

// `type` may be NULL.
static inline bool orr_has_nested_field(const orr_type *type) {
    bool found = false;
    for (uint32_t i = 0; type && i < type->field_count; i++) {
        found |= orr_is_nested(type->fields[i].form);
    }
    return found;
}

// Whether a value of one is a value of the other as it lies in memory, with the same names inside.
bool orr_same_form(const orr_form *a, const orr_form *b);

// A column can be given any number, so every format takes one that is out of range as the first
// member.
static inline uint32_t orr_member_index(const orr_form *form, const void *value) {
    return *(const uint32_t *)value < form->count ? *(const uint32_t *)value : 0;
}

static inline const char *orr_member_name(const orr_form *form, const void *value) {
    return form->members[orr_member_index(form, value)].name;
}

// False if the enum has no such member. The error, which may be NULL, then suggests one.
bool orr_find_member(const orr_form *form, orr_string name, uint32_t *index, orr_error *error);

// An optional's value is at its start, and this flag follows.
static inline bool *orr_has_value(const orr_form *optional, const void *value) {
    ORR_ASSERT(optional->item);
    return (bool *)((const char *)value + optional->item->size);
}

// The two fields of a map's entry. The key is at offset 0.
static inline const orr_field *orr_key_field(const orr_form *map) {
    ORR_ASSERT(map->item);
    return &map->item->type->fields[0];
}

static inline const orr_field *orr_value_field(const orr_form *map) {
    return orr_key_field(map) + 1;
}

// Returns a number below, at or above 0, as strcmp does.
int orr_compare_keys(orr_scalar key_type, const void *a, const void *b);

// Sets `index` to where the key is, or else to where it would go, and returns whether it is there.
bool orr_search_map(const orr_form *map, orr_list entries, const void *key, uint32_t *index);

// Returns the index of the first entry whose key is not above the one before it, or 0 if all are.
uint32_t orr_first_disorder(const orr_form *map, orr_list entries);

// How many items a list, or entries a map, may have.
static inline uint32_t orr_max_items(const orr_form *form) {
    ORR_ASSERT(form->item);
    uint32_t fitting = ORR_MAX_LIST_BYTES / form->item->size;
    return fitting < ORR_MAX_ITEMS ? fitting : ORR_MAX_ITEMS;
}

// Makes a new item what it starts as: zero, but for a struct's defaults, which it borrows.
void orr_reset(const orr_form *form, void *value);

// A map's items are its entries, an optional has one or none, and a scalar or a struct is its own.
static inline const orr_form *orr_item_form(const orr_form *form) {
    return form->item ? form->item : form;
}

static inline orr_list orr_items(const orr_form *form, const void *value) {
    if (form->kind & ORR_LIST_KINDS) {
        return *(const orr_list *)value;
    }
    if (form->kind == ORR_KIND_OPTIONAL) {
        return (orr_list){value, *orr_has_value(form, value)};
    }
    return (orr_list){value, form->item ? form->count : 1};
}

static inline char *orr_item_at(const orr_form *form, orr_list items, uint32_t index) {
    return (char *)items.items + (size_t)index * orr_item_form(form)->size;
}

// `value` is the whole struct.
static inline orr_list orr_field_items(const orr_field *field, const void *value) {
    return orr_items(field->form, (const char *)value + field->offset);
}

// 1 for a numeric scalar, the length of an array of them, and 0 for any other form.
static inline uint32_t orr_numeric_count(const orr_form *form) {
    if (form->kind == ORR_KIND_ARRAY) {
        return form->item->kind & ORR_NUMERIC_KINDS ? form->count : 0;
    }
    return form->kind & ORR_NUMERIC_KINDS ? 1 : 0;
}

// Scalars that lie side by side in a struct's own bytes: one alone, or an array's.
typedef struct {
    const orr_form *form;   // of each scalar
    const orr_field *field; // the outermost that holds them
    uint32_t offset;        // in the whole struct
    uint32_t count;
} orr_scalar_run;

// Finds the runs of these kinds at any depth, in order of offset. It enters no list, map or
// optional.
//
//     for (orr_scalar_run run = {0}; orr_next_run(type, ORR_KIND_FLOAT, &run);)
bool orr_next_run(const orr_type *type, unsigned kinds, orr_scalar_run *run);
