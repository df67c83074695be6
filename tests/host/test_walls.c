// Views that are limited to a line of sight.
#include "field.h"

#include <orrery/sight.h>

enum {
    SIDE = 40,
    THING_COUNT = 60,
    RADIUS = 14,
};

// Each test runs in a process of its own.
static orr_grid_desc map_desc = {.name = "Map", .width = SIDE, .height = SIDE, .solid = "wall"};
static rig *test;
static field_parts parts;
static orr_grid *map;

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    orr_define(world, &(orr_component_desc){"Position", ORR_FIELDS({"x", "f32"}, {"y", "f32"}),
                                            .spatial = true});
    orr_define_signal(world, &(orr_signal_desc){"bang", ORR_FIELDS({"n", "u32"})});
    orr_grid_desc desc = map_desc;
    desc.fields = ORR_FIELDS({"wall", "bool"});
    orr_define_grid(sim, &desc);
    orr_define_grid(
        sim, &(orr_grid_desc){.name = "Scent", .width = 1, .height = 1, .fields = desc.fields});
}

static const orr_game maze = {"maze", "1", declare};

static void set_up(void) {
    test = create_rig(&(orr_sim_desc){&maze}, (orr_host_limits){0});
    parts.position = orr_find_component(test->world, "Position");
    parts.bang = orr_find_component(test->world, "bang");
    map = orr_find_grid(test->sim, "Map");
}

static void tear_down(void) {
    destroy_rig(test);
}

TestSuite(walls, .init = set_up, .fini = tear_down);

static void set_wall(uint32_t x, uint32_t y, bool solid) {
    cr_assert_eq(orr_set_cell(map, (int32_t)x, (int32_t)y, 0, &solid), ORR_OK);
}

static void bang(orr_entity about, uint32_t n) {
    cr_assert_eq(orr_emit(test->world, &(orr_event){parts.bang, &n, .about = about}), ORR_OK);
}

static bool has_heard(const client *user, uint32_t n) {
    bool heard = false;
    for (size_t i = 0; i < user->events.count; i++) {
        heard |= user->events.items[i] == n;
    }
    return heard;
}

static uint64_t count_matches(client *user, const char *query) {
    uint64_t seq = user->acked_seq + 1;
    say(user, packed_json("{'t': 'query', 'seq': %d, 'q': '%s'}", (int)seq, query));
    run_host(test);
    cr_assert(user->acked_seq == seq && user->ack_error == ORR_OK);
    return user->ack_total;
}

// It stands at (1.5, 1.5), with a wall at (3, 1).
static client *join_by_wall(double radius, double margin) {
    client *user = join_field(test, (client){0});
    orr_entity eye = spawn_at(test, &parts, 1.5F, 1.5F);
    cr_assert(orr_add_view(test->sim,
                           &(orr_view_desc){player_of(user), eye, radius, margin, .walls = map}));
    set_wall(3, 1, true);
    return user;
}

static place random_place(uint64_t *seed) {
    float x = (float)pick(seed, SIDE * 4) / 4;
    return (place){x, (float)pick(seed, SIDE * 4) / 4};
}

static orr_point point_of(orr_entity entity) {
    const place *at = orr_get(test->world, entity, parts.position);
    return (orr_point){at->x, at->y};
}

static void stir(uint64_t *seed, const orr_entity *things) {
    for (int i = 0; i < 8; i++) {
        place at = random_place(seed);
        orr_set(test->world, things[pick(seed, THING_COUNT)], parts.position, &at);
    }
    for (int i = 0; i < 100; i++) {
        place at = random_place(seed);
        set_wall((uint32_t)at.x, (uint32_t)at.y, pick(seed, 8) == 0);
    }
    cr_assert_eq(orr_sync(test->world), ORR_OK);
}

// Returns how many things are within the radius and behind a wall.
static uint32_t check_user(client *user, orr_entity eye, const orr_entity *things) {
    uint32_t seen_count = 0;
    uint32_t walled_count = 0;
    orr_point from = point_of(eye);
    for (uint32_t i = 0; i < THING_COUNT; i++) {
        orr_point to = point_of(things[i]);
        bool near = (to.x - from.x) * (to.x - from.x) + (to.y - from.y) * (to.y - from.y) <=
                    RADIUS * RADIUS;
        bool seen = near && orr_line_of_sight(map, from, to);
        CHECK(orr_sees(test->sim, player_of(user), things[i]) == seen, "rules, thing %u", i);
        CHECK(orr_replica_contains(user->replica, things[i]) == seen, "replica, thing %u", i);
        CHECK(has_heard(user, i) == seen, "event, thing %u", i);
        seen_count += seen;
        walled_count += near && !seen;
    }
    cr_assert_eq(count_matches(user, "Position"), seen_count);
    user->events.count = 0;
    return walled_count;
}

