#include "types/type.h"

#include <support/errors.h>
#include <support/memory.h>
#include <support/text.h>

#include <string.h>

enum {
    MAX_SPELLING_BYTES = 16 // "string[4096]" and its NUL
};

typedef struct {
    char name[ORR_MAX_NAME_BYTES + 1];
    char was[ORR_MAX_NAME_BYTES + 1];
    char spelling[MAX_SPELLING_BYTES];
} field_text;

// One block: this, then a field_text for each field.
typedef struct {
    orr_type type;
    char name[ORR__MAX_TYPE_NAME_BYTES + 1];
    orr_field fields[];
} type_block;

static const struct {
    const char *name;
    uint32_t size;
    uint32_t alignment;
} scalars[] = {
#define SCALAR(name, type)                                                                         \
    { name, sizeof(type), _Alignof(type) }
    [ORR_BOOL] = SCALAR("bool", bool),           [ORR_I8] = SCALAR("i8", int8_t),
    [ORR_I16] = SCALAR("i16", int16_t),          [ORR_I32] = SCALAR("i32", int32_t),
    [ORR_I64] = SCALAR("i64", int64_t),          [ORR_U8] = SCALAR("u8", uint8_t),
    [ORR_U16] = SCALAR("u16", uint16_t),         [ORR_U32] = SCALAR("u32", uint32_t),
    [ORR_U64] = SCALAR("u64", uint64_t),         [ORR_F32] = SCALAR("f32", float),
    [ORR_F64] = SCALAR("f64", double),           [ORR_ENTITY] = SCALAR("entity", orr_entity),
    [ORR_STRING] = SCALAR("string", orr_string), [ORR_BYTES] = SCALAR("bytes", orr_bytes),
#undef SCALAR
};

uint32_t orr_scalar_size(orr_scalar scalar) {
    return scalars[scalar].size;
}

const char *orr_scalar_name(orr_scalar scalar) {
    return scalars[scalar].name;
}

const orr_field *orr_find_field(const orr_type *type, const char *name) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (strcmp(type->fields[i].name, name) == 0) {
            return &type->fields[i];
        }
    }
    return NULL;
}

static bool check_name(const char *name, orr_error *error) {
    if (name && orr_is_name(orr_text(name))) {
        return true;
    }
    return ORR_FAIL(
        error, ORR_BAD_ARGS,
        "\"%.*s\" is not a name: use 1 to %d letters, digits and _, with no digit first",
        ORR_QUOTED(orr_text(name)), ORR_MAX_NAME_BYTES);
}

static bool is_valid_internal_name(const char *name) {
    size_t size = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.");
    return strncmp(name, "orrery.", strlen("orrery.")) == 0 && name[size] == '\0' &&
           size > strlen("orrery.") && size <= ORR__MAX_TYPE_NAME_BYTES;
}

bool orr__check_type_name(const char *name, orr_error *error) {
    return (name && is_valid_internal_name(name)) || check_name(name, error);
}

static bool parse_scalar(orr_string name, orr_field *field, orr_error *error) {
    for (size_t i = 0; i < ORR_COUNT_OF(scalars); i++) {
        if (orr_string_is(name, scalars[i].name)) {
            field->scalar = (orr_scalar)i;
            return true;
        }
    }
    orr_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < ORR_COUNT_OF(scalars); i++) {
        orr_consider(&suggestion, scalars[i].name);
    }
    return ORR_FAIL(error, ORR_BAD_ARGS,
                    "unknown type \"%.*s\"%s: the types are bool, i8 to i64, u8 to u64, f32, f64, "
                    "entity, string and bytes",
                    ORR_QUOTED(name), suggestion.hint);
}

// What follows the scalar's name: nothing, "[]" or "[n]".
static bool parse_shape(const char *text, orr_field *field, orr_error *error) {
    field->count = 1;
    if (text[0] == '\0' || strcmp(text, "[]") == 0) {
        field->shape = text[0] ? ORR_LIST : ORR_SINGLE;
        return true;
    }
    size_t digits = strspn(text + 1, "0123456789");
    if (digits == 0 || digits > 5 || text[1] == '0' || strcmp(text + 1 + digits, "]") != 0) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "\"%.*s\" is neither [] for a list nor [n] for an array of 1 to %d",
                        ORR_QUOTED(orr_text(text)), ORR_MAX_TYPE_BYTES);
    }
    field->shape = ORR_ARRAY;
    field->count = 0;
    for (size_t i = 1; i <= digits; i++) {
        field->count = field->count * 10 + (uint32_t)(text[i] - '0');
    }
    return true;
}

static bool parse_field(const orr_field_desc *desc, orr_field *field, orr_error *error) {
    const char *spelling = desc->type ? desc->type : "";
    size_t scalar_size = strcspn(spelling, "[");
    if (!parse_scalar((orr_string){spelling, (uint32_t)scalar_size}, field, error) ||
        !parse_shape(spelling + scalar_size, field, error)) {
        return false;
    }
    if (desc->was && !check_name(desc->was, error)) {
        return ORR_FAIL_IN(error, "was");
    }
    if ((unsigned)desc->merge > ORR_MERGE_MAX) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "unknown merge: use sum, min or max");
    }
    if (desc->merge && (!orr__is_number(field->scalar) || field->shape == ORR_LIST)) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "only numbers and arrays of them merge, not %s",
                        spelling);
    }
    field->merge = desc->merge;
    field->size = field->shape == ORR_LIST ? (uint32_t)sizeof(orr_list)
                                           : scalars[field->scalar].size * field->count;
    return true;
}

