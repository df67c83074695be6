#include "crowd.h"

#include <orrery/random.h>
#include <orrery/vectorize.h>

#include <float.h>
#include <string.h>

enum {
    PASSES = 3,  // over the pairs, in a round
    STREAMS = 8, // see part_all
};

bool bodies__gather_crowd(bodies__crowd *crowd, const bodies__index *index) {
    if (!bodies__find_pairs(index, &crowd->pairs) ||
        !ORR_RESERVE(NULL, &crowd->separations, crowd->pairs.count) ||
        !ORR_RESERVE(NULL, &crowd->centers, index->items.count)) {
        return false;
    }
    for (size_t place = 0; place < index->items.count; place++) {
        crowd->centers.items[place] = index->items.items[place].center;
    }
    return true;
}

void bodies__free_crowd(bodies__crowd *crowd) {
    ORR_FREE_ARRAY(NULL, &crowd->pairs);
    ORR_FREE_ARRAY(NULL, &crowd->separations);
    ORR_FREE_ARRAY(NULL, &crowd->centers);
}

// Bodies on the very same spot part in a direction that differs from pair to pair.
static bodies__vector scatter(bodies__pair pair) {
    uint32_t bits = orr_draw_bits(0, pair.a, pair.b);
    bodies__vector way = {(bits & 0xffff) - 32767.5, (bits >> 16) - 32767.5};
    double length = sqrt(bodies__dot(way, way));
    return (bodies__vector){way.x / length, way.y / length};
}

static inline bodies__shape shape_of(const bodies__item *item, bodies__vector center) {
    return (bodies__shape){center.x, center.y, item->reach.x - item->radius,
                           item->reach.y - item->radius, item->radius};
}

static inline bool is_circle(const bodies__item *item) {
    return item->reach.x + item->reach.y == 2.0 * item->radius;
}

ORR_VECTORIZED static void find_separations(bodies__crowd *crowd, const bodies__item *items) {
    const bodies__vector *centers = crowd->centers.items;
    for (size_t i = 0; i < crowd->pairs.count; i++) {
        bodies__pair pair = crowd->pairs.items[i];
        const bodies__item *a = &items[pair.a];
        const bodies__item *b = &items[pair.b];
        bodies__separation *found = &crowd->separations.items[i];
        bodies__vector apart = {centers[pair.a].x - centers[pair.b].x,
                                centers[pair.a].y - centers[pair.b].y};
        double squared = bodies__dot(apart, apart);
        found->share = b->mass / (a->mass + b->mass);
        if (is_circle(a) && is_circle(b) && squared > DBL_MIN) {
            double scale = 1 / sqrt(squared);
            found->normal = (bodies__vector){apart.x * scale, apart.y * scale};
            found->clearance = a->reach.x + b->reach.x;
            continue;
        }
        bodies__shape first = shape_of(a, centers[pair.a]);
        bodies__shape second = shape_of(b, centers[pair.b]);
        bodies__gap gap = bodies__gap_between(&first, &second);
        found->normal = squared > 0 ? gap.normal : scatter(pair);
        found->clearance = bodies__dot(apart, found->normal) - gap.distance;
    }
}

// An x and a y in one register.
typedef double lanes __attribute__((vector_size(2 * sizeof(double))));

static inline lanes load(const bodies__vector *vector) {
    lanes loaded;
    memcpy(&loaded, vector, sizeof loaded);
    return loaded;
}

// Within a round the normal is taken not to turn, so this needs no square root.
static inline void part(bodies__vector *a, bodies__vector *b,
                        const bodies__separation *separation) {
    lanes normal = load(&separation->normal);
    lanes first = load(a);
    lanes second = load(b);
    lanes along = (first - second) * normal;
    double depth = separation->clearance - (along[0] + along[1]);
    lanes push = normal * (fabs(depth) + depth); // twice the depth, or 0, with no branch
    first += push * (separation->share / 2);
    second -= push * (0.5 - separation->share / 2);
    memcpy(a, &first, sizeof first);
    memcpy(b, &second, sizeof second);
}

// Neighbors in the list share a body, so each would have to wait for the last one's result. Going
// through several stretches of the list in step lets the processor overlap them.
ORR_VECTORIZED static void part_all(bodies__crowd *crowd) {
    const bodies__pair *pairs = crowd->pairs.items;
    const bodies__separation *separations = crowd->separations.items;
    bodies__vector *centers = crowd->centers.items;
    size_t count = crowd->pairs.count;
    size_t stretch = count / STREAMS + 1;
    for (size_t first = 0; first < stretch; first++) {
        for (size_t i = first; i < count; i += stretch) {
            part(&centers[pairs[i].a], &centers[pairs[i].b], &separations[i]);
        }
    }
}

void bodies__part_crowd(bodies__crowd *crowd, const bodies__index *index) {
    find_separations(crowd, index->items.items);
    for (int pass = 0; pass < PASSES; pass++) {
        part_all(crowd);
    }
}
