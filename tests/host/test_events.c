// Who gets an event that is about an entity.
#include "field.h"

// Each test runs in a process of its own. A state is sent every sixth tick, and each test begins
// just after one.
static rig *test;
static field_parts parts;
static client *near_user; // looks around the origin
static client *far_user;
static client *open_user; // has no view
static orr_entity near_eye;
static uint32_t last_bang;

static void run_to_send(void) {
    do {
        tick(test);
    } while (orr_replica_tick(open_user->replica) != orr_current_tick(test->world));
}

static void set_up(void) {
    test = create_field((orr_host_limits){.send_rate_hz = 5}, &parts);
    near_user = join_field(test, (client){.encoding = ORR_PLAIN});
    far_user = join_field(test, (client){.encoding = ORR_PACKED});
    open_user = join_field(test, (client){.encoding = ORR_PACKED});
    near_eye = spawn_at(test, &parts, 0, 0);
    orr_add_view(test->sim, &(orr_view_desc){player_of(near_user), near_eye, 5, 2});
    orr_add_view(test->sim,
                 &(orr_view_desc){player_of(far_user), .min = {90, -9}, .max = {110, 9}});
    run_to_send();
}

static void tear_down(void) {
    destroy_rig(test);
}

TestSuite(events, .init = set_up, .fini = tear_down);

enum {
    NEAR = 1,
    FAR = 2,
    OPEN = 4,
};

static uint32_t bang(orr_entity about) {
    last_bang++;
    cr_assert_eq(orr_emit(test->world, &(orr_event){parts.bang, &last_bang, .about = about}),
                 ORR_OK);
    return last_bang;
}

static unsigned hearers_of(uint32_t n) {
    const client *users[] = {near_user, far_user, open_user};
    unsigned hearers = 0;
    for (size_t i = 0; i < ORR_COUNT_OF(users); i++) {
        for (size_t j = 0; j < users[i]->events.count; j++) {
            hearers += (unsigned)(users[i]->events.items[j] == n) << i;
        }
    }
    return hearers;
}

static void move(orr_entity entity, float x) {
    orr_set(test->world, entity, parts.position, &(place){x, 0});
}

static orr_entity spawn_and_send(float x) {
    orr_entity entity = spawn_at(test, &parts, x, 0);
    run_to_send();
    return entity;
}

Test(events, a_shot_that_no_delta_shows_is_heard_where_it_was) {
    orr_entity lasting = spawn_at(test, &parts, 1, 0);
    tick(test);
    uint32_t of_lasting = bang(lasting);
    orr_destroy(test->world, lasting);

    orr_entity fleeting = orr_spawn(test->world);
    uint32_t of_fleeting = bang(fleeting);
    move(fleeting, 100);
    orr_destroy(test->world, fleeting);
    run_to_send();
    cr_assert_eq(hearers_of(of_lasting), NEAR | OPEN);
    cr_assert_eq(hearers_of(of_fleeting), FAR | OPEN);
}

Test(events, what_an_entity_does_out_of_view_is_not_heard_when_it_comes_or_goes) {
    orr_entity comer = spawn_and_send(50);
    orr_entity goer = spawn_and_send(1);
    move(goer, 50);
    tick(test);
    uint32_t of_comer = bang(comer);
    uint32_t of_goer = bang(goer);
    tick(test);
    move(comer, 1);
    run_to_send();
    cr_assert_eq(hearers_of(of_comer), OPEN);
    cr_assert_eq(hearers_of(of_goer), OPEN);
}

Test(events, a_view_counts_where_it_was_in_that_tick) {
    orr_entity left_behind = spawn_and_send(1);
    orr_entity ahead = spawn_and_send(50);
    uint32_t of_left_behind = bang(left_behind);
    uint32_t of_ahead = bang(ahead);
    tick(test);
    move(near_eye, 50);
    run_to_send();
    cr_assert_eq(hearers_of(of_left_behind), NEAR | OPEN);
    cr_assert_eq(hearers_of(of_ahead), OPEN);
}

Test(events, in_a_transaction_each_is_heard_where_its_entity_then_was) {
    orr_entity traveller = spawn_and_send(1);
    cr_assert_eq(orr_begin(test->world), ORR_OK);
    uint32_t before = bang(traveller);
    move(traveller, 100);
    uint32_t after = bang(traveller);
    orr_destroy(test->world, traveller);
    orr_destroy(test->world, near_eye);
    cr_assert_eq(orr_commit(test->world), ORR_OK);
    run_to_send();
    cr_assert_eq(hearers_of(before), NEAR | OPEN);
    cr_assert_eq(hearers_of(after), FAR | OPEN);
}

