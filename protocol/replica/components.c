#include "replica/components.h"
#include "schema/codes.h"
#include "schema/pack_fields.h"

#include <protocol/pack.h>
#include <support/values.h>

orr_field_mask orr_changed_fields(const orr_track *track, uint32_t seat) {
    const orr_page *page = orr_page_of(track, seat);
    if (orr_has_bit(&page->added, seat)) {
        return ORR_ALL_FIELDS;
    }
    if (track->component->relation) {
        return orr_has_bit(&page->blobs[0].changed, seat) ? ORR_ALL_FIELDS : 0;
    }
    orr_field_mask fields = 0;
    for (uint32_t i = 0; i < track->component->type->field_count; i++) {
        orr_field_place place = track->component->places[i];
        bool changed = place.blob && orr_has_bit(&page->blobs[place.first].changed, seat);
        for (uint32_t lane = 0; lane < place.lane_count; lane++) {
            changed |= page->lanes[place.first + lane].step[seat % ORR_PAGE_SEATS] != 0;
        }
        fields |= (orr_field_mask)changed << i;
    }
    return fields;
}

static uint64_t code_of(const orr_field *field, const orr_lane *lanes, uint32_t item,
                        uint32_t seat) {
    uint32_t slot = seat % ORR_PAGE_SEATS;
    if (orr_scalar_size(field->scalar) < 8) {
        return lanes[item].value[slot];
    }
    return lanes[2 * item].value[slot] | (uint64_t)lanes[2 * item + 1].value[slot] << 32;
}

void orr_load_lanes(const orr_schema_component *component, uint32_t field, const orr_page *page,
                    uint32_t seat, void *value) {
    const orr_field *declared = &component->type->fields[field];
    const orr_lane *lanes = &page->lanes[component->places[field].first];
    for (uint32_t i = 0; i < declared->count; i++) {
        char *item = (char *)value + declared->offset + i * orr_scalar_size(declared->scalar);
        orr_from_code(declared->scalar, code_of(declared, lanes, i, seat), component->step, item);
    }
}

void orr_store_lanes(const orr_schema_component *component, uint32_t field, orr_page *page,
                     uint32_t seat, const void *value) {
    const orr_field *declared = &component->type->fields[field];
    uint32_t size = orr_scalar_size(declared->scalar);
    orr_lane *lane = &page->lanes[component->places[field].first];
    for (uint32_t i = 0; i < declared->count; i++) {
        const char *item = (const char *)value + declared->offset + i * size;
        uint64_t code = orr_to_code(declared->scalar, item, component->step);
        (lane++)->value[seat % ORR_PAGE_SEATS] = (uint32_t)code;
        if (size == 8) {
            (lane++)->value[seat % ORR_PAGE_SEATS] = (uint32_t)(code >> 32);
        }
    }
}

static void pack_blob(orr_buffer *out, const orr_page *page, uint32_t blob, uint32_t seat) {
    const orr_shared *value = page->blobs[blob].values[seat % ORR_PAGE_SEATS];
    orr_buffer_append(out, value->data, value->size);
}

const msgpack_object *orr_unpack_blob(msgpack_zone *zone, const orr_page *page, uint32_t blob,
                                      uint32_t seat) {
    const orr_shared *value = page->blobs[blob].values[seat % ORR_PAGE_SEATS];
    msgpack_object *object = orr_zone_allocate(zone, sizeof *object);
    size_t offset = 0;
    bool unpacked = object && msgpack_unpack((const char *)value->data, value->size, &offset, zone,
                                             object) == MSGPACK_UNPACK_SUCCESS;
    return unpacked ? object : NULL;
}

static void pack_field(orr_buffer *out, const orr_schema_component *component, uint32_t field,
                       const orr_page *page, uint32_t seat) {
    const orr_field *declared = &component->type->fields[field];
    orr_field_place place = component->places[field];
    orr_pack_text(out, declared->name);
    if (place.blob) {
        pack_blob(out, page, place.first, seat);
        return;
    }
    if (declared->shape == ORR_ARRAY) {
        orr_pack_array(out, declared->count);
    }
    for (uint32_t i = 0; i < declared->count; i++) {
        uint64_t code = code_of(declared, &page->lanes[place.first], i, seat);
        orr_pack_code(out, declared->scalar, code, component->step);
    }
}

void orr_pack_component(orr_buffer *out, const orr_track *track, uint32_t seat,
                        orr_field_mask fields) {
    const orr_schema_component *component = track->component;
    const orr_page *page = orr_page_of(track, seat);
    orr_pack_text(out, component->type->name);
    if (component->relation) {
        pack_blob(out, page, 0, seat);
        return;
    }
    uint32_t field_count = component->type->field_count;
    orr_pack_map(out, ORR_MIN((uint32_t)__builtin_popcountll(fields), field_count));
    for (uint32_t i = 0; i < field_count; i++) {
        if (fields >> i & 1) {
            pack_field(out, component, i, page, seat);
        }
    }
}

static bool is_owned(const orr_sight *sight, uint32_t seat) {
    const orr_page *page = orr_page_of(&sight->replica->tracks.items[ORR_OWNER - 1], seat);
    return page && page->lanes[0].value[seat % ORR_PAGE_SEATS] == sight->owner;
}

bool orr_is_in_sight(const orr_sight *sight, const orr_track *track, uint32_t seat) {
    return orr_page_of(track, seat) &&
           (orr_in_audience(track, sight->audience) ||
            (sight->owner && orr_in_audience(track, ORR_PRIVATE) && is_owned(sight, seat)));
}

void orr_pack_entity(orr_buffer *out, const orr_sight *sight, uint32_t seat) {
    const orr_track *tracks = sight->replica->tracks.items;
    size_t count = 0;
    for (size_t i = 0; i < sight->replica->tracks.count; i++) {
        count += orr_is_in_sight(sight, &tracks[i], seat);
    }
    orr_pack_array(out, 2);
    orr_pack_unsigned(out, orr_entity_at(sight->replica, seat));
    orr_pack_map(out, count);
    for (size_t i = 0; i < sight->replica->tracks.count; i++) {
        if (orr_is_in_sight(sight, &tracks[i], seat)) {
            orr_pack_component(out, &tracks[i], seat, ORR_ALL_FIELDS);
        }
    }
}
