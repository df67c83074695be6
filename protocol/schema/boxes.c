#include <protocol/boxes.h>
#include <protocol/fields.h>
#include <protocol/pack.h>
#include <support/text.h>

#include <stdio.h>

static bool is_enums(const orr_form *form) {
    bool has_items = (form->kind & (ORR_KIND_ARRAY | ORR_KIND_LIST)) != 0;
    return (has_items ? form->item : form)->kind == ORR_KIND_ENUM;
}

bool orr_is_boxed(const orr_form *form) {
    return orr_is_nested(form) && !is_enums(form);
}

bool orr_has_boxes(const orr_type *type) {
    bool found = false;
    for (uint32_t i = 0; !found && i < type->field_count; i++) {
        found = orr_is_boxed(type->fields[i].form);
    }
    return found;
}

static bool names_box(const orr_type *type, const msgpack_object *name) {
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (orr_is_text(name, type->fields[i].name)) {
            return orr_is_boxed(type->fields[i].form);
        }
    }
    return false;
}

// Copies the head of the next value, and returns it.
static msgpack_object copy_head(orr_buffer *out, orr_bytes *rest) {
    const uint8_t *start = rest->data;
    msgpack_object head = orr_take_head(rest);
    orr_buffer_append(out, start, (size_t)(rest->data - start));
    return head;
}

static void box_fields(orr_buffer *out, const orr_type *type, orr_bytes fields) {
    msgpack_object map = copy_head(out, &fields);
    for (uint32_t i = 0; i < orr_key_count(&map); i++) {
        orr_bytes key = orr_take_values(&fields, 1);
        orr_bytes value = orr_take_values(&fields, 1);
        orr_buffer_append(out, key.data, key.size);
        msgpack_object name = orr_take_head(&key);
        (names_box(type, &name) ? orr_pack_binary : orr_buffer_append)(out, value.data, value.size);
    }
    orr_buffer_append(out, fields.data, fields.size);
}

// Boxes `[first, {field: value}]`. With a NULL `type`, the first item names one of `signatures`.
static void box_second(orr_buffer *out, const orr_type *type, const orr_types *signatures,
                       orr_bytes pair) {
    msgpack_object list = copy_head(out, &pair);
    if (orr_item_count(&list) == 2) {
        orr_bytes first = orr_take_values(&pair, 1);
        orr_buffer_append(out, first.data, first.size);
        msgpack_object name = orr_take_head(&first);
        type = type ? type : orr_find_signature(signatures, orr_as_string(&name));
    }
    if (orr_item_count(&list) == 2 && type) {
        box_fields(out, type, pair);
    } else {
        orr_buffer_append(out, pair.data, pair.size);
    }
}

void orr_box_pairs(orr_buffer *out, const orr_type *type, orr_bytes pairs) {
    msgpack_object list = copy_head(out, &pairs);
    for (uint32_t i = 0; i < orr_item_count(&list); i++) {
        box_second(out, type, NULL, orr_take_values(&pairs, 1));
    }
    orr_buffer_append(out, pairs.data, pairs.size);
}

void orr_box_event(orr_buffer *out, const orr_schema *schema, orr_bytes event) {
    box_second(out, NULL, &schema->events, event);
}

static void box_field_list(orr_buffer *out, const orr_type *type) {
    orr_pack_array(out, type->field_count);
    for (const orr_field *field = type->fields; field < type->fields + type->field_count; field++) {
        char strings[sizeof "string[4294967295]"];
        snprintf(strings, sizeof strings, "string[%u]", field->form->count);
        orr_kind kind = field->form->kind;
        const char *enums = kind == ORR_KIND_ARRAY  ? strings
                            : kind == ORR_KIND_LIST ? "string[]"
                                                    : "string";
        orr_pack_array(out, 2);
        orr_pack_text(out, field->name);
        orr_pack_text(out, is_enums(field->form)       ? enums
                           : orr_is_boxed(field->form) ? "bytes"
                                                       : field->type);
    }
}

