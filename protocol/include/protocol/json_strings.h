// Reads back what JSON can only hold as a string, by the rules in json.h.
#pragma once

#include <orrery/type.h>

#include <msgpack.h>

// False, leaving `number` as it is, unless all of the text is one. The text ends in a NUL.
bool orr_parse_number(orr_string text, bool is_float, msgpack_object *number);

// False unless the text, which ends in a NUL, is base64 with its padding. `room` has as many bytes
// as the text, and `bytes` will point to it.
bool orr_decode_base64(orr_string text, uint8_t *room, msgpack_object *bytes);
