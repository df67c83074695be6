#include "snapshot/reader.h"

#include "snapshot/image.h"
#include "types/numbers.h"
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
    char *name = orr__read_count(reader, &size, 1, 2 * ORR_MAX_NAME_BYTES)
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

// The two have the same shape, and scalars that are the same or both numbers.
static bool convert_field(orr_world *world, const orr_field *to, char *value, const orr_field *from,
                          const char *saved) {
    if (to->scalar == from->scalar) {
        memcpy(value + to->offset, saved + from->offset, to->size);
        return true;
    }
    orr_list items = orr_field_items(from, saved);
    char *place =
        to->shape == ORR_LIST ? start_list(world, to, value, items.count) : value + to->offset;
    for (size_t i = 0; place && i < items.count; i++) {
        if (!orr__convert_number(to->scalar, place + i * orr_scalar_size(to->scalar), from->scalar,
                                 (const char *)items.items + i * orr_scalar_size(from->scalar))) {
            return ORR_FAIL(&world->error, ORR_BAD_ARGS,
                            "field \"%s\" was saved as %s, with a value that %s cannot hold",
                            to->name, from->type, to->type);
        }
    }
    return place != NULL;
}

static bool convert(orr_world *world, const orr__source *source, const char *saved, char *value) {
    const orr_type *type = source->component->info.type;
    for (const orr_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const orr_field *old = source->same_layout ? &source->type->fields[field - type->fields]
                                                   : orr_find_field(source->type, field->name);
        if (old && !convert_field(world, field, value, old, saved)) {
            return ORR_FAIL_IN(&world->error, "\"%s\"", type->name);
        }
    }
    return true;
}

static bool decode(orr__reader *reader, const orr__component *component, const void *saved,
                   void *place) {
    const orr_component_callbacks *callbacks = &component->info.options.callbacks;
    const orr_string *encoded = saved;
    return callbacks->decode(place, encoded->text, encoded->size, callbacks->context) ||
           ORR_FAIL(&reader->world->error, ORR_DAMAGED, "a saved \"%s\" cannot be decoded",
                    component->info.type->name);
}

static bool load_value(orr__reader *reader, const orr__source *source, void *place) {
    orr_world *world = reader->world;
    const orr__component *component = source->component;
    const orr_type *type = component->info.type;
    char *saved = orr__scratch_array(world, 1, source->type->size);
    char *value = saved ? orr__scratch_array(world, 1, type->size) : NULL;
    if (!value || (!source->transient && !orr__read_value(reader, source->type, saved))) {
        return false;
    }
    if (!place) {
        return true;
    }
    bool restores = !source->transient && !component->info.options.transient;
    memcpy(value, type->defaults, type->size);
    memcpy(place, type->defaults, type->size);
    if (restores && component->opaque) {
        return decode(reader, component, saved, place);
    }
    if (restores && !convert(world, source, saved, value)) {
        return false;
    }
    if (!orr_copy_value(&world->heap, type, place, value, ORR_ALL_FIELDS)) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    const orr_component_callbacks *callbacks = &component->info.options.callbacks;
    if (callbacks->retain) {
        callbacks->retain(place, callbacks->context);
    }
    return true;
}

static bool loads_as_it_is(const orr__source *source) {
    const orr__component *component = source->component;
    for (uint32_t i = 0; i < source->type->field_count; i++) {
        if (source->type->fields[i].scalar == ORR_BOOL) {
            return false;
        }
    }
    return source->same_layout && orr__is_dense(source->type) && !source->transient &&
           !component->info.options.transient && !component->info.options.callbacks.retain;
}

bool orr__load_values(orr__reader *reader, const orr__source *source, char *values, size_t count) {
    orr_world *world = reader->world;
    size_t size = source->component->size;
    if (loads_as_it_is(source)) {
        return orr__read(reader, values, count * size);
    }
    size_t position = world->scratch.position;
    for (size_t i = 0; i < count; i++) {
        bool loaded = load_value(reader, source, size ? values + i * size : NULL);
        world->scratch.position = position;
        if (!loaded) {
            while (size && i-- > 0) {
                orr__drop_value(world, source->component, values + i * size, ORR_ALL_FIELDS);
            }
            return false;
        }
    }
    return true;
}