// A rule for the value inside a box would be taken for one about its bytes.
static void copy_unboxed_rules(orr_buffer *out, const orr_type *type, const msgpack_object *rules) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < orr_key_count(rules); i++) {
        count += !names_box(type, &rules->via.map.ptr[i].key);
    }
    orr_pack_map(out, count);
    for (uint32_t i = 0; i < orr_key_count(rules); i++) {
        if (!names_box(type, &rules->via.map.ptr[i].key)) {
            orr_pack_object(out, &rules->via.map.ptr[i].key);
            orr_pack_object(out, &rules->via.map.ptr[i].val);
        }
    }
}

// Frees `packed`.
static void box_buffer(orr_buffer *out, const orr_type *type, orr_buffer *packed) {
    out->failed |= packed->failed;
    if (!packed->failed) {
        box_fields(out, type, (orr_bytes){packed->data, (uint32_t)packed->size});
    }
    orr_buffer_free(packed);
}

void orr_pack_boxed_fields(orr_buffer *out, const orr_type *type, const void *value) {
    orr_buffer packed = {0};
    bool has_boxes = orr_has_boxes(type);
    orr_pack_fields(has_boxes ? &packed : out, type, value, 0);
    if (has_boxes) {
        box_buffer(out, type, &packed);
    }
}

// `body` is a declaration, or its options.
static void box_declaration(orr_buffer *out, const orr_type *type, const msgpack_object *body) {
    orr_pack_map(out, orr_key_count(body));
    for (uint32_t i = 0; i < orr_key_count(body); i++) {
        const msgpack_object *key = &body->via.map.ptr[i].key;
        const msgpack_object *value = &body->via.map.ptr[i].val;
        orr_pack_object(out, key);
        if (orr_is_text(key, "fields") || orr_is_text(key, "args")) {
            box_field_list(out, type);
        } else if (orr_is_text(key, "options")) {
            box_declaration(out, type, value);
        } else if (orr_is_text(key, "defaults")) {
            orr_buffer defaults = {0};
            orr_pack_object(&defaults, value);
            box_buffer(out, type, &defaults);
        } else if (orr_is_text(key, "limits") || orr_is_text(key, "merge")) {
            copy_unboxed_rules(out, type, value);
        } else {
            orr_pack_object(out, value);
        }
    }
}

// `signatures` is NULL for the components.
static void box_declarations(orr_buffer *out, const orr_schema *schema, const orr_types *signatures,
                             const msgpack_object *map) {
    ORR_ASSERT(schema);
    orr_pack_map(out, orr_key_count(map));
    for (uint32_t i = 0; i < orr_key_count(map); i++) {
        orr_pack_object(out, &map->via.map.ptr[i].key);
        box_declaration(out, signatures ? signatures->items[i] : schema->components.items[i].type,
                        &map->via.map.ptr[i].val);
    }
}

static bool has_nested_fields(const orr_schema *schema) {
    bool found = orr_has_nested_field(schema->input) || orr_has_nested_field(schema->join);
    for (size_t i = 0; i < schema->components.count; i++) {
        found |= orr_has_nested_field(schema->components.items[i].type);
    }
    for (size_t i = 0; i < schema->commands.count; i++) {
        found |= orr_has_nested_field(schema->commands.items[i]);
    }
    for (size_t i = 0; i < schema->events.count; i++) {
        found |= orr_has_nested_field(schema->events.items[i]);
    }
    return found;
}

bool orr_box_schema(orr_schema *schema, const msgpack_object *object) {
    orr_buffer *out = &schema->boxed;
    const msgpack_object *types = orr_get_key(object, "types");
    if (!types && !has_nested_fields(schema)) {
        return true;
    }
    // No client that lacks the feature knows of admin commands, whose fields may need `types`.
    const msgpack_object *admin_commands = orr_get_key(object, "admin_commands");
    orr_pack_map(out, object->via.map.size - (types != NULL) - (admin_commands != NULL));
    for (uint32_t i = 0; i < object->via.map.size; i++) {
        // A key may come twice in a faulty schema, so a value is known by its address.
        const msgpack_object *value = &object->via.map.ptr[i].val;
        if (value == types || value == admin_commands) {
            continue;
        }
        orr_pack_object(out, &object->via.map.ptr[i].key);
        if (value == orr_get_key(object, "components")) {
            box_declarations(out, schema, NULL, value);
        } else if (value == orr_get_key(object, "commands")) {
            box_declarations(out, schema, &schema->commands, value);
        } else if (value == orr_get_key(object, "events")) {
            box_declarations(out, schema, &schema->events, value);
        } else if (value == orr_get_key(object, "join")) {
            box_declaration(out, schema->join, value);
        } else if (value == orr_get_key(object, "input")) {
            box_declaration(out, schema->input, value);
        } else {
            orr_pack_object(out, value);
        }
    }
    return !out->failed;
}

