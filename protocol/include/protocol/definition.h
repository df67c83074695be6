// Declarations as msgpack, in a schema or in a `define` edit.
#pragma once

#include <orrery/component.h>
#include <protocol/buffer.h>
#include <protocol/unpack.h>
#include <support/named.h>

// `[[name, type]...]`
void orr_pack_field_list(orr_buffer *out, const orr_type *type);

// `{option: value}`, for the options that are set.
void orr_pack_options(orr_buffer *out, const orr_world *world, const orr_component_info *info);

// Packs the key `limits` and its map, unless there are none. Returns how many keys that is.
size_t orr_put_limits(orr_buffer *out, const orr_arg_limit *limits);

// Reads one field's entry in that map, which may be NULL. It leaves `name` for the caller, and an
// absent `min` or `max` is infinite.
orr_arg_limit orr_read_limit(const msgpack_object *bounds);

// Packs the name of an enum or a struct, and its entry in a schema's `types`.
void orr_put_named_type(orr_buffer *out, const orr_form *form);

typedef struct {
    orr_component_desc desc; // points into the zone; `base` is left for the caller
    orr_string base;
} orr_definition;

// `fields` is a map or a list of pairs; it and `options` may be NULL. Unless `strict`, an option
// that a later version added is ignored. The fields may name what is in `types`, which may be NULL.
bool orr_read_definition(const orr_type_set *types, msgpack_zone *zone, const msgpack_object *name,
                         const msgpack_object *fields, const msgpack_object *options, bool strict,
                         orr_definition *definition, orr_error *error);

// It points into the zone.
typedef struct {
    bool is_enum;
    orr_enum_desc enum_desc;
    orr_struct_desc struct_desc;
} orr_named_type;

// Reads one entry of a schema's `types`, which may use the earlier ones in `types`.
bool orr_read_named_type(const orr_type_set *types, msgpack_zone *zone, const msgpack_object *name,
                         const msgpack_object *body, orr_named_type *named, orr_error *error);
