#include "fixture.h"

#include <support/space.h>
#include <support/storage.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

WORLD_SUITE(space);

typedef struct {
    float x;
    float y;
} xy;

static orr_component Position, Extent;

static void define_plane(void) {
    const orr_field_desc *fields = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    Position = DEFINE(.name = "Position", .fields = fields, .spatial = true);
    Extent = DEFINE(.name = "Extent", .fields = fields, .extent = true);
}

static orr_entity put(float x, float y) {
    return orr_spawn_with(world, ORR_VALUES({Position, &(xy){x, y}}));
}

static orr_entities near(double x, double y, double radius) {
    return orr_near(world, (orr_point){x, y}, radius);
}

Test(space, near_is_euclidean_inclusive_and_by_id) {
    define_plane();
    orr_entity edge = put(3, 4);
    put(4, 4);
    orr_entity center = put(0, 0);
    cr_assert_eq(near(0, 0, 5).count, 0);
    SYNC();
    ARE(near(0, 0, 5), edge, center);
    ARE(near(0, 0, nextafter(5, 0)), center);
    ARE(orr_in_box(world, (orr_point){0, 0, 9}, (orr_point){3, 4, 9}), edge, center);
}

Test(space, a_filter_leaves_only_its_matches) {
    define_plane();
    orr_entity plain = put(1, 0);
    orr_entity tagged = put(2, 0);
    orr_entity friend = put(3, 0);
    orr_entity far = put(50, 0);
    for (const orr_entity *each = (orr_entity[]){tagged, friend, far, 0}; *each; each++) {
        OK(orr_set(world, *each, D, NULL));
    }
    relate(tagged, ORR_CHILD_OF, plain);
    relate(friend, ORR_CHILD_OF, far);
    SYNC();
    orr_query *enemies = orr_create_query(world, "D");
    orr_query *followers = orr_create_query(world, "parent D");
    ARE(orr_near_matching(world, (orr_point){0}, 5, enemies), tagged, friend);
    ARE(orr_near_matching(world, (orr_point){0}, 5, followers), friend);
    ARE(orr_in_box_matching(world, (orr_point){0}, (orr_point){2}, enemies), tagged);
    orr_hits hits =
        orr_cast_ray_matching(world, &(orr_ray){.direction = {1}, .length = 9}, enemies);
    cr_assert(hits.count == 2 && hits.items[0].entity == tagged && hits.items[1].distance == 3);
}

Test(space, a_world_without_a_spatial_component_says_so) {
    cr_assert_eq(near(0, 0, 1).count, 0);
    FAILED(ORR_MISUSE, "spatial");
    orr_indices found = {0};
    orr_area ball;
    cr_assert(orr_make_ball(world, (double[3]){0}, 1, &ball));
    cr_assert(orr_ready_searches(world, 2, 1) && orr_gather(world, &ball, &found));
    cr_assert_eq(found.count, 0);
}

Test(space, a_world_has_one_extent_component) {
    define_plane();
    orr_component_desc other = orr_describe(world, Extent)->options;
    other.name = "Size";
    cr_assert_eq(orr_define(world, &other), 0);
    FAILED(ORR_BAD_ARGS, "\"Extent\" is already");
}

Test(space, a_long_wall_is_found_from_either_end_after_a_load) {
    define_plane();
    orr_entity wall = put(0, 0);
    OK(orr_set(world, wall, Extent, &(xy){1000, 1}));
    SYNC();
    image saved = save(world);
    orr_destroy_world(world);
    set_up();
    OK(orr_load(world, saved.items, saved.count));
    free_image(&saved);
    ARE(near(-1003, 5, 5), wall);
    ARE(near(1001, 0, 1), wall);
    cr_assert_eq(near(1004, 5, 5).count, 0);
}

Test(space, a_ray_answers_by_distance_then_id) {
    define_plane();
    orr_entity far = put(20, 0);
    orr_entity left = put(10, 3);
    orr_entity right = put(10, -3);
    orr_entity wall = put(9, 50);
    put(-6, 0);
    put(26, 0);
    OK(orr_set(world, wall, Extent, &(xy){1, 60}));
    SYNC();
    orr_hits hits = orr_cast_ray(world, &(orr_ray){.direction = {2}, .length = 20, .radius = 5});
    orr_hit expected[] = {{wall, 3}, {left, 6}, {right, 6}, {far, 15}};
    cr_assert_eq(hits.count, 4);
    cr_assert_arr_eq(hits.items, expected, sizeof expected);
    cr_assert_eq(orr_cast_ray(world, &(orr_ray){.length = 1}).count, 0);
    FAILED(ORR_BAD_ARGS, "direction");
}

