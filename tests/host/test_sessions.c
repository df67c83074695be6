#include "field.h"

// Each test runs in a process of its own.
static rig *test;
static field_parts parts;

static void set_up(void) {
    test = create_field((orr_host_limits){.grace_seconds = 1, .max_players = 2}, &parts);
}

static void tear_down(void) {
    destroy_rig(test);
}

TestSuite(sessions, .init = set_up, .fini = tear_down);

Test(sessions, a_resent_request_gets_its_original_ack) {
    client *user = join_field(test, (client){0});
    send_add(user, 1);
    tick(test);
    uint64_t original_tick = user->ack_tick;
    drop_client(user);
    run_ticks(test, 5);
    connect_client(user, true);
    send_add(user, 1);
    run_host(test);
    cr_assert(user->welcomed_seq == 1 && user->snapshot_count == 1 && user->lost);
    cr_assert(user->ack_total == 1 && user->ack_tick == original_tick);
}

Test(sessions, only_the_last_256_acks_are_kept) {
    client *user = join_field(test, (client){0});
    for (uint64_t seq = 1; seq <= 257; seq++) {
        send_add(user, seq);
    }
    tick(test);
    drop_client(user);
    connect_client(user, true);
    send_add(user, 1);
    run_host(test);
    cr_assert(user->acked_seq == 1 && user->ack_error == ORR_EXPIRED);
    send_add(user, 2);
    run_host(test);
    cr_assert(user->ack_error == ORR_OK && user->ack_total == 2);
}

Test(sessions, a_session_is_kept_for_the_grace_period_and_no_longer) {
    client *user = join_field(test, (client){0});
    drop_client(user);
    run_ticks(test, 29);
    cr_assert(orr_is_present(test->sim, user->id));
    run_ticks(test, 3);
    cr_assert_not(orr_is_present(test->sim, user->id));
    connect_client(user, true);
    run_host(test);
    cr_assert(user->closed && user->error == ORR_UNKNOWN_SESSION);
}

Test(sessions, a_remembered_player_keeps_its_id_and_data_and_has_one_session) {
    client *first = join_field(test, (client){.guest = 5});
    client *stranger = join_field(test, (client){.guest = 6});
    send_add(first, 1);
    tick(test);
    client *second = join_field(test, (client){.guest = 5});
    cr_assert(first->error == ORR_REPLACED && second->id == first->id && stranger->id != first->id);
    send_add(second, 1);
    say(second, packed_json("{'t': 'bye'}"));
    tick(test);
    cr_assert(second->closed && second->error == ORR_OK && second->ack_total == 2);
    client *third = join_field(test, (client){.guest = 5});
    send_add(third, 1);
    tick(test);
    cr_assert(third->id == first->id && third->ack_total == 3);
}

Test(sessions, a_full_world_takes_admins_and_resumes_but_no_more_players) {
    client *first = join_field(test, (client){0});
    join_field(test, (client){0});
    drop_client(first);
    cr_assert_eq(join_field(test, (client){0})->error, ORR_FULL);
    cr_assert_eq(join_field(test, (client){.admin = true})->snapshot_count, 1);
    connect_client(first, true);
    run_host(test);
    cr_assert(!first->closed && first->snapshot_count == 1);
}

Test(sessions, a_step_that_is_resent_while_it_runs_is_run_and_acked_once) {
    client *admin = join_field(test, (client){.admin = true});
    uint64_t start = orr_current_tick(test->world);
    say(admin, packed_json("{'t': 'control', 'seq': 1, 'do': 'step', 'n': 10}"));
    run_host(test);
    run_host(test);
    drop_client(admin);
    connect_client(admin, true);
    say(admin, packed_json("{'t': 'control', 'seq': 1, 'do': 'step', 'n': 10}"));
    run_for(test, 5 * SECOND_NS);
    cr_assert(admin->acked_seq == 1 && admin->ack_tick == start + 10);
    cr_assert_eq(orr_current_tick(test->world), start + 10);
}
