#include <protocol/fields.h>
#include <support/errors.h>
#include <support/text.h>
#include <support/values.h>

#include <inttypes.h>
#include <math.h>

static bool expected(const char *what, const msgpack_object *object, orr_error *error) {
    return ORR_FAIL(error, ORR_BAD_ARGS, "expected %s, got %s", what,
                    orr_describe_object(object).text);
}

static bool read_integer(orr_scalar scalar, const msgpack_object *object, void *item,
                         orr_error *error) {
    uint32_t size = orr_scalar_size(scalar);
    bool is_signed = scalar <= ORR_I64;
    uint64_t highest = UINT64_MAX >> (64 - 8 * size + is_signed);
    int64_t lowest = is_signed ? -(int64_t)highest - 1 : 0;
    uint64_t positive;
    int64_t negative;
    if (orr_as_unsigned(object, &positive) && positive <= highest) {
        memcpy(item, &positive, size);
    } else if (orr_as_signed(object, &negative) && negative < 0 && negative >= lowest) {
        memcpy(item, &negative, size);
    } else {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "expected %s, a whole number from %" PRId64 " to %" PRIu64 ", got %s",
                        orr_scalar_name(scalar), lowest, highest, orr_describe_object(object).text);
    }
    return true;
}

static bool read_named_float(const msgpack_object *object, double *value) {
    bool is_nan = orr_is_text(object, "NaN");
    bool is_negative = orr_is_text(object, "-Infinity");
    *value = is_nan ? NAN : is_negative ? -INFINITY : INFINITY;
    return is_nan || is_negative || orr_is_text(object, "Infinity");
}

static bool read_float(const orr_value_reader *reader, orr_scalar scalar,
                       const msgpack_object *object, void *item, orr_error *error) {
    double value;
    bool is_named = reader->named_floats && read_named_float(object, &value);
    if (!is_named && !orr_as_double(object, &value)) {
        return expected("a number", object, error);
    }
    bool takes_any = reader->any_float || is_named;
    if (scalar == ORR_F32) {
        *(float *)item = (float)value;
        return takes_any || isfinite((float)value) ||
               expected("a finite number that fits f32", object, error);
    }
    *(double *)item = value;
    return takes_any || isfinite(value) || expected("a finite number", object, error);
}

bool orr_read_entity(const orr_value_reader *reader, const msgpack_object *object,
                     orr_entity *entity, orr_error *error) {
    orr_string name = orr_as_string(object);
    if (reader->resolve && name.size > 0 && name.text[0] == '$') {
        *entity = reader->resolve(reader->context, name);
        return *entity || ORR_FAIL(error, ORR_BAD_ARGS, "no earlier spawn is named \"%.*s\"",
                                   ORR_QUOTED(name));
    }
    return (orr_as_unsigned(object, entity) && *entity < (uint64_t)1 << 53) ||
           expected(reader->resolve ? "an entity's id or a \"$name\"" : "an entity's id", object,
                    error);
}

static bool copy_text(const orr_value_reader *reader, orr_string *text, orr_error *error) {
    if (text->size > ORR_MAX_TEXT_BYTES) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%u bytes are more than the limit of %d", text->size,
                        ORR_MAX_TEXT_BYTES);
    }
    text->text = orr_zone_text(reader->zone, *text);
    return text->text || ORR_FAIL_MEMORY(error);
}

static bool read_string(const orr_value_reader *reader, const msgpack_object *object,
                        orr_string *text, orr_error *error) {
    *text = orr_as_string(object);
    if (!text->text) {
        return expected("a string", object, error);
    }
    size_t valid = orr_utf8_prefix(text->text, text->size);
    if (valid < text->size) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "the string is not valid UTF-8 at byte %zu", valid);
    }
    return copy_text(reader, text, error);
}

static bool read_bytes(const orr_value_reader *reader, const msgpack_object *object,
                       orr_bytes *bytes, orr_error *error) {
    if (!orr_is(object, MSGPACK_OBJECT_BIN)) {
        return expected("bytes (msgpack bin)", object, error);
    }
    orr_string copy = {object->via.bin.ptr, object->via.bin.size};
    bool copied = copy_text(reader, &copy, error);
    *bytes = (orr_bytes){(const uint8_t *)copy.text, copy.size};
    return copied;
}

