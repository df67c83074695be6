// What a client without the feature `types` sends and is sent. It takes an enum for a string. Any
// other field of a type that the first release lacked is boxed: it is `bytes` that hold its
// msgpack.
#pragma once

#include <protocol/request.h>
#include <protocol/schema.h>

bool orr_is_boxed(const orr_form *form);
bool orr_has_boxes(const orr_type *type);

// Whether a client with these features gets another schema than `packed`, and so may get boxes.
static inline bool orr_needs_boxes(const orr_schema *schema, uint32_t features) {
    return schema->boxed.size > 0 && !(features & ORR_FEATURE_TYPES);
}

static inline const orr_buffer *orr_schema_for(const orr_schema *schema, uint32_t features) {
    return orr_needs_boxes(schema, features) ? &schema->boxed : &schema->packed;
}

// Fills in `boxed`, from the object that the schema was read from. False when out of memory.
bool orr_box_schema(orr_schema *schema, const msgpack_object *object);

// Each copies valid msgpack, with its fields boxed: a relation's pairs, or an event's `[name,
// args]`. What has another shape is copied as it is.
void orr_box_pairs(orr_buffer *out, const orr_type *type, orr_bytes pairs);
void orr_box_event(orr_buffer *out, const orr_schema *schema, orr_bytes event);

// As orr_pack_fields, with no rounding.
void orr_pack_boxed_fields(orr_buffer *out, const orr_type *type, const void *value);

// Puts each box's value in its place, so that a world and its journal know only one spelling. An
// empty box leaves its field out. A bad one becomes a value that no field takes, since a fault must
// be answered in the order of the requests. `features` are its sender's.
void orr_unbox_request(orr_request *request, const orr_schema *schema, uint32_t features);

enum {
    ORR_BAD_BOX = 127 // the type of an empty msgpack extension
};

static inline bool orr_is_bad_box(const msgpack_object *object) {
    return orr_is(object, MSGPACK_OBJECT_EXT) && object->via.ext.type == ORR_BAD_BOX;
}
