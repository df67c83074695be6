// Between msgpack and JSON, by the rules of dumps: `bin` is base64, and integers beyond 2^53 and
// floats that are not finite ("NaN", "Infinity", "-Infinity") are strings.
#pragma once

#include <orrery/error.h>
#include <protocol/buffer.h>

#include <jansson.h>
#include <msgpack.h>

// NULL when out of memory, or for what JSON cannot hold, such as invalid UTF-8.
json_t *orr_to_json(const msgpack_object *object);

void orr_pack_json(orr_buffer *out, json_t *json);

// Both take any JSON value, not only an object or an array.
json_t *orr_parse_json(const char *text, orr_error *error);
bool orr_pack_json_text(orr_buffer *out, const char *text, orr_error *error);
