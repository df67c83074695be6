// The spatial index. It is no part of the state: it is built when a search needs it, follows small
// changes with a short list of the entities that moved, and gives up on large ones.
//
// The points are in one grid. Each box is in the grid of the level for its size, so that one long
// wall does not widen the search for every pebble. An item that has moved since the build has NaN
// for its x.
#pragma once

#include "space/points.h"

enum {
    ORR__POINT_GROUP = 4, // so many are tested at once, and `points` is padded for that
    ORR__LEVELS = 32,     // each holds boxes up to four times as large as the one before
};

typedef ORR_ARRAY_OF(orr__box) orr__boxes;

typedef struct {
    orr__places places;
    bool current;

    orr__grid point_grid;
    orr__grid levels[ORR__LEVELS];
    uint32_t used_levels; // a bit for each
    ORR_ARRAY_OF(orr__point) points;
    orr__boxes boxes;
    orr_indices starts; // of all the grids

    orr__boxes moved;     // it never grows between builds
    size_t located_count; // of `moved`: the rest have yet to be looked up
    size_t credit;        // the work that `moved` may still cause before a build is cheaper

    double narrowest;        // of the searches since the build
    double narrowest_before; // of those before it
    double least_cell;       // what they asked of the build

    orr_indices buckets; // from here on, scratch that is kept for its memory
    orr_indices found;
    orr__boxes spare_boxes;
} orr__space;

static inline bool orr__has_space(const orr__space *space) {
    return space->places.layouts[ORR__POSITION].component != 0;
}

static inline bool orr__has_z(const orr__space *space) {
    return space->places.layouts[ORR__POSITION].dimensions == 3;
}

// False, with the reason noted, unless the world has a spatial component.
bool orr__check_spatial(orr_world *world);

// Makes the index ready for a search of this width.
bool orr__refresh_space(orr_world *world, double width);

bool orr__build_space(orr_world *world);

uint32_t orr__level_of(const orr__box *box);

// Whether a change to an entity must be told to orr__note_moving.
static inline bool orr__follows_moves(const orr__space *space) {
    return space->current | space->places.written;
}

// Just before a round changes an entity. `commands` is its net change, and `to` its next table.
void orr__note_moving(orr_world *world, uint32_t index, uint32_t to, uint32_t commands);

// Just before a round adds many rows to a table.
void orr__note_arrivals(orr_world *world, uint32_t table);

// At a sync: lets searches see what was written through columns.
void orr__publish_writes(orr_world *world);

// When a component is defined, and when it is forgotten.
void orr__note_defined(orr_world *world, const orr__component *component);
void orr__note_undefined(orr_world *world, orr_component component);

// Leaves an index that is yet to be built.
void orr__free_space(orr_world *world);