static bool read_scalar(const orr_value_reader *reader, orr_scalar scalar,
                        const msgpack_object *object, void *item, orr_error *error) {
    switch (scalar) {
    case ORR_BOOL:
        *(bool *)item = orr_is_true(object);
        return orr_is(object, MSGPACK_OBJECT_BOOLEAN) || expected("true or false", object, error);
    case ORR_F32:
    case ORR_F64:
        return read_float(reader, scalar, object, item, error);
    case ORR_ENTITY:
        return orr_read_entity(reader, object, item, error);
    case ORR_STRING:
        return read_string(reader, object, item, error);
    case ORR_BYTES:
        return read_bytes(reader, object, item, error);
    default:
        return read_integer(scalar, object, item, error);
    }
}

static bool read_items(const orr_value_reader *reader, const orr_field *field,
                       const msgpack_object *object, char *place, orr_error *error) {
    if (!orr_is(object, MSGPACK_OBJECT_ARRAY)) {
        return expected("a list", object, error);
    }
    uint32_t count = object->via.array.size;
    size_t item_size = orr_scalar_size(field->scalar);
    if (field->shape == ORR_ARRAY && count != field->count) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "expected %u items, got %u", field->count, count);
    }
    if (count > ORR_MAX_ITEMS) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "%u items are more than the limit of %d", count,
                        ORR_MAX_ITEMS);
    }
    char *items = place;
    if (field->shape == ORR_LIST) {
        items = orr_zone_allocate(reader->zone, count * item_size);
        if (!items) {
            return ORR_FAIL_MEMORY(error);
        }
        *(orr_list *)place = (orr_list){items, count};
    }
    for (uint32_t i = 0; i < count; i++) {
        const msgpack_object *item = &object->via.array.ptr[i];
        if (!read_scalar(reader, field->scalar, item, items + i * item_size, error)) {
            return ORR_FAIL_IN(error, "item %u", i);
        }
    }
    return true;
}

bool orr_read_field(const orr_value_reader *reader, const orr_field *field,
                    const msgpack_object *object, void *value, orr_error *error) {
    char *place = (char *)value + field->offset;
    return field->shape == ORR_SINGLE ? read_scalar(reader, field->scalar, object, place, error)
                                      : read_items(reader, field, object, place, error);
}

const orr_field *orr_field_named(const orr_type *type, const msgpack_object *name,
                                 orr_error *error) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (orr_is_text(name, type->fields[i].name)) {
            return &type->fields[i];
        }
    }
    orr_suggestion suggestion = {.wanted = orr_as_string(name)};
    for (uint32_t i = 0; i < type->field_count; i++) {
        orr_consider(&suggestion, type->fields[i].name);
    }
    orr_set_error(error, ORR_BAD_ARGS, "%s has no field %s%s", type->name,
                  orr_describe_object(name).text, suggestion.hint);
    return NULL;
}

static const orr_field *heir_of(const orr_type *type, const msgpack_object *name) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (type->fields[i].was && orr_is_text(name, type->fields[i].was)) {
            return &type->fields[i];
        }
    }
    return NULL;
}

static bool read_named_fields(const orr_value_reader *reader, const orr_type *type,
                              const msgpack_object *map, void *value, orr_field_mask *given,
                              orr_error *error) {
    if (map && !orr_is(map, MSGPACK_OBJECT_MAP) && !orr_is(map, MSGPACK_OBJECT_NIL)) {
        expected("a map of its fields", map, error);
        return ORR_FAIL_IN(error, "%s", type->name);
    }
    for (uint32_t i = 0; map && i < orr_key_count(map); i++) {
        const orr_field *field = orr_field_named(type, &map->via.map.ptr[i].key, error);
        field = field || !reader->outdated ? field : heir_of(type, &map->via.map.ptr[i].key);
        if (!field && reader->outdated) {
            continue;
        }
        if (!field) {
            return false;
        }
        if (!orr_read_field(reader, field, &map->via.map.ptr[i].val, value, error)) {
            return ORR_FAIL_IN(error, "%s.%s", type->name, field->name);
        }
        *given |= (orr_field_mask)1 << (field - type->fields);
    }
    return true;
}

void *orr_read_fields(const orr_value_reader *reader, const orr_type *type,
                      const msgpack_object *map, orr_field_mask *given, orr_error *error) {
    void *value = orr_zone_allocate(reader->zone, type->size);
    if (!value) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    memcpy(value, type->defaults, type->size);
    orr_field_mask named = 0;
    if (!read_named_fields(reader, type, map, value, &named, error)) {
        return NULL;
    }
    if (given) {
        *given = named;
    }
    return value;
}