Test(events, a_queued_one_outlives_its_entity) {
    orr_entity shot = spawn_at(test, &parts, 1, 0);
    orr_queue_event(test->world, &(orr_event){parts.bang, &(uint32_t){7}, .about = shot});
    orr_destroy(test->world, shot);
    run_to_send();
    cr_assert_eq(hearers_of(7), NEAR | OPEN);
}

Test(events, hiding_counts_from_the_moment_of_its_call_until_it_ends) {
    orr_entity spy = spawn_and_send(1);
    orr_entity gun = orr_spawn(test->world);
    orr_relate(test->world, gun, ORR_CHILD_OF, spy, NULL);
    tick(test);
    uint32_t before = bang(gun);
    orr_set_hidden(test->sim, player_of(near_user), spy, true);
    orr_set_hidden(test->sim, player_of(open_user), spy, true);
    uint32_t at_once = bang(gun);
    tick(test);
    uint32_t later = bang(gun);
    orr_set_hidden(test->sim, player_of(near_user), spy, false);
    orr_set_hidden(test->sim, player_of(open_user), spy, false);
    uint32_t after = bang(gun);
    run_to_send();
    cr_assert_eq(hearers_of(before), NEAR | OPEN);
    cr_assert_eq(hearers_of(at_once) | hearers_of(later), 0);
    cr_assert_eq(hearers_of(after), NEAR | OPEN);
}

Test(events, a_secret_that_lives_between_two_sends_stays_one) {
    orr_entity secret = spawn_at(test, &parts, 1, 0);
    uint32_t n = bang(secret);
    orr_set_hidden(test->sim, player_of(open_user), secret, true);
    orr_destroy(test->world, secret);
    run_to_send();
    cr_assert_eq(hearers_of(n), NEAR);
}

Test(events, a_rule_that_was_rolled_back_counts_for_nothing) {
    orr_entity thing = spawn_and_send(50);
    cr_assert_eq(orr_begin(test->world), ORR_OK);
    orr_set_shown(test->sim, player_of(near_user), thing, true);
    orr_set_hidden(test->sim, player_of(open_user), thing, true);
    orr_rollback(test->world);
    uint32_t n = bang(thing);
    run_to_send();
    cr_assert_eq(hearers_of(n), OPEN);
}

Test(events, owning_and_being_shown_reach_beyond_a_view) {
    orr_entity team = orr_spawn(test->world);
    orr_set_in_group(test->sim, player_of(far_user), team, true);
    orr_entity owned = spawn_and_send(50);
    orr_entity shown = spawn_and_send(50);
    orr_set(test->world, owned, ORR_OWNER, &near_user->id);
    orr_set_shown(test->sim, team, shown, true);
    uint32_t of_owned = bang(owned);
    uint32_t of_shown = bang(shown);
    orr_destroy(test->world, owned);
    orr_destroy(test->world, shown);
    run_to_send();
    cr_assert_eq(hearers_of(of_owned), NEAR | OPEN);
    cr_assert_eq(hearers_of(of_shown), FAR | OPEN);
}

Test(events, in_a_margin_only_what_was_in_view_is_heard) {
    orr_entity kept = spawn_and_send(5);
    orr_entity stranger = spawn_and_send(6);
    move(kept, 6);
    uint32_t of_kept = bang(kept);
    uint32_t of_stranger = bang(stranger);
    run_to_send();
    cr_assert_eq(hearers_of(of_kept), NEAR | OPEN);
    cr_assert_eq(hearers_of(of_stranger), OPEN);
}

Test(events, one_who_joins_later_does_not_hear_it) {
    bang(spawn_at(test, &parts, 50, 0));
    tick(test);
    client *latecomer = join_field(test, (client){0});
    run_to_send();
    cr_assert(latecomer->snapshot_count == 1 && latecomer->events.count == 0);
}

Test(events, an_extent_and_a_single_field_count_as_they_do_for_a_view) {
    orr_component size = orr_define(
        test->world,
        &(orr_component_desc){"Size", ORR_FIELDS({"x", "f32"}, {"y", "f32"}), .extent = true});
    orr_entity wall = spawn_and_send(50);
    orr_set(test->world, wall, size, &(place){46, 1});
    uint32_t when_wide = bang(wall);
    orr_set_fields(test->world, wall, parts.position, &(place){.y = 10}, 1 << 1);
    uint32_t when_raised = bang(wall);
    orr_destroy(test->world, wall);
    run_to_send();
    cr_assert(hearers_of(when_wide) == (NEAR | FAR | OPEN) &&
              hearers_of(when_raised) == (FAR | OPEN));
}
