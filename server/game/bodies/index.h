// Finds the bodies whose bounds overlap a box. It is built anew for each use.
//
// Bodies of like size share a level, whose cells are as large as the largest of them. A level's
// cells wrap around in a table whose size follows the number of bodies, so empty space is free.
// Each row of the table runs on into the next, and the last into the first.
#pragma once

#include "shape.h"

enum {
    BODIES__LEVELS = 8,     // Each is for bodies a quarter the size of the last one's.
    BODIES__MAX_PAIRS = 16, // that one item adds, which keeps a pile's cost linear
};

typedef struct {
    bodies__vector center;
    bodies__vector reach;
    uint32_t layer;
    uint32_t mask;

    // The index only carries these three.
    float radius;
    float mass;
    uint32_t body; // the caller's number for it

    // The build sets these.
    uint32_t bucket;
    uint32_t place; // in `items`
} bodies__item;

typedef struct {
    uint32_t count;
    uint32_t first_bucket;
    uint32_t row_size;     // in buckets; a power of two
    uint32_t bucket_count; // likewise
    double reach;          // the largest of its items'
    double cells_per_unit;
} bodies__level;

typedef struct {
    ORR_ARRAY_OF(bodies__item) added; // Fill this, and then build.
    ORR_ARRAY_OF(bodies__item) items; // by level, from the largest bodies down, and then by cell
    ORR_ARRAY_OF(uint32_t) starts;    // by bucket
    ORR_ARRAY_OF(uint32_t) order;     // by place: where the item is in `added`
    bodies__level levels[BODIES__LEVELS];
} bodies__index;

// No cell is narrower than `least_cell`, which should be about the width of a usual search. Returns
// false when out of memory.
bool bodies__build_index(bodies__index *index, double least_cell);
void bodies__free_index(bodies__index *index);

// Writes the places in `items` of those that overlap the box and whose layers meet its own, and
// returns how many there are. It stops at `limit`, and `found` needs room for as many.
uint32_t bodies__search(const bodies__index *index, const bodies__item *box, uint32_t *found,
                        uint32_t limit);

// Two places in `items`.
typedef struct {
    uint32_t a;
    uint32_t b;
} bodies__pair;

typedef ORR_ARRAY_OF(bodies__pair) bodies__pairs;

// Lists once each pair of items that would find each other. Returns false when out of memory.
bool bodies__find_pairs(const bodies__index *index, bodies__pairs *pairs);

// The exponent of a number that is not negative, as in a double, but without its bias.
int32_t bodies__exponent(double size);
