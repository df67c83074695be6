// The input stream, redirects and finishing, as a client sees them.
#include "field.h"
#include "range.h"

// Each test runs in a process of its own.
static rig *test;
static client *ada;
static uint64_t sent_count;

static void set_up(void) {
    test = create_rig(&(orr_sim_desc){&range_game}, (orr_host_limits){0});
    ada = join_field(test, (client){.encoding = ORR_PACKED});
}

static void tear_down(void) {
    destroy_rig(test);
}

TestSuite(inputs, .init = set_up, .fini = tear_down);

static void give(range_input input) {
    send_input(ada, ++sent_count, input, 0);
}

Test(inputs, a_tick_consumes_one_and_a_miss_repeats_the_last) {
    give((range_input){.walk = 1});
    give((range_input){.walk = -1});
    static const int32_t walked[] = {1, 0, -1, -2};
    for (size_t i = 0; i < ORR_COUNT_OF(walked); i++) {
        tick(test);
        cr_assert_eq(tally_of(ada).walked, walked[i]);
        cr_assert_eq(ada->applied_input, i == 0 ? 1 : 2);
    }
}

Test(inputs, the_schema_has_its_type) {
    const orr_type *type = orr_decoded_schema(ada->decoder)->input;
    cr_assert(type->size == sizeof(range_input) && orr_find_field(type, "walk")->scalar == ORR_I8);
}

Test(inputs, each_player_is_told_only_of_its_own) {
    client *bob = join_field(test, (client){0});
    client *idle = join_field(test, (client){0});
    give((range_input){0});
    send_input(bob, 7, (range_input){0}, 0);
    tick(test);
    cr_assert(ada->applied_input == 1 && bob->applied_input == 7 && idle->applied_input == 0);
}

Test(inputs, sending_faster_gains_nothing) {
    for (int i = 0; i < 50 * 20; i++) {
        give((range_input){.walk = 1});
        if (i % 20 == 19) {
            tick(test);
        }
    }
    cr_assert_eq(tally_of(ada).walked, 50);
    cr_assert_lt(sent_count - ada->applied_input, 8);
}

Test(inputs, a_buffer_that_has_grown_drains_with_no_miss_and_loses_no_tap) {
    for (int i = 0; i < 7; i++) {
        give((range_input){0});
    }
    uint32_t tap_count = 0;
    for (int i = 0; i < 200; i++) {
        uint64_t before = ada->applied_input;
        give((range_input){.aim_x = 1, .shoot = i % 5 == 0 && i < 120});
        tap_count += i % 5 == 0 && i < 120;
        tick(test);
        cr_assert_gt(ada->applied_input, before);
    }
    cr_assert_eq(ada->applied_input, sent_count);
    cr_assert_eq(tally_of(ada).shots, tap_count);
}

Test(inputs, a_drop_lets_go_and_the_numbers_go_on_after_a_resume) {
    for (int i = 0; i < 5; i++) {
        give((range_input){.walk = 1});
    }
    tick(test);
    drop_client(ada);
    run_ticks(test, 10);
    cr_assert_eq(tally_of(ada).walked, 1);
    connect_client(ada, true);
    run_host(test);
    cr_assert(ada->welcomed_input == 5 && ada->snapshot_count == 1 && ada->applied_input == 5);
    send_input(ada, 5, (range_input){0}, 0);
    run_host(test);
    cr_assert_eq(ada->error, ORR_BAD_MESSAGE);
}

Test(inputs, one_outside_its_limits_or_from_an_admin_is_fatal) {
    client *admin = join_field(test, (client){.admin = true});
    send_input(admin, 1, (range_input){0}, 0);
    give((range_input){.walk = 2});
    tick(test);
    cr_assert(admin->error == ORR_FORBIDDEN && ada->error == ORR_BAD_ARGS && ada->closed);
    cr_assert_eq(tally_of(ada).walked, 0);
}

Test(inputs, a_redirect_follows_the_ack_and_ends_the_session) {
    say(ada, packed_json("{'t': 'cmd', 'seq': 1, 'name': 'quit'}"));
    tick(test);
    cr_assert(ada->acked_seq == 1 && ada->redirected && ada->closed && ada->error == ORR_OK);
    cr_assert_eq(orr_status_of(test->host).player_count, 0);
}

Test(inputs, a_finished_world_tells_everyone_once_and_ticks_no_more) {
    client *away = join_field(test, (client){0});
    drop_client(away);
    give((range_input){.finish = true});
    tick(test);
    uint64_t last_tick = orr_current_tick(test->world);
    cr_assert_eq(ada->finished_count, 1);

    say(ada, packed_json("{'t': 'cmd', 'seq': 1, 'name': 'quit'}"));
    connect_client(away, true);
    client *late = add_client(test, (client){0});
    run_for(test, 5 * SECOND_NS);
    cr_assert_eq(orr_current_tick(test->world), last_tick);
    cr_assert(ada->finished_count == 1 && away->finished_count == 1);
    cr_assert(ada->ack_error == ORR_REJECTED && late->error == ORR_REJECTED);

    say(ada, packed_json("{'t': 'bye'}"));
    run_host(test);
    cr_assert(ada->closed && orr_status_of(test->host).player_count == 1);
}
