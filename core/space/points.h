// Going through the entities that have a position, a chunk at a time.
#pragma once

#include "space/grid.h"
#include "space/places.h"

// A plain f32 position with no extent is a point. All else is a box.
typedef enum {
    ORR__POINTS = 1,
    ORR__BOXES = 2,
} orr__item_kind;

typedef struct {
    float at[3];
    uint32_t index;
} orr__point;

// Start it with only the first two fields set.
typedef struct {
    const orr_world *world;
    orr__item_kind kinds;
    uint32_t table;
    uint32_t row;
    uint32_t passed; // items before `rows`
    orr__placed rows;
} orr__cursor;

bool orr__advance_cursor(orr__cursor *at);
uint32_t orr__count_items(const orr_world *world, orr__item_kind kinds);

// Fills a sample whose stride is set.
void orr__sample_items(const orr_world *world, orr__item_kind kinds, orr__sample *sample);

// Where the coordinates of points are, counted in floats.
typedef struct {
    size_t stride;
    size_t offsets[3];
    bool has_z;
} orr__point_format;

#define ORR__PLAIN_XY ((orr__point_format){2, {0, 1}})

orr__point_format orr__format_of(const orr__cursor *at);

static inline bool orr__is_plain_xy(orr__point_format format) {
    return format.stride == 2 && format.offsets[0] == 0;
}

ORR__INLINE orr__point orr__point_at(const orr__placed *rows, orr__point_format format,
                                     size_t row) {
    const float *value = (const float *)rows->positions + row * format.stride;
    float z = format.has_z ? value[format.offsets[2]] : 0;
    return (orr__point){
        {value[format.offsets[0]], value[format.offsets[1]], z},
        orr_entity_index(rows->entities[row]),
    };
}

// Writes the bucket of each of the cursor's points.
void orr__find_buckets(const orr__grid *grid, const orr__cursor *at, uint32_t *buckets);
