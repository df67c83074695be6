// One seat's component, to and from a struct or msgpack.
#pragma once

#include "replica/pages.h"

// The fields that the last frame changed; all of them if it added the component.
orr_field_mask orr_changed_fields(const orr_track *track, uint32_t seat);

// The component's name, then `{field: value}` for these fields, or a relation's pairs.
void orr_pack_component(orr_buffer *out, const orr_track *track, uint32_t seat,
                        orr_field_mask fields);

// `[id, {Component: ...}]`, for the entity at this seat of `sight->replica`.
void orr_pack_entity(orr_buffer *out, const orr_sight *sight, uint32_t seat);

// Between a field's lanes and its place in `value`, the whole struct.
void orr_store_lanes(const orr_schema_component *component, uint32_t field, orr_page *page,
                     uint32_t seat, const void *value);
void orr_load_lanes(const orr_schema_component *component, uint32_t field, const orr_page *page,
                    uint32_t seat, void *value);

// A blob, in the zone. NULL when out of memory.
const msgpack_object *orr_unpack_blob(msgpack_zone *zone, const orr_page *page, uint32_t blob,
                                      uint32_t seat);

// Whether the entity has the component, and the client may see that.
bool orr_is_in_sight(const orr_sight *sight, const orr_track *track, uint32_t seat);
