// An entry's payload describes itself: fields and enums' members go by name. So it can be read
// after a migration, and by another version of the game.
#pragma once

#include <orrery/datum.h>
#include <orrery/ecs.h>
#include <support/arena.h>

// An arena holds all that these functions return. If it has failed, that is nil, empty or NULL.

// Returns a map of the value's fields, which borrows the value's text. A field of type `any` is
// given as its bytes, and a map whose keys are not strings as a list of keys and values in turn.
orr_datum orr_value_to_datum(orr_arena *arena, const orr_type *type, const void *value);

// The reverse, which borrows the datum's text. A field is found by its name or its `was`. One that
// the datum lacks has its default, and one that the type lacks is left out. Returns NULL if a value
// does not fit its field.
void *orr_datum_to_value(orr_arena *arena, const orr_type *type, const orr_datum *datum,
                         orr_error *error);

orr_bytes orr_pack_payload(orr_arena *arena, const orr_datum *datum);

// Never NULL: bytes that are no datum give nil. The text is the payload's own, and has no NUL.
const orr_datum *orr_unpack_payload(orr_arena *arena, orr_bytes payload);

// Never NULL: it gives nil unless `map` is a map with this key.
const orr_datum *orr_payload_member(const orr_datum *map, const char *key);

// Finds a component or a signal by its name, or else by its `was`. Returns 0 if there is none.
orr_component orr_find_renamed(const orr_world *world, orr_string name);
