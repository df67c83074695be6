// Keeps a replica up to date with a world, visiting only the chunks, rows and items that were
// written.
#pragma once

#include <protocol/replicas.h>

typedef struct orr_mirror orr_mirror;

// It borrows the world and the schema. NULL when out of memory.
orr_mirror *orr_create_mirror(orr_world *world, const orr_schema *schema);
void orr_destroy_mirror(orr_mirror *mirror);

orr_replica *orr_mirror_replica(const orr_mirror *mirror);
bool orr_mirror_schema(orr_mirror *mirror, const orr_schema *schema);

// Makes one frame. When out of memory it empties the replica, and the next capture starts anew.
bool orr_capture(orr_mirror *mirror);

// Components that are not replicated are mirrored only while an admin is there to see them.
// Adding them makes no frame, so the world must be as it was last captured.
bool orr_mirror_everything(orr_mirror *mirror, bool everything);

// From now on, the rounded components of entities that have an owner are mirrored unrounded too.
// It works as orr_mirror_everything does.
bool orr_mirror_exact(orr_mirror *mirror);

// Of the engine's own entities, only players with an account are mirrored, with just that.
bool orr_is_mirrored_table(const orr_mirror *mirror, uint32_t table);

// Each entity's slot, by orr_entity_index, for the enabled entities of the last capture.
const uint32_t *orr_slots_by_index(const orr_mirror *mirror);

// The same by row, for a mirrored table.
const uint32_t *orr_slots_by_row(const orr_mirror *mirror, uint32_t table);

#define ORR_NO_TABLE UINT32_MAX

typedef struct {
    orr_entity entity;
    uint32_t slot;
    uint32_t table; // of the world; ORR_NO_TABLE if it has gone from the replica
} orr_relocation;

typedef ORR_ARRAY_OF(orr_relocation) orr_relocations;

// Appends the entities that the last capture found to have come or gone, or to have another table,
// owner or parent. One may be there twice. False when out of memory.
bool orr_list_relocations(const orr_mirror *mirror, orr_relocations *moves);