static uint32_t round_up(uint32_t size, uint32_t alignment) {
    return (size + alignment - 1) / alignment * alignment;
}

static bool lay_out(type_block *block, const orr_field_desc *descs, orr_error *error) {
    orr_type *type = &block->type;
    field_text *texts = (field_text *)&block->fields[type->field_count];
    uint32_t widest = 1;
    for (uint32_t i = 0; i < type->field_count; i++) {
        orr_field *field = &block->fields[i];
        if (!check_name(descs[i].name, error)) {
            return false;
        }
        if (orr_find_field(&(orr_type){.fields = block->fields, .field_count = i}, descs[i].name)) {
            return ORR_FAIL(error, ORR_BAD_ARGS, "two fields are named \"%s\"", descs[i].name);
        }
        if (!parse_field(&descs[i], field, error)) {
            return ORR_FAIL_IN(error, "field \"%s\"", descs[i].name);
        }
        field->name = memcpy(texts[i].name, descs[i].name, strlen(descs[i].name) + 1);
        field->type = memcpy(texts[i].spelling, descs[i].type, strlen(descs[i].type) + 1);
        if (descs[i].was) {
            field->was = memcpy(texts[i].was, descs[i].was, strlen(descs[i].was) + 1);
        }

        uint32_t alignment = field->shape == ORR_LIST ? (uint32_t) _Alignof(orr_list)
                                                      : scalars[field->scalar].alignment;
        widest = ORR_MAX(widest, alignment);
        field->offset = round_up(type->size, alignment);
        type->size = field->offset + field->size;
        type->owns_memory |= orr__owns_memory(field);
    }
    type->size = round_up(type->size, widest);
    return true;
}

static size_t block_size(uint32_t field_count) {
    return sizeof(type_block) + field_count * (sizeof(orr_field) + sizeof(field_text));
}

static bool set_defaults(const orr_allocator *allocator, orr_type *type, const void *defaults,
                         orr_error *error) {
    if (type->size > ORR_MAX_TYPE_BYTES) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "a value takes more than %d bytes: use a list",
                        ORR_MAX_TYPE_BYTES);
    }
    if (defaults && !orr_check_value(type, defaults, ORR_ALL_FIELDS, error)) {
        return ORR_FAIL_IN(error, "defaults");
    }
    void *copy = orr_allocate(allocator, ORR_MAX(type->size, 1));
    type->defaults = copy;
    if (!copy || (defaults && !orr_copy_value(allocator, type, copy, defaults, ORR_ALL_FIELDS))) {
        return ORR_FAIL_MEMORY(error);
    }
    return true;
}

static orr_type *create(const orr_allocator *allocator, const char *name,
                        const orr_field_desc *fields, uint32_t opaque_size, const void *defaults,
                        orr_error *error) {
    if (!orr__check_type_name(name, error)) {
        return NULL;
    }
    uint32_t field_count = 0;
    while (fields && fields[field_count].name) {
        if (++field_count > ORR_MAX_FIELDS) {
            orr_set_error(error, ORR_BAD_ARGS, "\"%s\" has more than %d fields", name,
                          ORR_MAX_FIELDS);
            return NULL;
        }
    }
    type_block *block = orr_allocate(allocator, block_size(field_count));
    if (!block) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    block->type = (orr_type){
        .name = memcpy(block->name, name, strlen(name) + 1),
        .fields = block->fields,
        .field_count = field_count,
        .size = opaque_size,
    };
    if (!lay_out(block, fields, error) || !set_defaults(allocator, &block->type, defaults, error)) {
        orr_prefix_error(error, "\"%s\"", name);
        orr_destroy_type(allocator, &block->type);
        return NULL;
    }
    return &block->type;
}

orr_type *orr_create_type(const orr_allocator *allocator, const char *name,
                          const orr_field_desc *fields, const void *defaults, orr_error *error) {
    return create(allocator, name, fields, 0, defaults, error);
}

orr_type *orr__create_opaque_type(const orr_allocator *allocator, const char *name, size_t size,
                                  const void *defaults, orr_error *error) {
    return create(allocator, name, NULL, (uint32_t)ORR_MIN(size, ORR_MAX_TYPE_BYTES + 1), defaults,
                  error);
}

void orr_destroy_type(const orr_allocator *allocator, orr_type *type) {
    if (!type) {
        return;
    }
    if (type->defaults) {
        orr_free_value(allocator, type, (void *)type->defaults, ORR_ALL_FIELDS);
        orr_release(allocator, (void *)type->defaults, ORR_MAX(type->size, 1));
    }
    orr_release(allocator, type, block_size(type->field_count));
}

bool orr_same_type(const orr_type *a, const orr_type *b) {
    if (strcmp(a->name, b->name) != 0 || a->field_count != b->field_count || a->size != b->size) {
        return false;
    }
    for (uint32_t i = 0; i < a->field_count; i++) {
        const orr_field *left = &a->fields[i];
        const orr_field *right = &b->fields[i];
        if (strcmp(left->name, right->name) != 0 || strcmp(left->type, right->type) != 0 ||
            left->merge != right->merge) {
            return false;
        }
    }
    return orr_same_value(a, a->defaults, b->defaults);
}
