// Checksums of a world's fields, which cost only what was written since they were last updated.
//
// Each is a sum over the entities, so it does not depend on their order or on any other field. Two
// worlds whose components differ can thus be compared on the fields that both have. A number counts
// by its value, whatever its type.
#pragma once

#include <orrery/component.h>

typedef struct orr_checksums orr_checksums;

// NULL when out of memory. They may be destroyed after their world.
orr_checksums *orr_create_checksums(orr_world *world);
void orr_destroy_checksums(orr_checksums *checksums);

// The command buffer must be empty. Sets how many bytes it read. False when out of memory.
bool orr_update_checksums(orr_checksums *checksums, size_t *read_bytes);

// As of the last update. The first is of the generator, the ids and which systems are enabled.
const uint32_t *orr_checksum_values(const orr_checksums *checksums, size_t *count);

// Where a component's begin among those. The first says who holds it, with a relation's targets and
// an opaque value. One for each of its fields follows.
size_t orr_first_checksum(const orr_checksums *checksums, orr_component component);
