// Random scenes, held to brute force that shares no geometry with the room.
#include "scene.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    SIDE = 24,
    CELLS = SIDE * SIDE,
};

// Each test runs in a process of its own.
static bodies__scene scene;
static uint8_t solid[CELLS];
static uint32_t seed;
static uint32_t draws;

static void tear_down(void) {
    bodies__free_scene(&scene);
}

TestSuite(scene, .fini = tear_down);

static uint32_t seed_count(void) {
    const char *text = getenv("ORRERY_TEST_SEEDS");
    return text ? (uint32_t)strtoul(text, NULL, 10) : 12;
}

static double between(double low, double high) {
    return low + (high - low) * orr_draw(seed, 1, draws++);
}

static bool chance(double share) {
    return between(0, 1) < share;
}

static void start(double wall_share, double cell) {
    scene.bodies.count = 0;
    scene.walls = (bodies__walls){solid, SIDE, SIDE, cell};
    for (size_t i = 0; i < CELLS; i++) {
        solid[i] = chance(wall_share);
    }
}

static bodies__body *add(bodies__shape shape) {
    bodies__body body = {{shape}, scene.bodies.count + 2, 1, 1, 1, UINT32_MAX};
    cr_assert(ORR_PUSH(NULL, &scene.bodies, body));
    return &scene.bodies.items[scene.bodies.count - 1];
}

// A point, a circle, a box or a rounded box, at most `size` across.
static bodies__shape random_shape(double x, double y, double size) {
    bool is_round = chance(0.6);
    bool is_box = chance(0.5);
    double most = size / (is_round && is_box ? 4 : 2);
    return (bodies__shape){x, y, is_box ? between(0, most) : 0, is_box ? between(0, most) : 0,
                           is_round ? between(0, most) : 0};
}

// It rounds positions as a component of f32 does.
static void step(void) {
    for (size_t i = 0; i < scene.bodies.count; i++) {
        bodies__mover *mover = &scene.bodies.items[i].mover;
        mover->blocked = mover->grounded = false;
        bodies__prepare(&scene.walls, mover);
    }
    cr_assert(bodies__step(&scene, 1.0 / 30));
    for (size_t i = 0; i < scene.bodies.count; i++) {
        bodies__shape *shape = &scene.bodies.items[i].mover.shape;
        volatile float x = (float)shape->x; // or gcc 12 may drop the rounding of the pair
        shape->x = x;
        shape->y = (float)shape->y;
    }
    cr_assert(bodies__find_contacts(&scene));
}

static double gap(bodies__shape a, bodies__shape b) {
    double x = fmax(a.x - a.half_x - (b.x + b.half_x), b.x - b.half_x - (a.x + a.half_x));
    double y = fmax(a.y - a.half_y - (b.y + b.half_y), b.y - b.half_y - (a.y + a.half_y));
    return hypot(fmax(x, 0), fmax(y, 0)) + fmin(fmax(x, y), 0) - a.radius - b.radius;
}

static double gap_to_walls(bodies__shape shape) {
    double cell = scene.walls.cell;
    double least = fmin(fmin(shape.x, SIDE * cell - shape.x) - shape.half_x,
                        fmin(shape.y, SIDE * cell - shape.y) - shape.half_y) -
                   shape.radius;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            bodies__shape wall = {(x + 0.5) * cell, (y + 0.5) * cell, cell / 2, cell / 2};
            least = solid[y * SIDE + x] ? fmin(least, gap(shape, wall)) : least;
        }
    }
    return least;
}

static void flood(uint16_t *rooms, int x, int y, uint16_t room) {
    if (x >= 0 && x < SIDE && y >= 0 && y < SIDE && !solid[y * SIDE + x] && !rooms[y * SIDE + x]) {
        rooms[y * SIDE + x] = room;
        flood(rooms, x - 1, y, room);
        flood(rooms, x + 1, y, room);
        flood(rooms, x, y - 1, room);
        flood(rooms, x, y + 1, room);
    }
}

static uint16_t room_of(const uint16_t *rooms, bodies__shape shape) {
    return rooms[(int)(shape.y / scene.walls.cell) * SIDE + (int)(shape.x / scene.walls.cell)];
}