// Enough scenery, which is seen from anywhere, gives the players masks in place of windows.
static void wander(uint64_t seed, uint32_t scenery_count) {
    for (uint32_t i = 0; i < scenery_count; i++) {
        orr_spawn(test->world);
    }
    orr_entity things[THING_COUNT];
    for (size_t i = 0; i < THING_COUNT; i++) {
        place at = random_place(&seed);
        things[i] = spawn_at(test, &parts, at.x, at.y);
    }
    client *users[] = {join_field(test, (client){.encoding = ORR_PLAIN}),
                       join_field(test, (client){.encoding = ORR_PACKED})};
    orr_entity viewers[] = {player_of(users[0]), orr_spawn(test->world)};
    orr_set_in_group(test->sim, player_of(users[1]), viewers[1], true);
    for (size_t i = 0; i < 2; i++) {
        cr_assert(
            orr_add_view(test->sim, &(orr_view_desc){viewers[i], things[i], RADIUS, .walls = map}));
    }
    tick(test);
    uint32_t walled_count = 0;
    for (uint32_t round = 0; round < 60 * seed_count(1); round++) {
        stir(&seed, things);
        for (uint32_t i = 0; i < THING_COUNT; i++) {
            bang(things[i], i);
        }
        tick(test);
        for (size_t i = 0; i < 2; i++) {
            walled_count += check_user(users[i], things[i], things);
        }
    }
    cr_assert_gt(walled_count, 100);
}

Test(walls, windows_events_and_queries_agree_with_the_rules) {
    wander(1, 0);
}

Test(walls, masks_events_and_queries_agree_with_the_rules) {
    wander(2, 1100);
}

Test(walls, a_margin_keeps_nothing_behind_a_wall) {
    client *user = join_by_wall(4, 3);
    orr_entity thing = spawn_at(test, &parts, 1.5F, 4.5F);
    tick(test);
    orr_set(test->world, thing, parts.position, &(place){1.5F, 7.5F});
    bang(thing, 1);
    tick(test);
    cr_assert(orr_replica_contains(user->replica, thing) && has_heard(user, 1));
    set_wall(1, 3, true);
    bang(thing, 2);
    tick(test);
    cr_assert_not(orr_replica_contains(user->replica, thing) || has_heard(user, 2));
}

Test(walls, they_hide_a_child_with_its_parent_and_leave_other_rules_alone) {
    client *user = join_by_wall(SIDE, 0);
    orr_entity spy = spawn_at(test, &parts, 5.5F, 1.5F);
    orr_entity gun = orr_spawn(test->world);
    orr_relate(test->world, gun, ORR_CHILD_OF, spy, NULL);
    set_wall(SIDE - 1, 1, true);
    bang(gun, 1);
    tick(test);
    cr_assert_not(orr_replica_contains(user->replica, gun) || has_heard(user, 1) ||
                  orr_sees(test->sim, player_of(user), gun));
    cr_assert_eq(count_matches(user, "Map"), 2, "parts go by the radius");

    orr_add_view(test->sim, &(orr_view_desc){player_of(user), .max = {9, 9}});
    tick(test);
    cr_assert(orr_replica_contains(user->replica, gun) &&
              orr_sees(test->sim, player_of(user), gun));
}

static orr_sim *copy_sim(void) {
    orr_error error;
    orr_sim *copy = orr_create_sim(&(orr_sim_desc){&maze}, &error);
    orr_load_desc how = {.changed_game = true, .set_aside = true};
    cr_assert(copy && orr_copy_sim(copy, test->sim, &how, &error), "%s", error.message);
    return copy;
}

Test(walls, they_are_saved_and_follow_a_renamed_grid) {
    client *user = join_by_wall(9, 0);
    orr_entity behind = spawn_at(test, &parts, 5.5F, 1.5F);
    orr_entity open = spawn_at(test, &parts, 1.5F, 5.5F);
    tick(test);
    const struct {
        const char *name;
        const char *was;
        bool found;
    } games[] = {{"Map", NULL, true}, {"Level", "Map", true}, {"Level", NULL, false}};
    for (size_t i = 0; i < ORR_COUNT_OF(games); i++) {
        map_desc.name = games[i].name;
        map_desc.was = games[i].was;
        orr_sim *copy = copy_sim();
        cr_assert_not(orr_sees(copy, player_of(user), behind));
        cr_assert_eq(orr_sees(copy, player_of(user), open), games[i].found, "game %zu", i);
        orr_destroy_sim(copy);
    }
}

Test(walls, a_world_without_them_has_no_trace_of_them) {
    orr_entity eye = spawn_at(test, &parts, 0, 0);
    cr_assert(orr_add_view(test->sim, &(orr_view_desc){eye, eye, 5}));
    tick(test);
    cr_assert_not(orr_find_component(test->world, "orrery.ViewWalls"));

    uint64_t hash = orr_hash(test->world);
    cr_assert_eq(orr_begin(test->world), ORR_OK);
    cr_assert(orr_add_view(test->sim, &(orr_view_desc){eye, eye, 5, .walls = map}));
    orr_rollback(test->world);
    cr_assert_eq(orr_hash(test->world), hash);
}

static void assert_refused(orr_view_desc desc, const char *reason) {
    orr_error error = {0};
    orr_divert_errors(test->sim, &error);
    cr_assert_not(orr_add_view(test->sim, &desc));
    orr_divert_errors(test->sim, NULL);
    cr_assert(error.code == ORR_BAD_ARGS && strstr(error.message, reason), "%s", error.message);
}

Test(walls, those_that_cannot_work_are_refused) {
    orr_entity eye = spawn_at(test, &parts, 0, 0);
    orr_sim *other = start_sim(&(orr_sim_desc){&maze});
    assert_refused((orr_view_desc){eye, .max = {5, 5}, .walls = map}, "needs `around`");
    assert_refused((orr_view_desc){eye, eye, 5, .walls = orr_find_grid(test->sim, "Scent")},
                   "no `solid`");
    assert_refused((orr_view_desc){eye, eye, 5, .walls = orr_find_grid(other, "Map")},
                   "another world");
    orr_destroy_sim(other);
}