static void leap_then_ask(orr_chunk *chunk) {
    xy *position = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        position[i].y += 100;
    }
    if (chunk->count < ORR_CHUNK_ROWS) {
        double point[3];
        cr_assert(orr_locate(world, chunk->entities[0], point));
        note("%g:%u", point[1], near(0, point[1], 0).count);
    }
}

Test(space, a_system_sees_positions_as_of_the_last_sync) {
    define_plane();
    OK(orr_spawn_many(world, 2500, ORR_VALUES({Position}), NULL));
    OK(orr_add_system(world, &(orr_system_desc){"leap", "Position", leap_then_ask}));
    OK(orr_tick(world));
    cr_assert_eq(near(0, 100, 0).count, 2500);
    OK(orr_tick(world));
    OK(orr_tick(world));
    NOTED("0:2500 100:2500 200:2500");
}

Test(space, a_write_through_an_heir_of_the_position_moves_its_entity) {
    define_plane();
    orr_component Heir = DEFINE("Heir", ORR_FIELDS({"x", "f32"}, {"y", "f32"}), .base = Position);
    OK(orr_spawn_many(world, 2500, ORR_VALUES({Heir}), NULL));
    OK(orr_add_system(world, &(orr_system_desc){"leap", "Heir", leap_then_ask}));
    SYNC();
    cr_assert_eq(near(0, 0, 0).count, 2500);
    OK(orr_tick(world));
    cr_assert_eq(near(0, 100, 0).count, 2500);
    NOTED("0:2500");
}

static void count_neighbours(const orr_change *change) {
    note("%u", orr_near(change->world, (orr_point){0}, 1).count);
}

Test(space, a_hook_sees_the_same_whether_or_not_anyone_asked_before) {
    define_plane();
    orr_add_hook(world, &(orr_hook_desc){"Position", NULL, count_neighbours, count_neighbours});
    for (int asked = 0; asked < 2; asked++) {
        orr_entity first = put(0, 0);
        orr_entity second = put(0, 0);
        SYNC();
        OK(orr_destroy(world, first));
        OK(orr_destroy(world, second));
        SYNC();
        NOTED("1 2 2 1");
    }
}

// The rest compares searches with a test of every entity, in worlds of every awkward kind.

enum {
    POPULATION = 1500
};

typedef struct {
    orr_entity id;
    double center[3];
    double half[3];
    bool disabled;
} body;

static struct {
    body bodies[POPULATION];
    bool wide;
    int dimensions;
    int spread;
} scene;

static double between(double low, double high) {
    return low + (high - low) * orr_random(world);
}

static double coordinate(void) {
    static const double wild[] = {NAN, INFINITY, -INFINITY, 1e30, -1e30, 3e38, 1e-40, 0};
    double value = scene.spread == 0   ? between(-500, 500)
                   : scene.spread == 1 ? floor(between(0, 3)) * 1e6 + between(0, 20)
                                       : floor(between(0, 12));
    value = orr_random(world) < 0.02 ? wild[orr_random_bits(world) % 8] : value;
    return scene.wide ? value : (float)value;
}

static void store(void *place, const double values[3]) {
    for (int axis = 0; axis < scene.dimensions; axis++) {
        if (scene.wide) {
            ((double *)place)[axis] = values[axis];
        } else {
            ((float *)place)[axis] = (float)values[axis];
        }
    }
}

static void relocate(body *one, void *place) {
    for (int axis = 0; axis < scene.dimensions; axis++) {
        one->center[axis] = coordinate();
    }
    store(place, one->center);
}

static void change(body *one) {
    double value[3];
    uint64_t choice = one->id ? orr_random_bits(world) % 8 : 0;
    if (choice == 0) {
        OK(orr_destroy(world, one->id));
        *one = (body){spawn()};
    } else if (choice == 1) {
        one->disabled = !one->disabled;
        OK((one->disabled ? orr_disable : orr_enable)(world, one->id));
        return;
    } else if (choice == 2) {
        set(one->id, A, 1);
        return;
    }
    relocate(one, value);
    OK(orr_set(world, one->id, Position, value));
    if (orr_random(world) < 0.2) {
        for (int axis = 0; axis < scene.dimensions; axis++) {
            one->half[axis] = (float)exp(between(-3, 6));
        }
        store(value, one->half);
        OK(orr_set(world, one->id, Extent, value));
    }
}

