// Making a type from the declaration of its fields.
#include "types/declared.h"

#include <support/errors.h>

#include <string.h>

const orr_field *orr_find_field(const orr_type *type, const char *name) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const char *own = type->fields[i].name;
        if (own == name || (own[0] == name[0] && strcmp(own, name) == 0)) {
            return &type->fields[i];
        }
    }
    return NULL;
}

bool orr__check_name(const char *name, orr_error *error) {
    if (name && orr_is_name(orr_text(name))) {
        return true;
    }
    return ORR_FAIL(
        error, ORR_BAD_ARGS,
        "\"%.*s\" is not a name: use 1 to %d letters, digits and _, with no digit first",
        ORR_QUOTED(orr_text(name)), ORR_MAX_NAME_BYTES);
}

static bool is_valid_internal_name(const char *name) {
    size_t size = 0;
    while (orr__is_word_character(name[size])) {
        size++;
    }
    return strncmp(name, "orrery.", strlen("orrery.")) == 0 && name[size] == '\0' &&
           size > strlen("orrery.") && size <= ORR__MAX_TYPE_NAME_BYTES;
}

bool orr__check_type_name(const char *name, orr_error *error) {
    return (name && is_valid_internal_name(name)) || orr__check_name(name, error);
}

// A space may follow a map's comma, and the copy leaves it out. NULL on failure.
static const char *keep_spelling(orr__declared *owner, orr_string spelling, orr_error *error) {
    if (spelling.size > ORR__MAX_SPELLING_BYTES) {
        orr_set_error(error, ORR_BAD_ARGS, "a type is spelt in at most %d bytes",
                      ORR__MAX_SPELLING_BYTES);
        return NULL;
    }
    char *copy = orr__keep(owner, spelling.size + 1, error);
    for (uint32_t i = 0, size = 0; copy && i < spelling.size; i++) {
        if (spelling.text[i] != ' ' || size == 0 || copy[size - 1] != ',') {
            copy[size++] = spelling.text[i];
        }
    }
    return copy;
}

static bool check_field_options(const orr_field_desc *desc, const orr_form *form,
                                orr_error *error) {
    if (desc->was && !orr__check_name(desc->was, error)) {
        return ORR_FAIL_IN(error, "was");
    }
    if ((unsigned)desc->merge > ORR_MERGE_MAX) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "unknown merge: use sum, min or max");
    }
    if (desc->merge && !(orr_numeric_count(form) && form->holds & ORR_NUMBER_KINDS)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "only numbers and arrays of them merge, not %s",
                        desc->type);
    }
    return (desc->alignment <= ORR_MAX_ALIGNMENT && !(desc->alignment & (desc->alignment - 1))) ||
           ORR_FAIL(error, ORR_BAD_ARGS, "an alignment is a power of two up to %d, not %u",
                    ORR_MAX_ALIGNMENT, desc->alignment);
}

// `desc` starts as a copy of the caller's, and ends with strings that `owner` keeps.
static bool parse_field(orr__declared *owner, const orr_type_set *set, orr_field_desc *desc,
                        orr_field *field, orr_error *error) {
    desc->type = keep_spelling(owner, orr_text(desc->type), error);
    const orr_form *form = desc->type ? orr__parse_form(owner, set, desc->type, error) : NULL;
    if (!form || !check_field_options(desc, form, error)) {
        return false;
    }
    const char *was = desc->was;
    desc->name = orr__keep_text(owner, orr_text(desc->name), error);
    desc->was = was ? orr__keep_text(owner, orr_text(was), error) : NULL;
    *field =
        (orr_field){desc->name, desc->type, .merge = desc->merge, .was = desc->was, .form = form};
    return desc->name && (desc->was || !was);
}

static bool parse_fields(orr__declared *owner, const orr_type_set *set, const orr_field_desc *given,
                         orr_error *error) {
    uint32_t count = owner->type.field_count;
    orr_field *fields = orr__keep(owner, count * sizeof *fields, error);
    orr_field_desc *descs = fields ? orr__keep(owner, (count + 1) * sizeof *descs, error) : NULL;
    if (!descs) {
        return false;
    }
    for (uint32_t i = 0; given && i < count; i++) {
        descs[i] = given[i];
        if (!orr__check_name(given[i].name, error)) {
            return false;
        }
        if (orr_find_field(&(orr_type){.fields = fields, .field_count = i}, given[i].name)) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "two fields are named \"%s\"", given[i].name);
        }
        if (!parse_field(owner, set, &descs[i], &fields[i], error)) {
            return ORR_FAIL_IN(error, "field \"%s\"", given[i].name);
        }
    }
    owner->descs = count ? descs : NULL;
    orr__lay_out(&owner->type, fields, descs, &owner->form);
    return true;
}

