#include "encoding/readers.h"

#include <protocol/codes.h>
#include <protocol/fields.h>
#include <protocol/pack.h>

static bool find_slot(orr_state_reader *reader, const msgpack_object *id, bool admit,
                      uint32_t *slot) {
    orr_entity entity = 0;
    *slot = orr_as_unsigned(id, &entity) ? orr_slot_of(reader->replica, entity) : ORR_NO_SLOT;
    if (*slot == ORR_NO_SLOT && entity && admit && !reader->replica->sender_names_slots) {
        *slot = orr_take_slot(reader->replica, entity);
        return *slot != ORR_NO_SLOT || ORR_FAIL_MEMORY(reader->error);
    }
    return *slot != ORR_NO_SLOT || ORR_FAIL(reader->error, ORR_BAD_MESSAGE, "unknown entity %s",
                                            orr_describe_object(id).text);
}

// The list may be absent.
static bool check_list(const orr_state_reader *reader, const msgpack_object *list) {
    return !list || orr_is(list, MSGPACK_OBJECT_ARRAY) ||
           ORR_FAIL(reader->error, ORR_BAD_MESSAGE, "a state has %s in place of a list",
                    orr_describe_object(list).text);
}

// `left` has some of the ids of `gone`, in the same order.
static bool read_gone(orr_state_reader *reader, const msgpack_object *gone,
                      const msgpack_object *left) {
    uint32_t next_left = 0;
    for (uint32_t i = 0; i < orr_item_count(gone); i++) {
        uint32_t slot;
        if (!find_slot(reader, orr_get_item(gone, i), false, &slot)) {
            return false;
        }
        orr_entity entity;
        bool only_left = orr_as_unsigned(orr_get_item(left, next_left), &entity) &&
                         entity == orr_entity_at(reader->replica, slot);
        next_left += only_left;
        orr_empty_slot(reader->replica, slot, only_left);
    }
    return check_list(reader, gone) && check_list(reader, left);
}

static orr_track *find_track(const orr_state_reader *reader, const msgpack_object *name) {
    orr_track *track = orr_find_track(reader->replica, orr_as_string(name), reader->error);
    if (track && reader->exact && !track->exact) {
        orr_set_error(reader->error, ORR_BAD_MESSAGE, "%s is not rounded, so it has no exact value",
                      track->component->type->name);
    }
    return track && reader->exact ? track->exact : track;
}

static bool read_unset(orr_state_reader *reader, const msgpack_object *item) {
    uint32_t slot;
    if (!find_slot(reader, orr_get_item(item, 0), false, &slot)) {
        return false;
    }
    const msgpack_object *names = orr_get_item(item, 1);
    for (uint32_t i = 0; i < orr_item_count(names); i++) {
        orr_track *track = find_track(reader, orr_get_item(names, i));
        if (!track) {
            return false;
        }
        orr_detach(track, slot);
    }
    return check_list(reader, names);
}

static void store_lanes(const orr_schema_component *component, uint32_t field, orr_page *page,
                        uint32_t slot, const void *value) {
    const orr_field *declared = &component->type->fields[field];
    const orr_form *form = orr_item_form(declared->form);
    orr_lane *lane = &page->lanes[component->places[field].first];
    for (uint32_t i = 0, count = orr_numeric_count(declared->form); i < count; i++) {
        const char *item = (const char *)value + declared->offset + i * form->size;
        uint64_t code = orr_to_code(form->scalar, item, component->step);
        (lane++)->value[slot % ORR_PAGE_SLOTS] = (uint32_t)code;
        if (form->size == 8) {
            (lane++)->value[slot % ORR_PAGE_SLOTS] = (uint32_t)(code >> 32);
        }
    }
}

