// What a game hears of its players' connections, and what they hear of a kick or a reload.
#include "rig.h"

// Each test runs in a process of its own.
static rig *test;
static char journal[64];

static void note(char letter) {
    journal[strlen(journal)] = letter;
}

static void on_drop(orr_call *call) {
    (void)call;
    note('d');
}

static void on_return(orr_call *call) {
    (void)call;
    note('r');
}

static void on_leave(orr_call *call) {
    (void)call;
    note('l');
}

static void kick(orr_call *call) {
    note('c');
    if (*(const uint32_t *)call->args) {
        orr_kick(call->sim, orr_player_of(call->sim, *(const uint32_t *)call->args), "out");
    }
}

static void declare(orr_sim *sim) {
    orr_add_command(sim, &(orr_command_desc){"kick", ORR_FIELDS({"who", "u32"}), .run = kick});
    orr_set_callbacks(
        sim, &(orr_callbacks){.on_drop = on_drop, .on_return = on_return, .on_leave = on_leave});
}

static const orr_game game = {"game", "1", declare};

static void set_up(void) {
    test = create_rig(&(orr_sim_desc){&game}, (orr_host_limits){.grace_seconds = 1});
}

static void tear_down(void) {
    destroy_rig(test);
}

static client *join(orr_encoding encoding) {
    client *user = add_client(test, (client){.encoding = encoding});
    run_ticks(test, 1);
    return user;
}

static void send_kick(client *user, int seq, uint32_t who) {
    say(user,
        packed_json("{'t': 'cmd', 'seq': %d, 'name': 'kick', 'args': {'who': %u}}", seq, who));
}

TestSuite(presence, .init = set_up, .fini = tear_down);

Test(presence, a_drop_comes_after_the_last_command_and_a_return_before_the_first) {
    client *user = join(ORR_PLAIN);
    drop_client(user);
    connect_client(user, true);
    run_ticks(test, 1);
    cr_assert_str_eq(journal, "");

    send_kick(user, 1, 0);
    drop_client(user);
    run_ticks(test, 3);
    connect_client(user, true);
    send_kick(user, 2, 0);
    run_ticks(test, 1);
    drop_client(user);
    run_for(test, 2 * SECOND_NS);
    cr_assert_str_eq(journal, "cdrcdl");
}

Test(presence, a_kicked_client_is_acked_and_told_even_if_it_was_away) {
    client *away = join(ORR_PLAIN);
    client *user = join(ORR_PACKED);
    drop_client(away);
    send_kick(user, 1, away->id);
    send_kick(user, 2, user->id);
    run_ticks(test, 1);
    cr_assert(user->acked_seq == 2 && user->closed && user->error == ORR_REJECTED);
    connect_client(away, true);
    run_for(test, 2 * SECOND_NS);
    cr_assert(away->closed && away->error == ORR_REJECTED && away->snapshot_count == 0);
    cr_assert_str_eq(journal, "ccdll");
    cr_assert_eq(orr_status_of(test->host).player_count, 0);
    run_for(test, 10 * SECOND_NS);
    drop_client(away);
    connect_client(away, true);
    run_host(test);
    cr_assert_eq(away->error, ORR_UNKNOWN_SESSION);
}

static void declare_changed(orr_sim *sim) {
    orr_define(orr_sim_world(sim), &(orr_component_desc){"New", ORR_FIELDS({"n", "u8"})});
    declare(sim);
}

static void reload(void) {
    static const orr_game changed = {"game", "2", declare_changed};
    orr_error error;
    orr_sim *next = orr_create_sim(&(orr_sim_desc){&changed}, &error);
    cr_assert(next && orr_copy_sim(next, test->sim, &(orr_load_desc){true}, &error) &&
                  orr_replace_hosted_sim(test->host, next, &error),
              "%s", error.message);
    test->sim = next;
    test->world = orr_sim_world(next);
    orr_set_singleton(test->world, orr_find_component(test->world, "New"), &(uint8_t){9});
}

Test(presence, a_reload_reaches_those_who_are_joining_away_or_amid_a_large_snapshot) {
    orr_spawn_many(test->world, 30000, ORR_VALUES({ORR_OWNER}), NULL);
    client *users[4] = {join(ORR_PACKED), join(ORR_PACKED), join(ORR_PLAIN)};
    cr_assert(users[2]->between_parts);
    drop_client(users[1]);
    users[3] = add_client(test, (client){.encoding = ORR_PACKED});
    send_kick(users[0], 1, 0);
    reload();
    connect_client(users[1], true);
    run_ticks(test, 3);
    for (size_t i = 0; i < ORR_COUNT_OF(users); i++) {
        assert_same_world(users[i]->replica, test->world, ORR_PUBLIC);
    }
    cr_assert(users[0]->acked_seq == 1 && users[0]->ack_error == ORR_OK);
}
