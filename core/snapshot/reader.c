#include "snapshot/reader.h"

#include "snapshot/image.h"
#include "types/type.h"

bool orr__damaged(orr__reader *reader, const char *what) {
    return ORR_FAIL(&reader->world->error, ORR_DAMAGED, "the image is damaged near byte %zu: %s",
                    (size_t)(reader->at - reader->start), what);
}

const char *orr__take(orr__reader *reader, size_t size) {
    if (size > (size_t)(reader->end - reader->at)) {
        orr__damaged(reader, "it ends too soon");
        return NULL;
    }
    reader->at += size;
    return reader->at - size;
}

bool orr__read(orr__reader *reader, void *place, size_t size) {
    const char *bytes = orr__take(reader, size);
    if (bytes) {
        orr__copy_bytes(place, bytes, size);
    }
    return bytes != NULL;
}

bool orr__read_count(orr__reader *reader, uint32_t *count, size_t item_size, uint32_t most) {
    return ORR__READ(reader, count) &&
           ((*count <= most && *count * item_size <= (size_t)(reader->end - reader->at)) ||
            orr__damaged(reader, "a count is more than it can hold"));
}

const char *orr__read_name(orr__reader *reader) {
    uint32_t size = 0;
    char *name = orr__read_count(reader, &size, 1, ORR__MAX_TYPE_NAME_BYTES)
                     ? orr__scratch_array(reader->world, size + 1, 1)
                     : NULL;
    if (!name || !orr__read(reader, name, size)) {
        return NULL;
    }
    name[size] = '\0';
    return strlen(name) == size || orr__damaged(reader, "a name has a NUL in it") ? name : NULL;
}

static bool read_items(orr__reader *reader, orr_scalar scalar, char *items, size_t count) {
    if (!orr__is_text(scalar)) {
        if (!orr__read(reader, items, count * orr_scalar_size(scalar))) {
            return false;
        }
        for (size_t i = 0; scalar == ORR_BOOL && i < count; i++) {
            if ((uint8_t)items[i] > 1) {
                return orr__damaged(reader, "a bool is neither 0 nor 1");
            }
        }
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        orr_string text = {0};
        if (!orr__read_count(reader, &text.size, 1, ORR_MAX_TEXT_BYTES)) {
            return false;
        }
        text.text = orr__take(reader, text.size);
        memcpy(items + i * sizeof text, &text, sizeof text);
    }
    return true;
}

// Makes room in scratch memory for a list's items. NULL on failure.
static char *start_list(orr_world *world, const orr_field *field, char *value, uint32_t count) {
    char *items = orr__scratch_array(world, count, orr_scalar_size(field->scalar));
    memcpy(value + field->offset, &(orr_list){items, count}, sizeof(orr_list));
    return items;
}

bool orr__read_value(orr__reader *reader, const orr_type *type, void *value) {
    for (const orr_field *field = type->fields; field < type->fields + type->field_count; field++) {
        char *items = (char *)value + field->offset;
        uint32_t count = field->count;
        if (field->shape == ORR_LIST) {
            size_t least =
                orr__is_text(field->scalar) ? sizeof count : orr_scalar_size(field->scalar);
            items = orr__read_count(reader, &count, least, ORR_MAX_ITEMS)
                        ? start_list(reader->world, field, value, count)
                        : NULL;
        }
        if (!items || !read_items(reader, field->scalar, items, count)) {
            return false;
        }
    }
    orr_error reason;
    return orr_check_value(type, value, ORR_ALL_FIELDS, &reason) ||
           orr__damaged(reader, reason.message);
}
