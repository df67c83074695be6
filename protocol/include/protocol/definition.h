// A component's declaration as msgpack, in a schema or in a `define` edit.
#pragma once

#include <orrery/component.h>
#include <protocol/buffer.h>
#include <protocol/unpack.h>

// `[[name, type]...]`
void orr_pack_field_list(orr_buffer *out, const orr_type *type);

// `{option: value}`, for the options that are set.
void orr_pack_options(orr_buffer *out, const orr_world *world, const orr_component_info *info);

typedef struct {
    orr_component_desc desc; // points into the zone; `base` is left for the caller
    orr_string base;
} orr_definition;

// `fields` is a map or a list of pairs; it and `options` may be NULL. Unless `strict`, an option
// that a later version added is ignored.
bool orr_read_definition(msgpack_zone *zone, const msgpack_object *name,
                         const msgpack_object *fields, const msgpack_object *options, bool strict,
                         orr_definition *definition, orr_error *error);