static void write_a_few(orr_chunk *chunk) {
    for (body *one = scene.bodies; one < scene.bodies + 5; one++) {
        if (one->id == chunk->entities[0]) {
            relocate(one, orr_column(chunk, 0));
        }
    }
}

static int compare_ids(const void *a, const void *b) {
    return (*(const orr_entity *)a > *(const orr_entity *)b) -
           (*(const orr_entity *)a < *(const orr_entity *)b);
}

static void expect_touching(orr_entities found, const double at[3], double radius, bool box) {
    orr_entity expected[POPULATION + 1] = {0};
    size_t count = 0;
    for (const body *one = scene.bodies; one < scene.bodies + POPULATION; one++) {
        double squared = 0;
        bool overlaps = true;
        for (int axis = 0; axis < 3; axis++) {
            double gap = fabs(one->center[axis] - at[axis]) - one->half[axis];
            squared += gap < 0 ? 0 : gap * gap;
            overlaps &= one->center[axis] + one->half[axis] >= at[axis] - radius &&
                        one->center[axis] - one->half[axis] <= at[axis] + radius;
        }
        bool touches =
            box ? overlaps : squared <= radius * radius && isfinite(at[0] + at[1] + at[2]);
        if (touches && !one->disabled) {
            expected[count++] = one->id;
        }
    }
    qsort(expected, count, sizeof *expected, compare_ids);
    cr_assert(same_ids(found, expected), "found %u, not %zu", found.count, count);
}

// A ray without end uses no grid, so its first hits are what a shorter one must find.
static void expect_ray(orr_point origin, double radius) {
    orr_ray ray = {origin, {between(-1, 1), between(-1, 1), between(-1, 1)}, INFINITY, radius};
    orr_hits all = orr_cast_ray(world, &ray);
    ray.length = exp(between(0, 7));
    orr_hits some = orr_cast_ray(world, &ray);
    while (all.count > 0 && all.items[all.count - 1].distance > ray.length) {
        all.count--;
    }
    cr_assert_eq(some.count, all.count);
    cr_assert(all.count == 0 || memcmp(some.items, all.items, all.count * sizeof(orr_hit)) == 0);
}

static void search_somewhere(void) {
    double at[3] = {coordinate(), coordinate(), scene.dimensions == 3 ? coordinate() : 0};
    double size = floor(exp(between(-1, 6)));
    orr_point center = {at[0], at[1], at[2]};
    expect_touching(orr_near(world, center, size), at, size, false);
    expect_touching(orr_in_box(world, (orr_point){at[0] - size, at[1] - size, at[2] - size},
                               (orr_point){at[0] + size, at[1] + size, at[2] + size}),
                    at, size, true);
    expect_ray(center, size / 8);
}

Test(space, searches_agree_with_testing_everyone_among_nan_huge_values_and_clusters) {
    for (int kind = 0; kind < 12; kind++) {
        tear_down();
        set_up_with(&(orr_world_desc){.seed = (uint64_t)kind});
        memset(&scene, 0, sizeof scene);
        scene.wide = kind % 2;
        scene.dimensions = 2 + kind / 2 % 2;
        scene.spread = kind / 4;
        const char *type = scene.wide ? "f64" : "f32";
        orr_field_desc fields[4] = {{"x", type}, {"y", type}, {"z", type}};
        fields[scene.dimensions].name = NULL;
        Position = DEFINE(.name = "Position", .fields = fields, .spatial = true);
        Extent = DEFINE(.name = "Extent", .fields = fields, .extent = true);
        orr_query *placed = orr_create_query(world, "Position");
        for (int step = 0; step < 120; step++) {
            size_t count = step % 50 == 0 ? POPULATION : 3;
            for (size_t i = 0; i < count; i++) {
                change(&scene.bodies[count == POPULATION ? i : orr_random_bits(world) % 80]);
            }
            OK(orr_sync(world));
            if (step % 3 == 0) {
                OK(orr_each_entity(placed, write_a_few, NULL));
                OK(orr_sync(world));
            }
            if (step % 4 != 0) {
                search_somewhere();
            }
        }
    }
}
