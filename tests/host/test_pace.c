#include "field.h"

#include <games/games.h>

typedef struct {
    rig *test;
    uint64_t cost_ns;
} burden;

static void take_time(orr_chunk *chunk) {
    burden *load = chunk->context;
    load->test->now_ns += load->cost_ns;
}

static uint64_t ticks_in_a_minute(double rate_hz, uint64_t cost_ns, uint64_t *dropped_count) {
    rig *test = create_rig(&(orr_sim_desc){&orr_blank, {.rate_hz = rate_hz}}, (orr_host_limits){0});
    burden load = {test, cost_ns};
    orr_add_system(test->world,
                   &(orr_system_desc){.name = "slow", .run = take_time, .context = &load});
    run_for(test, 60 * SECOND_NS);
    orr_host_status status = orr_status_of(test->host);
    destroy_rig(test);
    *dropped_count = status.dropped_tick_count;
    return status.tick;
}

Test(pace, a_minute_at_60_hz_with_a_5_ms_system_is_3600_ticks) {
    uint64_t dropped_count;
    uint64_t count = ticks_in_a_minute(60, 5000000, &dropped_count);
    cr_assert(count >= 3599 && count <= 3601 && dropped_count == 0, "%d ticks", (int)count);
}

Test(pace, a_system_slower_than_the_tick_drops_time_and_counts_it) {
    uint64_t dropped_count;
    uint64_t count = ticks_in_a_minute(60, 50000000, &dropped_count);
    cr_assert(count >= 1199 && count <= 1201, "%d ticks", (int)count);
    cr_assert(dropped_count >= 2390 && dropped_count <= 2400, "%d dropped", (int)dropped_count);
}

Test(pace, after_a_long_stop_only_a_few_ticks_catch_up_and_clients_are_served_between) {
    field_parts parts;
    rig *test = create_field((orr_host_limits){0}, &parts);
    client *admin = join_field(test, (client){.admin = true});
    uint64_t before = orr_current_tick(test->world);
    test->now_ns += 10 * SECOND_NS;
    say(admin, packed_json("{'t': 'control', 'seq': 1, 'do': 'hash'}"));
    run_for(test, 0);
    cr_assert_eq(orr_current_tick(test->world), before + 5);
    cr_assert_eq(admin->ack_tick, before + 1);
    destroy_rig(test);
}

Test(pace, a_paused_world_sends_heartbeats_that_leave_the_predictor_alone) {
    rig *test = create_rig(&(orr_sim_desc){&orr_swarm, {0}, &(orr_param){"entities", "50"}, 1},
                           (orr_host_limits){0});
    client *admin = add_client(test, (client){.encoding = ORR_PACKED, .admin = true});
    run_ticks(test, 3);
    say(admin, packed_json("{'t': 'control', 'seq': 1, 'do': 'pause'}"));
    run_host(test);
    uint32_t before = admin->state_count;
    run_for(test, 9 * SECOND_NS);
    cr_assert(admin->state_count == before + 4 && orr_current_tick(test->world) == 3);
    say(admin, packed_json("{'t': 'control', 'seq': 2, 'do': 'resume'}"));
    run_for(test, SECOND_NS / 10 + 1000);
    cr_assert_eq(orr_current_tick(test->world), 6);
    assert_same_world(admin->replica, test->world, ORR_EVERYTHING);
    destroy_rig(test);
}

Test(pace, a_lower_send_rate_sends_fewer_deltas_and_loses_no_event) {
    field_parts parts;
    rig *test = create_field((orr_host_limits){.send_rate_hz = 10}, &parts);
    client *user = add_client(test, (client){.encoding = ORR_PACKED});
    run_ticks(test, 3);
    for (uint32_t n = 0; n < 30; n++) {
        orr_emit(test->world, &(orr_event){parts.bang, &n});
        send_add(user, n + 1);
        tick(test);
    }
    cr_assert(user->state_count == 1 + 10 && user->events.count == 30 && user->ack_total == 30);
    destroy_rig(test);
}