static void hurl(bodies__body *body, double cell) {
    double speed = cell * (chance(0.1) ? 1e25 : pow(10, between(-2, 4)));
    double slope = chance(0.2) ? round(between(-1, 1)) : between(-1, 1);
    speed *= chance(0.5) ? -1 : 1;
    body->mover.velocity = chance(0.5) ? (bodies__vector){speed, speed * slope}
                                       : (bodies__vector){speed * slope, speed};
}

// Nearly half of the cells are solid, so most rooms are sealed, and many only at a corner.
Test(scene, no_body_enters_a_wall_or_leaves_its_room) {
    for (seed = 1; seed <= seed_count(); seed++) {
        double cell = seed % 3 == 0 ? 1 : seed % 3 == 1 ? 16 : 0.3;
        start(0.45, cell);
        uint16_t rooms[CELLS] = {0};
        uint16_t homes[CELLS];
        for (int i = 0; i < CELLS; i++) {
            int row = i / SIDE;
            flood(rooms, i % SIDE, row, (uint16_t)(i + 1));
            if (!solid[i] && chance(0.3)) {
                homes[scene.bodies.count] = rooms[i];
                bodies__shape shape =
                    random_shape((i % SIDE + 0.5) * cell, (row + 0.5) * cell, cell);
                add(shape)->mass = chance(0.1) ? 0 : (float)pow(10, between(-3, 3));
            }
        }
        for (int tick = 0; tick < 40; tick++) {
            for (size_t i = 0; i < scene.bodies.count; i++) {
                hurl(&scene.bodies.items[i], cell);
            }
            step();
            for (size_t i = 0; i < scene.bodies.count; i++) {
                const bodies__mover *mover = &scene.bodies.items[i].mover;
                if (!(gap_to_walls(mover->shape) >= -1.5 * mover->slop) ||
                    room_of(rooms, mover->shape) != homes[i]) {
                    cr_assert_fail("seed %u, tick %d: body %zu", seed, tick, i);
                }
            }
        }
    }
}

// With no grid, the pen is four thin static bodies around a round one.
Test(scene, no_body_passes_through_a_static_one) {
    for (seed = 1; seed <= seed_count(); seed++) {
        scene.bodies.count = 0;
        add((bodies__shape){-5, 0, 0, 5})->mass = 0;
        add((bodies__shape){5, 0, 0.01, 5})->mass = 0;
        add((bodies__shape){0, -5, 5, 0, 0.01})->mass = 0;
        add((bodies__shape){0, 5, 5, 0})->mass = 0;
        add((bodies__shape){0, 0, 0, 0, 1})->mass = 0;
        for (int i = 0; i < 40; i++) {
            add(random_shape(between(2, 4), between(-4, 4), 1));
        }
        for (int tick = 0; tick < 60; tick++) {
            for (size_t i = 5; i < scene.bodies.count; i++) {
                hurl(&scene.bodies.items[i], 1);
            }
            step();
            for (size_t i = 5; i < scene.bodies.count; i++) {
                bodies__shape shape = scene.bodies.items[i].mover.shape;
                if (!(fmax(fabs(shape.x), fabs(shape.y)) < 5 &&
                      gap(shape, scene.bodies.items[4].mover.shape) > -1e-4)) {
                    cr_assert_fail("seed %u, tick %d: body %zu", seed, tick, i);
                }
            }
        }
    }
}

Test(scene, a_body_that_is_put_anywhere_gets_out_of_the_walls) {
    for (seed = 1; seed <= seed_count(); seed++) {
        start(0.6, 1);
        for (int i = 0; i < 100; i++) {
            add(random_shape(between(-5, SIDE + 5), between(-5, SIDE + 5), 1));
        }
        step();
        for (size_t i = 0; i < scene.bodies.count; i++) {
            cr_assert(gap_to_walls(scene.bodies.items[i].mover.shape) > -1e-4, "seed %u", seed);
        }
    }
}

