#include "field.h"

#include <math.h>

// Each test runs in a process of its own. The two players differ in their encoding, and the test
// gives them the same rules.
static rig *test;
static field_parts parts;
static client *users[2];

#define EACH_USER(user) for (client **at = users, *(user); at < users + 2 && ((user) = *at); at++)

static void set_up(void) {
    test = create_field((orr_host_limits){0}, &parts);
    users[0] = join_field(test, (client){.encoding = ORR_PLAIN});
    users[1] = join_field(test, (client){.encoding = ORR_PACKED});
}

static void tear_down(void) {
    destroy_rig(test);
}

TestSuite(views, .init = set_up, .fini = tear_down);

static void look_around(orr_entity center, double radius, double margin) {
    EACH_USER(user) {
        cr_assert(
            orr_add_view(test->sim, &(orr_view_desc){player_of(user), center, radius, margin}));
    }
}

static void move(orr_entity entity, float x) {
    orr_set(test->world, entity, parts.position, &(place){x, 0});
}

// Runs a tick, and says whether both users then have the entity.
static bool is_seen(orr_entity entity) {
    tick(test);
    bool seen = orr_replica_contains(users[0]->replica, entity);
    cr_assert_eq(orr_replica_contains(users[1]->replica, entity), seen);
    for (size_t i = 0; seen && i < 2; i++) {
        assert_same_entity(users[i]->replica, test->world, entity, ORR_PUBLIC);
    }
    return seen;
}

Test(views, a_radius_is_inclusive_and_uses_exact_positions) {
    look_around(spawn_at(test, &parts, 0, 0), 5, 0);
    cr_assert(is_seen(spawn_at(test, &parts, 3, 4)));
    cr_assert_not(is_seen(spawn_at(test, &parts, 3, nextafterf(4, 5))));
    cr_assert_not(is_seen(spawn_at(test, &parts, NAN, 0)));
    cr_assert_not(is_seen(spawn_at(test, &parts, 1e30F, 0)));
}

Test(views, a_margin_keeps_what_is_in_view_and_lets_nothing_in) {
    look_around(spawn_at(test, &parts, 0, 0), 5, 2);
    orr_entity other = spawn_at(test, &parts, 6, 0);
    cr_assert_not(is_seen(other));
    move(other, 5);
    cr_assert(is_seen(other));
    move(other, 7);
    cr_assert(is_seen(other));
    move(other, 7.1F);
    cr_assert_not(is_seen(other));
}

// So little of this world is seen that the index is built for the views alone.
Test(views, small_views_of_a_large_world_that_all_moves_miss_nothing) {
    enum {
        SIDE = 40
    };
    orr_entity crowd[SIDE][SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        crowd[i / SIDE][i % SIDE] = spawn_at(test, &parts, 0, 0);
    }
    look_around(spawn_at(test, &parts, 20, 0), 1.5, 9);
    EACH_USER(user) {
        orr_view_desc box = {player_of(user), .min = {30, 30}, .max = {33, 32}};
        cr_assert(orr_add_view(test->sim, &box));
    }
    for (int step = 0; step < 30; step++) {
        for (int i = 0; i < SIDE * SIDE; i++) {
            int row = i / SIDE;
            place at = {(float)(i % SIDE + step), (float)row};
            orr_set(test->world, crowd[row][i % SIDE], parts.position, &at);
        }
        tick(test);
        for (int i = 0; i < SIDE * SIDE; i++) {
            int x = i % SIDE + step;
            int y = i / SIDE;
            bool in_ball = y <= 1 && x >= 19 && x <= 30 && i % SIDE <= 21; // or in its margin since
            bool in_box = x >= 30 && x <= 33 && y >= 30 && y <= 32;
            EACH_USER(user) {
                cr_assert_eq(orr_replica_contains(user->replica, crowd[y][i % SIDE]),
                             in_ball || in_box, "at %d, %d in step %d", x, y, step);
            }
        }
    }
}