static bool read_component(orr_state_reader *reader, orr_track *track, uint32_t slot,
                           const msgpack_object *object) {
    const orr_schema_component *component = track->component;
    bool added = !orr_page_of(track, slot);
    orr_page *page = orr_attach(reader->replica, track, slot);
    if (!page) {
        return ORR_FAIL_MEMORY(reader->error);
    }
    if (component->relation) {
        orr_buffer_clear(&reader->blob);
        orr_pack_object(&reader->blob, object);
        orr_write_blob(&(orr_blob_place){reader->replica, page, 0, slot}, &reader->blob);
        return true;
    }
    msgpack_zone_clear(reader->zone);
    orr_field_mask given;
    orr_value_reader values = {.zone = reader->zone, .any_float = true};
    const void *value = orr_read_fields(&values, component->type, object, &given, reader->error);
    for (uint32_t i = 0; value && i < component->type->field_count; i++) {
        if (!added && !(given >> i & 1)) {
            continue;
        }
        if (component->places[i].blob) {
            orr_buffer_clear(&reader->blob);
            orr_pack_field(&reader->blob, &component->type->fields[i], value, 0);
            orr_write_blob(
                &(orr_blob_place){reader->replica, page, component->places[i].first, slot},
                &reader->blob);
        } else {
            store_lanes(component, i, page, slot, value);
        }
    }
    return value != NULL;
}

static bool read_entity(orr_state_reader *reader, const msgpack_object *item) {
    uint32_t slot;
    if (!find_slot(reader, orr_get_item(item, 0), !reader->exact, &slot)) {
        return false;
    }
    const msgpack_object *components = orr_get_item(item, 1);
    for (uint32_t i = 0; i < orr_key_count(components); i++) {
        const msgpack_object_kv *entry = &components->via.map.ptr[i];
        orr_track *track = find_track(reader, &entry->key);
        if (!track || !read_component(reader, track, slot, &entry->val)) {
            return false;
        }
    }
    return true;
}

static bool read_patch(orr_state_reader *reader, const msgpack_object *item) {
    uint32_t slot;
    orr_track *track = find_slot(reader, orr_get_item(item, 0), false, &slot)
                           ? find_track(reader, orr_get_item(item, 1))
                           : NULL;
    const orr_type *type = track ? track->component->type : NULL;
    const orr_field *field =
        type ? orr_field_named(type, orr_get_item(item, 2), reader->error) : NULL;
    if (!field) {
        return false;
    }
    if (reader->replica->failed) { // a blob may be missing
        return ORR_FAIL_MEMORY(reader->error);
    }
    orr_field_layout layout = track->component->places[field - type->fields];
    if (!orr_page_of(track, slot) || !layout.blob) {
        return ORR_FAIL(reader->error, ORR_BAD_MESSAGE,
                        "entity %s has no %s.%s that can be patched",
                        orr_describe_object(orr_get_item(item, 0)).text, type->name, field->name);
    }
    orr_blob_place place = {reader->replica, orr_activate(track, slot / ORR_PAGE_SLOTS),
                            layout.first, slot, field->form};
    return orr_apply_patch(&place, orr_get_item(item, 3), reader->zone, reader->error) ||
           ORR_FAIL_IN(reader->error, "the patch of %s.%s", type->name, field->name);
}

static bool read_each(orr_state_reader *reader, const msgpack_object *list,
                      bool (*read)(orr_state_reader *, const msgpack_object *)) {
    for (uint32_t i = 0; i < orr_item_count(list); i++) {
        if (!read(reader, orr_get_item(list, i))) {
            return false;
        }
    }
    return check_list(reader, list);
}

bool orr_read_plain(orr_state_reader *reader, const msgpack_object *part) {
    reader->exact = false;
    bool read = read_gone(reader, orr_get_key(part, "gone"), orr_get_key(part, "left")) &&
                read_each(reader, orr_get_key(part, "unset"), read_unset) &&
                read_each(reader, orr_get_key(part, "set"), read_entity) &&
                read_each(reader, orr_get_key(part, "entities"), read_entity) &&
                read_each(reader, orr_get_key(part, "patch"), read_patch);
    reader->exact = true;
    return read && read_each(reader, orr_get_key(part, "exact_unset"), read_unset) &&
           read_each(reader, orr_get_key(part, "exact_set"), read_entity) &&
           read_each(reader, orr_get_key(part, "exact_patch"), read_patch);
}
