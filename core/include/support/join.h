// A spatial join: finds what touches each of many areas, in one pass over the entities and with no
// index of them. When most entities move between two rounds of searches, that is cheaper than
// building the index again.
#pragma once

#include <support/space.h>

typedef struct {
    uint32_t area;
    uint32_t label;
} orr_join_match;

// Empty when zeroed. It is grown with libc's allocator.
typedef struct {
    orr_indices labels; // of what was found, area after area
    orr_indices starts; // by area, and one more: where its labels begin

    // The rest is scratch that is kept for its memory.
    orr_indices bucket_starts;
    orr_indices bucket_areas;
    orr_indices occupied;   // a bit for each bucket that has areas
    orr_indices last_boxes; // by area
    ORR_ARRAY_OF(orr_join_match) matches;
} orr_spatial_join;

// The numbers by which the caller knows the entities of a table of <support/storage.h>, by row.
typedef struct {
    const uint32_t *(*of_table)(const void *context, uint32_t table);
    const void *context;
} orr_row_labels;

// Finds for each area what orr_gather would, but gives labels in place of indices. It writes
// nothing to the world. False when out of memory, or if the areas overlap so much that an index
// would be cheaper.
bool orr_join_areas(const orr_world *world, const orr_area *areas, uint32_t area_count,
                    orr_row_labels labels, orr_spatial_join *join);

void orr_free_spatial_join(orr_spatial_join *join);
