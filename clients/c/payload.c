#include "payload.h"

#include <protocol/exact_json.h>
#include <protocol/fields.h>
#include <protocol/pack.h>
#include <support/errors.h>
#include <support/forms.h>
#include <support/values.h>

// A repeated key would lose a value. It passes where the first release, which took it, could run.
static bool is_strict(client__shape shape) {
    bool found = orr_has_nested_field(shape.type);
    for (size_t i = 0; shape.schema && !found && i < shape.schema->components.count; i++) {
        found = orr_has_nested_field(shape.schema->components.items[i].type);
    }
    return found;
}

static bool pack_json_text(orr_buffer *out, const char *text, client__shape shape,
                           orr_error *error) {
    json_t *json = (is_strict(shape) ? orr_parse_strict_json : orr_parse_json)(text, error);
    if (!json) {
        return false;
    }
    if (shape.is_edits) {
        client__pack_printed_edits(out, json, shape.schema);
    } else {
        orr_pack_printed_json(out, json, shape.type ? shape.type->form : NULL);
    }
    json_decref(json);
    return true;
}

static bool pack_loose(orr_buffer *out, orr_payload payload, client__shape shape,
                       orr_error *error) {
    size_t start = out->size;
    if (payload.json) {
        if (!pack_json_text(out, payload.json, shape, error)) {
            return false;
        }
    } else if (payload.msgpack) {
        orr_buffer_append(out, payload.msgpack, payload.msgpack_size);
    } else if (payload.value) {
        return ORR_FAIL(error, ORR_BAD_ARGS,
                        "a struct is only for a command or an input that the game has declared, "
                        "once connected");
    } else {
        orr_pack_map(out, 0);
    }
    if (out->failed) {
        return ORR_FAIL_MEMORY(error);
    }
    // The server would close the connection over a malformed message.
    size_t value_count;
    if (!orr_check_msgpack(out->data + start, out->size - start, &value_count, error)) {
        error->code = ORR_BAD_ARGS;
        return false;
    }
    return true;
}

bool client__pack_payload(orr_buffer *out, orr_payload payload, client__shape shape,
                          orr_error *error) {
    const orr_type *type = shape.type;
    if (!type || !shape.takes_struct || !payload.value) {
        return pack_loose(out, payload, shape, error);
    }
    if (payload.value_size != type->size) {
        return ORR_FAIL(
            error, ORR_BAD_ARGS,
            "the struct has %zu bytes, but the fields of \"%s\" take %u: has the game changed?",
            payload.value_size, type->name, type->size);
    }
    if (!orr_check_value(type, payload.value, ORR_ALL_FIELDS, error)) {
        return false;
    }
    orr_pack_fields(out, type, payload.value, 0);
    return !out->failed || ORR_FAIL_MEMORY(error);
}

char *orr_json_text(const msgpack_object *value) {
    json_t *json = orr_to_json(value);
    char *text = json ? json_dumps(json, JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII) : NULL;
    json_decref(json);
    return text;
}