static void unbox_value(orr_unpacked *body, msgpack_object *value) {
    msgpack_object_bin box = value->via.bin;
    size_t count;
    bool valid = orr_check_msgpack((const uint8_t *)box.ptr, box.size, &count, &(orr_error){0}) &&
                 body->value_count + count <= ORR_MAX_CLIENT_VALUES;
    body->value_count += valid ? count : 0;
    if (!valid ||
        msgpack_unpack(box.ptr, box.size, NULL, body->zone, value) != MSGPACK_UNPACK_SUCCESS ||
        orr_depth_of(value) > ORR_MAX_TYPE_DEPTH + ORR_MAX_ANY_DEPTH) {
        *value = (msgpack_object){MSGPACK_OBJECT_EXT, {.ext = {ORR_BAD_BOX, 0, ""}}};
    }
}

// `type` may be NULL. `fields` lies in the body, which is the request's own to change.
static void unbox_fields(orr_unpacked *body, const orr_type *type, const msgpack_object *fields) {
    if (!type || !orr_is(fields, MSGPACK_OBJECT_MAP)) {
        return;
    }
    msgpack_object_map *map = (msgpack_object_map *)&fields->via.map;
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < map->size; i++) {
        msgpack_object_kv entry = map->ptr[i];
        bool is_box = entry.val.type == MSGPACK_OBJECT_BIN && names_box(type, &entry.key);
        if (is_box && entry.val.via.bin.size == 0) {
            continue;
        }
        if (is_box) {
            unbox_value(body, &entry.val);
        }
        map->ptr[kept_count++] = entry;
    }
    map->size = kept_count;
}

// `value` is `{field: value}`, or a list of pairs.
static void unbox_component(orr_unpacked *body, const orr_schema *schema,
                            const msgpack_object *name, const msgpack_object *value) {
    const orr_schema_component *component = orr_schema_find(schema, orr_as_string(name), NULL);
    const orr_type *type = component ? component->type : NULL;
    unbox_fields(body, type, value);
    for (uint32_t i = 0; i < orr_item_count(value); i++) {
        unbox_fields(body, type, orr_get_item(orr_get_item(value, i), 1));
    }
}

static void unbox_operation(orr_unpacked *body, const orr_schema *schema,
                            const msgpack_object *operation) {
    const msgpack_object *kind = orr_get_item(operation, 0);
    const msgpack_object *what = orr_get_item(operation, 2);
    if (orr_is_text(kind, "set") || orr_is_text(kind, "relate")) {
        unbox_component(body, schema, what,
                        orr_get_item(operation, orr_is_text(kind, "set") ? 3 : 4));
    }
    for (uint32_t i = 0; orr_is_text(kind, "spawn") && i < orr_key_count(what); i++) {
        unbox_component(body, schema, &what->via.map.ptr[i].key, &what->via.map.ptr[i].val);
    }
}

void orr_unbox_request(orr_request *request, const orr_schema *schema, uint32_t features) {
    request->wants_boxes = !(features & ORR_FEATURE_TYPES);
    if (!orr_needs_boxes(schema, features)) {
        return;
    }
    const msgpack_object *args = orr_request_key(request, "args");
    const msgpack_object *operations = orr_request_key(request, "ops");
    if (request->type == ORR_HELLO || request->type == ORR_INPUT) {
        unbox_fields(&request->body, request->type == ORR_HELLO ? schema->join : schema->input,
                     args);
    } else if (request->type == ORR_CMD) {
        orr_string name = orr_as_string(orr_request_key(request, "name"));
        unbox_fields(&request->body, orr_find_signature(&schema->commands, name), args);
    }
    for (uint32_t i = 0; request->type == ORR_EDIT && i < orr_item_count(operations); i++) {
        unbox_operation(&request->body, schema, orr_get_item(operations, i));
    }
}