// Its few entities are looked up one by one, and the replica is not digested.
Test(views, a_small_view_of_a_large_still_world_follows_every_kind_of_change) {
    orr_spawn_many(test->world, 2000, ORR_VALUES({parts.position, &(place){1e5F, 0}}), NULL);
    look_around(spawn_at(test, &parts, 0, 0), 1000, 0);
    orr_entity things[] = {spawn_at(test, &parts, 1, 0), spawn_at(test, &parts, 2, 0)};
    uint64_t seed = 1;
    for (int step = 0; step < 200; step++) {
        orr_entity thing = things[pick(&seed, 2)];
        uint32_t action = pick(&seed, 5);
        if (action < 2) {
            move(thing, (float)pick(&seed, action ? 900 : 9));
        } else if (action == 2) {
            orr_set(test->world, thing, parts.health, &(uint32_t){pick(&seed, 300)});
        } else if (action == 3) {
            orr_remove(test->world, thing, parts.health);
        }
        cr_assert(is_seen(thing));
    }
}

Test(views, an_owner_gets_a_motionless_private_value_at_once_and_the_former_loses_it) {
    orr_entity chest = orr_spawn_with(test->world, ORR_VALUES({parts.wallet, &(uint32_t){7}}));
    for (int turn = 0; turn < 4; turn++) {
        tick(test);
        orr_set(test->world, chest, ORR_OWNER, &users[turn % 2]->id);
        tick(test);
        assert_same_entity(users[turn % 2]->replica, test->world, chest, ORR_PUBLIC | ORR_PRIVATE);
        assert_same_entity(users[1 - turn % 2]->replica, test->world, chest, ORR_PUBLIC);
    }
}

Test(views, what_changed_out_of_view_is_right_when_it_comes_back) {
    look_around(spawn_at(test, &parts, 0, 0), 5, 0);
    orr_entity other = spawn_at(test, &parts, 1, 0);
    orr_set(test->world, other, parts.health, NULL);
    orr_set(test->world, other, ORR_OWNER, &(uint32_t){90});
    cr_assert(is_seen(other));
    move(other, 50);
    cr_assert_not(is_seen(other));
    EACH_USER(user) {
        cr_assert(user->left.count == 1 && user->left.items[0] == other);
    }
    orr_set(test->world, other, parts.health, &(uint32_t){3});
    orr_remove(test->world, other, ORR_OWNER);
    cr_assert_not(is_seen(other));
    move(other, 2);
    cr_assert(is_seen(other));
}

Test(views, what_is_seen_for_two_reasons_stays_when_one_ends) {
    look_around(spawn_at(test, &parts, 0, 0), 5, 0);
    orr_entity team = orr_spawn(test->world);
    orr_entity scout = spawn_at(test, &parts, 1, 0);
    orr_entity view = orr_add_view(test->sim, &(orr_view_desc){team, scout, 1});
    EACH_USER(user) {
        orr_set_in_group(test->sim, player_of(user), team, true);
    }
    cr_assert(is_seen(scout));
    move(scout, 50);
    cr_assert(is_seen(scout));
    cr_assert_eq(users[0]->left.count + users[1]->left.count, 0);
    orr_remove_view(test->sim, view);
    cr_assert_not(is_seen(scout));
}

Test(views, nothing_in_the_stream_concerns_what_was_never_seen) {
    look_around(spawn_at(test, &parts, 0, 0), 5, 0);
    tick(test);
    size_t sizes[2][2];
    for (size_t busy = 0; busy < 2; busy++) {
        size_t before[2] = {users[0]->received_bytes, users[1]->received_bytes};
        orr_entity far = busy ? spawn_at(test, &parts, 50, 0) : 0;
        tick(test);
        if (far) {
            move(far, 60);
            orr_emit(test->world, &(orr_event){parts.bang, .about = far});
        }
        tick(test);
        orr_destroy(test->world, far);
        tick(test);
        for (size_t i = 0; i < 2; i++) {
            sizes[busy][i] = users[i]->received_bytes - before[i];
        }
    }
    cr_assert_arr_eq(sizes[0], sizes[1], sizeof sizes[0]);
}

Test(views, a_view_whose_center_dies_shows_nothing_rather_than_everything) {
    orr_entity center = spawn_at(test, &parts, 0, 0);
    look_around(center, 5, 0);
    orr_entity near = spawn_at(test, &parts, 1, 0);
    cr_assert(is_seen(near));
    orr_destroy(test->world, center);
    cr_assert_not(is_seen(near));
    cr_assert(is_seen(ORR_WORLD_ENTITY));
}