// Compares the layout with what the declaration says of a C struct.
static bool check_layout(const orr__declared *owner, size_t size, orr_error *error) {
    const orr_type *type = &owner->type;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const orr_field_desc *desc = &owner->descs[i];
        const orr_field *field = &type->fields[i];
        if (desc->size && desc->size != field->size) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "field \"%s\": %s takes %u bytes, but the struct's member takes %zu",
                            field->name, field->type, field->size, desc->size);
        }
        if (desc->size && desc->offset != field->offset) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "field \"%s\" comes at offset %u, but the struct has it at %zu: "
                            "list every member in order, with any alignment or padding",
                            field->name, field->offset, desc->offset);
        }
    }
    return !size || size == type->size ||
           ORR_FAIL(error, ORR_BAD_ARGS, "its fields take %u bytes, but its struct takes %zu",
                    type->size, size);
}

// With none given, a type borrows the strings and lists of its structs' defaults. So a value that
// was read through a draft of the type outlasts that draft.
static bool set_defaults(orr__declared *owner, const void *defaults, orr_error *error) {
    orr_type *type = &owner->type;
    if (defaults && !orr_check_value(type, defaults, ORR_ALL_FIELDS, error)) {
        return ORR_FAIL_IN(error, "defaults");
    }
    void *copy = orr__keep(owner, type->size, error);
    if (copy && !defaults && type->form->depth > 1) {
        orr__reset_fields(type, copy);
    }
    type->defaults = copy;
    owner->owns_defaults = copy && defaults;
    return copy &&
           (!defaults || orr_copy_value(&owner->allocator, type, copy, defaults, ORR_ALL_FIELDS) ||
            ORR_FAIL_MEMORY(error));
}

orr_type *orr__create_sized_type(const orr_type_set *set, const orr_allocator *allocator,
                                 const orr_struct_desc *desc, orr_error *error) {
    if (!orr__check_type_name(desc->name, error)) {
        return NULL;
    }
    uint32_t field_count = 0;
    while (desc->fields && desc->fields[field_count].name) {
        if (++field_count > ORR_MAX_FIELDS) {
            orr_set_error(error, ORR_BAD_ARGS, "\"%s\" has more than %d fields", desc->name,
                          ORR_MAX_FIELDS);
            return NULL;
        }
    }
    orr__declared *owner = orr__declare(allocator, desc->name, error);
    if (!owner) {
        return NULL;
    }
    owner->type.field_count = field_count;
    bool parsed = parse_fields(owner, set, desc->fields, error);
    if (field_count == 0 && desc->size > 0) {
        owner->type.size = owner->form.size = (uint32_t)ORR_MIN(desc->size, ORR_MAX_TYPE_BYTES + 1);
        owner->form.dense = false; // only its callbacks know which of its bytes count
    }
    if (!parsed || !orr__check_size(&owner->form, error) ||
        !check_layout(owner, desc->size, error) || !set_defaults(owner, desc->defaults, error)) {
        orr_prefix_error(error, "\"%s\"", desc->name);
        orr__release_declared(owner);
        return NULL;
    }
    return &owner->type;
}

orr_type *orr_create_type_in(const orr_type_set *set, const orr_allocator *allocator,
                             const char *name, const orr_field_desc *fields, const void *defaults,
                             orr_error *error) {
    return orr__create_sized_type(set, allocator, &(orr_struct_desc){name, fields, 0, defaults},
                                  error);
}

orr_type *orr_create_type(const orr_allocator *allocator, const char *name,
                          const orr_field_desc *fields, const void *defaults, orr_error *error) {
    return orr_create_type_in(NULL, allocator, name, fields, defaults, error);
}

void orr_destroy_type(const orr_allocator *allocator, orr_type *type) {
    (void)allocator; // the type has its own copy
    if (type) {
        orr__release_declared(orr__declared_of(type->form));
    }
}

static bool same_declaration(const orr_type *a, const orr_type *b) {
    bool same = strcmp(a->name, b->name) == 0 && orr_same_form(a->form, b->form);
    for (uint32_t i = 0; same && i < a->field_count; i++) {
        same = a->fields[i].merge == b->fields[i].merge &&
               strcmp(a->fields[i].type, b->fields[i].type) == 0;
    }
    return same && orr_same_value(a, a->defaults, b->defaults);
}

bool orr_same_type(const orr_type *a, const orr_type *b) {
    const orr_type_set *left = orr_types_used_by(a);
    const orr_type_set *right = orr_types_used_by(b);
    bool same = same_declaration(a, b) && left->count == right->count;
    for (size_t i = 0; same && i < left->count; i++) {
        const orr_type *inner = left->items[i]->type;
        same = !inner || (right->items[i]->type && same_declaration(inner, right->items[i]->type));
    }
    return same;
}
