#include "types/convert.h"

#include "types/numbers.h"
#include "types/type.h"

#include <support/memory.h>
#include <support/text.h>

#include <stdio.h>
#include <string.h>

enum {
    PRINTED_ITEMS = 4,
    PRINTED_BYTES = 24, // of a string
};

bool orr__converts(orr_scalar to, orr_scalar from) {
    return to == from || (to <= ORR_F64 && from <= ORR_F64) ||
           (orr__is_text(to) && orr__is_text(from));
}

static bool convert_item(orr_scalar to_scalar, void *to, orr_scalar from_scalar, const void *from) {
    if (to_scalar != from_scalar && !orr__is_text(to_scalar)) {
        return orr__convert_number(to_scalar, to, from_scalar, from);
    }
    const orr_string *text = from;
    if (to_scalar == ORR_STRING && from_scalar == ORR_BYTES &&
        orr_utf8_prefix(text->text, text->size) != text->size) {
        return false;
    }
    memcpy(to, from, orr_scalar_size(to_scalar));
    return true;
}

static bool is_zero(orr_scalar scalar, const void *item) {
    const uint64_t zero = 0;
    return orr__is_text(scalar) ? ((const orr_string *)item)->size == 0
                                : memcmp(item, &zero, orr_scalar_size(scalar)) == 0;
}

bool orr__convert_items(const orr_field *to_field, void *to, uint32_t to_count,
                        const orr_field *from_field, orr_list from) {
    size_t to_size = orr_scalar_size(to_field->scalar);
    size_t from_size = orr_scalar_size(from_field->scalar);
    bool whole = true;
    for (uint32_t i = 0; i < from.count; i++) {
        const char *item = (const char *)from.items + i * from_size;
        whole &= i < to_count ? convert_item(to_field->scalar, (char *)to + i * to_size,
                                             from_field->scalar, item)
                              : from_field->shape == ORR_ARRAY && is_zero(from_field->scalar, item);
    }
    return whole;
}

static void print_item(char *text, size_t size, orr_scalar scalar, const void *item) {
    const orr_string *string = item;
    if (scalar == ORR_STRING) {
        snprintf(text, size, "\"%.*s%s\"", (int)ORR_MIN(string->size, PRINTED_BYTES),
                 string->size ? string->text : "", string->size > PRINTED_BYTES ? "..." : "");
    } else if (scalar == ORR_BYTES) {
        snprintf(text, size, "(%u bytes)", string->size);
    } else {
        orr__print_number(text, size, scalar == ORR_ENTITY ? ORR_U64 : scalar, item);
    }
}

static void append(char *text, size_t size, const char *more) {
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s", more);
}

void orr__print_items(char *text, size_t size, const orr_field *field, orr_list items) {
    bool bracketed = field->shape != ORR_SINGLE;
    snprintf(text, size, "%s", bracketed ? "[" : "");
    for (size_t i = 0; i < ORR_MIN(items.count, PRINTED_ITEMS); i++) {
        char item[2 * PRINTED_BYTES];
        print_item(item, sizeof item, field->scalar,
                   (const char *)items.items + i * orr_scalar_size(field->scalar));
        append(text, size, i ? ", " : "");
        append(text, size, item);
    }
    append(text, size, items.count > PRINTED_ITEMS ? ", ...]" : bracketed ? "]" : "");
}