Test(views, a_query_finds_only_what_its_client_may_see) {
    look_around(spawn_at(test, &parts, 0, 0), 5, 0);
    orr_entity mine = spawn_at(test, &parts, 90, 0);
    orr_entity theirs = spawn_at(test, &parts, 1, 0);
    orr_set(test->world, mine, ORR_OWNER, &users[0]->id);
    orr_set(test->world, mine, parts.wallet, NULL);
    orr_set(test->world, theirs, parts.wallet, NULL);
    orr_set(test->world, theirs, parts.plan, NULL);
    orr_entity far = spawn_at(test, &parts, 50, 0);
    orr_relate(test->world, theirs, ORR_CHILD_OF, mine, NULL);
    orr_relate(test->world, far, ORR_CHILD_OF, ORR_WORLD_ENTITY, NULL);
    orr_set(test->world, ORR_WORLD_ENTITY, parts.plan, NULL);
    tick(test);
    const struct {
        const char *text;
        uint64_t count;
    } queries[] = {{"Position", 3},
                   {"Wallet", 1},
                   {"Position, !Wallet", 2},
                   {"Plan", 0},
                   {"!Plan", 4},
                   {"Wallet | Plan", 1},
                   {"Wallet | (ChildOf, *)", 2},
                   {"Owner | Plan, Wallet | Plan", 1},
                   {"parent Wallet", 1},
                   {"!parent Wallet", 3},
                   {"parent Plan", 0},
                   {"each (ChildOf, *)", 1},
                   {"singleton Plan", 0},
                   {"Position, !singleton Plan", 3}};
    for (size_t i = 0; i < ORR_COUNT_OF(queries); i++) {
        say(users[0], packed_json("{'t': 'query', 'seq': %zu, 'q': '%s'}", i + 1, queries[i].text));
        run_host(test);
        cr_assert(users[0]->acked_seq == i + 1 && users[0]->ack_error == ORR_OK);
        cr_assert_eq(users[0]->ack_total, queries[i].count, "%s", queries[i].text);
    }
}

static void assert_leaves_blind(bool kicked) {
    field_parts field;
    rig *game = create_field((orr_host_limits){0}, &field);
    client *user = join_field(game, (client){.guest = 1});
    orr_entity player = orr_player_of(game->sim, user->id);
    orr_entity card = orr_spawn_with(game->world, ORR_VALUES({field.health}));
    orr_entity far = spawn_at(game, &field, 500, 500);
    orr_add_view(game->sim, &(orr_view_desc){player, .max = {10, 10}});
    orr_set_hidden(game->sim, player, card, true);
    tick(game);
    send_add(user, 1);
    if (kicked) {
        tick(game);
        orr_kick(game->sim, player, "out");
    } else {
        say(user, packed_json("{'t': 'bye'}"));
    }
    tick(game);
    cr_assert(user->closed && user->acked_seq == 1);
    cr_assert_not(orr_replica_contains(user->replica, card));
    cr_assert_not(orr_replica_contains(user->replica, far));
    destroy_rig(game);
}

Test(leaving, a_last_delta_shows_nothing_that_the_rules_kept_back) {
    assert_leaves_blind(false);
    assert_leaves_blind(true);
}

Test(leaving, a_guest_whose_join_still_waits_has_one_session) {
    rig *game = create_field((orr_host_limits){0}, &(field_parts){0});
    client *first = add_client(game, (client){.guest = 1});
    client *last = first;
    for (int i = 0; i < 5; i++) {
        last = add_client(game, (client){.guest = 1});
    }
    cr_assert_eq(orr_status_of(game->host).player_count, 1);
    tick(game);
    cr_assert(first->error == ORR_REPLACED && last->id == first->id && last->snapshot_count == 1);
    destroy_rig(game);
}

Test(leaving, a_player_whose_entity_the_game_destroys_is_closed_and_shown_nothing) {
    field_parts field;
    rig *game = create_field((orr_host_limits){0}, &field);
    client *user = join_field(game, (client){0});
    orr_entity player = orr_player_of(game->sim, user->id);
    orr_entity far = spawn_at(game, &field, 500, 500);
    orr_add_view(game->sim, &(orr_view_desc){player, .max = {10, 10}});
    tick(game);
    orr_destroy(game->world, player);
    tick(game);
    cr_assert(user->error == ORR_REJECTED && !orr_replica_contains(user->replica, far));
    cr_assert_eq(orr_status_of(game->host).player_count, 0);
    destroy_rig(game);
}