static size_t check_contacts_of(const bodies__body *a, size_t next) {
    for (size_t i = 0; a->signals && i < scene.bodies.count; i++) {
        const bodies__body *b = &scene.bodies.items[i];
        if (a != b && a->layer & b->mask && b->layer & a->mask &&
            gap(a->mover.shape, b->mover.shape) <= 2 * fmax(a->mover.slop, b->mover.slop)) {
            cr_assert(next < scene.contacts.count &&
                          scene.contacts.items[next].entity == a->entity &&
                          scene.contacts.items[next].other == b->entity,
                      "seed %u", seed);
            next++;
        }
    }
    return next;
}

Test(scene, contacts_equal_brute_force) {
    size_t total = 0;
    for (seed = 1; seed <= seed_count(); seed++) {
        start(0.1, 1);
        scene.walls.solid = seed % 2 ? solid : NULL;
        double low = seed % 2 ? 0 : -SIDE;
        for (int i = 0; i < 150; i++) {
            double far = chance(0.02) ? 1e6 : 1;
            double size = chance(0.03) ? 30 : pow(10, between(-2, 0.7));
            bodies__body *body =
                add(random_shape(between(low, SIDE) * far, between(low, SIDE), size));
            body->mover.velocity = (bodies__vector){between(-9, 9), between(-9, 9)};
            body->mass = chance(0.2) ? 0 : 1;
            body->layer = (uint32_t)between(0, 8);
            body->mask = (uint32_t)between(0, 8);
            body->sensor = chance(0.3);
            body->signals = body->sensor || chance(0.5);
        }
        for (int tick = 0; tick < 5; tick++) {
            step();
            size_t count = 0;
            for (size_t i = 0; i < scene.bodies.count; i++) {
                count = check_contacts_of(&scene.bodies.items[i], count);
            }
            cr_assert_eq(count, scene.contacts.count, "seed %u", seed);
            total += count;
        }
    }
    cr_assert_gt(total, 20 * seed_count());
}

Test(scene, pairs_that_push_equal_brute_force) {
    for (seed = 1; seed <= seed_count(); seed++) {
        scene.bodies.count = 0;
        size_t expected = 0;
        for (size_t i = 0; i < 200; i++) {
            double size = seed % 2 ? pow(10, between(-2, 0.9)) : between(2, 3);
            bodies__shape shape = {between(-20, 20), between(-20, 20), size / 2,
                                   between(0, size / 2)};
            add(shape);
            for (size_t j = 0; j < i; j++) {
                expected += gap(shape, scene.bodies.items[j].mover.shape) <= 0;
            }
        }
        step();
        cr_assert_eq(scene.crowd.pairs.count, expected, "seed %u", seed);
    }
}

Test(scene, the_seams_of_a_floor_catch_nothing) {
    for (seed = 1; seed <= 10 * seed_count(); seed++) {
        start(0, 1);
        memset(solid + 20 * SIDE, 1, SIDE);
        scene.gravity = (bodies__vector){0, between(1, 100)};
        scene.walls.up = (bodies__vector){0, -1};
        bodies__body *body = add(random_shape(2, 0, 2));
        body->mover.shape.y = 20 - bodies__reach(&body->mover.shape).y - 1e-4;
        double speed = between(0.1, 9);
        body->mover.velocity.x = speed;
        for (int tick = 0; tick < 60; tick++) {
            step();
            cr_assert(body->mover.grounded && body->mover.velocity.x == speed, "seed %u", seed);
        }
        cr_assert_float_eq(body->mover.shape.x, 2 + 2 * speed, 1e-4, "seed %u", seed);
    }
}

Test(scene, a_pile_costs_a_few_pairs_for_each_body_and_spreads_out) {
    for (int i = 0; i < 1000; i++) {
        add((bodies__shape){3, 3, .radius = 0.3});
    }
    for (int tick = 0; tick < 200; tick++) {
        step();
        cr_assert_leq(scene.crowd.pairs.count, 16 * 1000);
    }
    double deepest = 0;
    for (size_t i = 0; i < 1000; i++) {
        for (size_t j = 0; j < i; j++) {
            deepest = fmin(
                deepest, gap(scene.bodies.items[i].mover.shape, scene.bodies.items[j].mover.shape));
        }
    }
    cr_assert_gt(deepest, -0.06);
}
