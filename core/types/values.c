// Checking, copying and freeing values. `bytes` are handled as strings are, but need not be UTF-8.
#include "types/type.h"

#include <support/errors.h>
#include <support/memory.h>
#include <support/text.h>

#include <string.h>

_Static_assert(sizeof(orr_string) == sizeof(orr_bytes), "strings and bytes share a layout");

orr_list orr_field_items(const orr_field *field, const void *value) {
    const char *place = (const char *)value + field->offset;
    orr_list items = {place, field->count};
    if (field->shape == ORR_LIST) {
        memcpy(&items, place, sizeof items);
    }
    return items;
}

static orr_string text_at(orr_list items, uint32_t index) {
    orr_string text;
    memcpy(&text, (const char *)items.items + index * sizeof text, sizeof text);
    return text;
}

static bool check_text(orr_scalar scalar, orr_string text, orr_error *error) {
    if (text.size > ORR_MAX_TEXT_BYTES) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "%u bytes are more than the limit of %d", text.size,
                        ORR_MAX_TEXT_BYTES);
    }
    if (text.size > 0 && !text.text) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%u bytes at a NULL pointer", text.size);
    }
    size_t valid = scalar == ORR_STRING ? orr_utf8_prefix(text.text, text.size) : text.size;
    return valid == text.size || ORR_FAIL(error, ORR_BAD_ARGS, "invalid UTF-8 at byte %zu", valid);
}

static bool check_field(const orr_field *field, const void *value, orr_error *error) {
    orr_list items = orr_field_items(field, value);
    if (items.count > ORR_MAX_ITEMS) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "%u items are more than the limit of %d", items.count,
                        ORR_MAX_ITEMS);
    }
    if (items.count > 0 && !items.items) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%u items at a NULL pointer", items.count);
    }
    for (uint32_t i = 0; orr__is_text(field->scalar) && i < items.count; i++) {
        if (!check_text(field->scalar, text_at(items, i), error)) {
            return false;
        }
    }
    return true;
}

bool orr_check_value(const orr_type *type, const void *value, orr_field_mask fields,
                     orr_error *error) {
    for (uint32_t i = 0; type->owns_memory && i < type->field_count; i++) {
        if (orr__in_mask(fields, i) && !check_field(&type->fields[i], value, error)) {
            return ORR_FAIL_IN(error, "field \"%s\"", type->fields[i].name);
        }
    }
    return true;
}

static void free_field(const orr_allocator *allocator, const orr_field *field, void *value) {
    orr_list items = orr_field_items(field, value);
    for (uint32_t i = 0; orr__is_text(field->scalar) && i < items.count; i++) {
        orr_string text = text_at(items, i);
        orr_release(allocator, (void *)text.text, (size_t)text.size + 1);
    }
    if (field->shape == ORR_LIST) {
        orr_release(allocator, (void *)items.items,
                    (size_t)items.count * orr_scalar_size(field->scalar));
    }
    memset((char *)value + field->offset, 0, field->size);
}

void orr_free_value(const orr_allocator *allocator, const orr_type *type, void *value,
                    orr_field_mask fields) {
    for (uint32_t i = 0; type->owns_memory && i < type->field_count; i++) {
        if (orr__in_mask(fields, i) && orr__owns_memory(&type->fields[i])) {
            free_field(allocator, &type->fields[i], value);
        }
    }
}

// Into zeroed slots, so that a failure leaves something that can be freed.
static bool copy_texts(const orr_allocator *allocator, char *slots, orr_list items) {
    for (uint32_t i = 0; i < items.count; i++) {
        orr_string text = text_at(items, i);
        if (text.size == 0) {
            continue;
        }
        char *copy = orr_allocate(allocator, (size_t)text.size + 1);
        if (!copy) {
            return false;
        }
        text.text = memcpy(copy, text.text, text.size);
        memcpy(slots + i * sizeof text, &text, sizeof text);
    }
    return true;
}

static bool copy_field(const orr_allocator *allocator, const orr_field *field, void *copy,
                       const void *value) {
    char *place = (char *)copy + field->offset;
    orr_list items = orr_field_items(field, value);
    size_t size = (size_t)items.count * orr_scalar_size(field->scalar);
    memset(place, 0, field->size);
    if (size == 0) {
        return true;
    }
    if (field->shape == ORR_LIST) {
        char *block = orr_allocate(allocator, size);
        if (!block) {
            return false;
        }
        memcpy(place, &(orr_list){block, items.count}, sizeof(orr_list));
        place = block;
    }
    if (orr__is_text(field->scalar)) {
        return copy_texts(allocator, place, items);
    }
    memcpy(place, items.items, size);
    return true;
}

bool orr_copy_value(const orr_allocator *allocator, const orr_type *type, void *copy,
                    const void *value, orr_field_mask fields) {
    if (type->field_count == 0 && type->size > 0) {
        memcpy(copy, value, type->size);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (orr__in_mask(fields, i) && !copy_field(allocator, &type->fields[i], copy, value)) {
            orr_field_mask begun = ORR_ALL_FIELDS >> (ORR_MAX_FIELDS - 1 - i);
            orr_free_value(allocator, type, copy, fields & begun);
            return false;
        }
    }
    return true;
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return size == 0 || memcmp(a, b, size) == 0;
}

static bool same_items(orr_scalar scalar, orr_list a, orr_list b) {
    if (a.count != b.count) {
        return false;
    }
    if (!orr__is_text(scalar)) {
        return same_bytes(a.items, b.items, (size_t)a.count * orr_scalar_size(scalar));
    }
    for (uint32_t i = 0; i < a.count; i++) {
        orr_string left = text_at(a, i);
        orr_string right = text_at(b, i);
        if (left.size != right.size || !same_bytes(left.text, right.text, left.size)) {
            return false;
        }
    }
    return true;
}

bool orr_same_value(const orr_type *type, const void *a, const void *b) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        const orr_field *field = &type->fields[i];
        if (!same_items(field->scalar, orr_field_items(field, a), orr_field_items(field, b))) {
            return false;
        }
    }
    return type->field_count > 0 || same_bytes(a, b, type->size);
}
