#include "field.h"

static rig *create_paused(client **admin) {
    rig *test = create_field((orr_host_limits){0}, &(field_parts){0});
    *admin = join_field(test, (client){.admin = true});
    say(*admin, packed_json("{'t': 'control', 'seq': 1, 'do': 'pause'}"));
    run_host(test);
    return test;
}

Test(heartbeats, the_first_comes_two_seconds_after_the_welcome_whenever_that_was) {
    client *admin;
    rig *test = create_paused(&admin);
    for (uint64_t tenths = 1; tenths < 20; tenths += 6) {
        run_for(test, tenths * SECOND_NS / 10);
        client *player = add_client(test, (client){0});
        client *watcher = add_client(test, (client){.admin = true});
        run_for(test, 2 * SECOND_NS - 1);
        cr_assert_eq(player->wait_count, 0);
        run_for(test, 1);
        cr_assert(player->wait_count == 1 && watcher->state_count >= 2);
        run_for(test, 2 * SECOND_NS);
        cr_assert_eq(player->wait_count, 2);
    }
    destroy_rig(test);
}

Test(heartbeats, an_admins_edits_do_not_put_off_a_waiting_players) {
    client *admin;
    rig *test = create_paused(&admin);
    client *player = add_client(test, (client){0});
    for (int seq = 2; seq < 7; seq++) {
        say(admin, packed_json("{'t': 'edit', 'seq': %d, 'ops': [['spawn', '$a']]}", seq));
        run_for(test, SECOND_NS);
    }
    cr_assert_eq(player->wait_count, 2);
    destroy_rig(test);
}
