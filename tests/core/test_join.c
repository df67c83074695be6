#include "fixture.h"

#include <support/join.h>
#include <support/storage.h>

#include <math.h>
#include <stdlib.h>

WORLD_SUITE(join);

enum {
    POPULATION = 3000,
    BOX_COUNT = 50,
    MOST_AREAS = 120,
    PILED_AREAS = 21,
    STEPS = 16,
};

static uint32_t dimensions;
static orr_component position;

static void scatter(void) {
    static const double wild[] = {NAN, INFINITY, -1e30, 3e38};
    orr_entities all = orr_matches(orr_create_query(world, "const Position"));
    bool is_narrow = orr_describe(world, position)->type->size == dimensions * sizeof(float);
    for (uint32_t i = 0; i < all.count; i++) {
        double wide[3];
        float narrow[3];
        for (uint32_t axis = 0; axis < 3; axis++) {
            wide[axis] = (i + axis) % 97 ? floor(orr_random(world) * 2000) / 2 : wild[i % 4];
            narrow[axis] = (float)wide[axis];
        }
        OK(orr_set(world, all.ids[i], position, is_narrow ? (void *)narrow : (void *)wide));
    }
    SYNC();
}

static void populate(uint32_t dimension_count, const char *scalar) {
    orr_field_desc fields[4] = {{"x", scalar}, {"y", scalar}, {"z", scalar}};
    orr_field_desc sides[4] = {{"x", "f32"}, {"y", "f32"}, {"z", "f32"}};
    dimensions = dimension_count;
    fields[dimensions].name = sides[dimensions].name = NULL;
    position = DEFINE(.name = "Position", .fields = fields, .spatial = true);
    orr_component extent = DEFINE(.name = "Extent", .fields = sides, .extent = true);
    OK(orr_spawn_many(world, POPULATION, ORR_VALUES({position}), NULL));
    OK(orr_spawn_many(world, BOX_COUNT, ORR_VALUES({position}, {extent, (float[]){80, 9, 9}}),
                      NULL));
    cr_assert(orr_spawn_with(world, ORR_VALUES({position}, {extent, (float[]){1e20F, 1e20F, 0}})));
    SYNC();
}

// Whole numbers put some entities right on an edge. A few areas have no end.
static orr_area some_area(void) {
    double radius = orr_random(world) < 0.005 ? INFINITY : floor(orr_random(world) * 40);
    double center[3];
    double max[3];
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = floor(orr_random(world) * 1000);
        max[axis] = center[axis] + radius;
    }
    orr_area area;
    cr_assert(orr_random(world) < 0.5 ? orr_make_ball(world, center, radius, &area)
                                      : orr_make_box(world, center, max, &area));
    return area;
}

// An entity's label is its index.
static const uint32_t *indices_of(const void *context, uint32_t table) {
    static uint32_t indices[POPULATION];
    (void)context;
    orr_table_view rows = orr_view_table(world, table);
    for (uint32_t row = 0; row < rows.row_count; row++) {
        indices[row] = orr_entity_index(rows.entities[row]);
    }
    return indices;
}

static int compare_indices(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void expect_as_searched(const orr_area *area, uint32_t *joined, size_t count) {
    orr_indices found = {0};
    cr_assert(ORR_RESERVE(NULL, &found, 1));
    cr_assert(orr_ready_searches(world, 20, 1) && orr_gather(world, area, &found));
    cr_assert_eq(count, found.count);
    qsort(found.items, count, sizeof *found.items, compare_indices);
    qsort(joined, count, sizeof *joined, compare_indices);
    cr_assert_arr_eq(joined, found.items, count * sizeof *joined);
    ORR_FREE_ARRAY(NULL, &found);
}

static void compare_with_the_index(void) {
    orr_spatial_join join = {0};
    int joined_count = 0;
    for (uint32_t step = 0; step < STEPS; step++) {
        scatter();
        orr_area areas[MOST_AREAS];
        uint32_t area_count = step * MOST_AREAS / STEPS;
        for (uint32_t i = 0; i < area_count; i++) {
            areas[i] = some_area();
        }
        bool joined = orr_join_areas(world, areas, area_count, (orr_row_labels){indices_of}, &join);
        cr_assert_not(orr_is_indexed(world));
        joined_count += joined;
        for (uint32_t i = 0; joined && i < area_count; i++) {
            const uint32_t *starts = join.starts.items;
            expect_as_searched(&areas[i], join.labels.items + starts[i], starts[i + 1] - starts[i]);
        }
    }
    cr_assert_gt(joined_count, STEPS * 3 / 4);
    orr_free_spatial_join(&join);
}

Test(join, finds_what_the_index_does_in_a_plane) {
    populate(2, "f32");
    compare_with_the_index();
}

Test(join, finds_what_the_index_does_in_a_volume) {
    populate(3, "f32");
    compare_with_the_index();
}

Test(join, finds_what_the_index_does_with_wide_positions) {
    populate(2, "f64");
    compare_with_the_index();
}

Test(join, finds_what_the_index_does_where_many_areas_share_a_place) {
    populate(2, "f32");
    scatter();
    orr_area areas[PILED_AREAS];
    for (int i = 0; i < PILED_AREAS; i++) {
        cr_assert(orr_make_ball(world, (double[3]){500 + i, 500}, 150, &areas[i]));
    }
    orr_spatial_join join = {0};
    cr_assert(orr_join_areas(world, areas, PILED_AREAS, (orr_row_labels){indices_of}, &join));
    for (int i = 0; i < PILED_AREAS; i++) {
        const uint32_t *starts = join.starts.items;
        expect_as_searched(&areas[i], join.labels.items + starts[i], starts[i + 1] - starts[i]);
    }
    orr_free_spatial_join(&join);
}

Test(join, declines_when_the_areas_overlap_much) {
    populate(2, "f32");
    scatter();
    orr_area areas[MOST_AREAS];
    for (size_t i = 0; i < MOST_AREAS; i++) {
        cr_assert(orr_make_ball(world, (double[3]){500, 500}, 400, &areas[i]));
    }
    orr_spatial_join join = {0};
    cr_assert(orr_join_areas(world, areas, 2, (orr_row_labels){indices_of}, &join));
    cr_assert_not(orr_join_areas(world, areas, MOST_AREAS, (orr_row_labels){indices_of}, &join));
    orr_free_spatial_join(&join);
}
