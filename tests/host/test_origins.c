// Limits that belong to where a client comes from, and not to its session.
#include "field.h"

#include <protocol/pack.h>

enum {
    RATE = 100,
    BURST = 2 * RATE,
};

// Returns how many of the commands were carried out.
static uint64_t send_adds(client *user, uint64_t count) {
    for (uint64_t seq = 1; seq <= count; seq++) {
        send_add(user, seq);
    }
    tick(user->rig);
    const uint32_t *total = orr_get(user->rig->world, orr_player_of(user->rig->sim, user->id),
                                    orr_find_component(user->rig->world, "Plan"));
    return total ? *total : 0;
}

static rig *create_limited(void) {
    return create_field((orr_host_limits){.commands_per_second = RATE}, &(field_parts){0});
}

Test(origins, coming_back_as_another_earns_little) {
    rig *test = create_limited();
    uint64_t total = 0;
    for (int i = 0; i < 15; i++) { // This takes a second.
        client *user = join_field(test, (client){.address = 7});
        total += send_adds(user, i == 0 ? BURST : BURST / 4);
        if (i % 2) {
            say(user, packed_json("{'t': 'bye'}"));
        }
        drop_client(user);
    }
    cr_assert(total >= BURST && total <= BURST + 2 * RATE, "%d", (int)total);
    cr_assert_eq(send_adds(join_field(test, (client){.address = 8}), BURST), BURST);
    run_for(test, 10 * SECOND_NS);
    cr_assert_eq(send_adds(join_field(test, (client){.address = 7}), BURST), BURST);
    destroy_rig(test);
}

// Each refusal has an ack, which a journal keeps.
Test(origins, a_flood_that_comes_back_is_closed_sooner) {
    rig *test = create_limited();
    uint64_t answered = 0;
    for (int i = 0; i < 10; i++) {
        client *user = join_field(test, (client){.address = 7});
        for (uint64_t seq = 1; !user->closed; seq++) {
            say(user, packed_json("{'t': 'cmd', 'seq': %d, 'name': 'nothing'}", (int)seq));
            run_host(test);
            answered++;
        }
        drop_client(user);
    }
    cr_assert_lt(answered, BURST + 1024 + 2 * RATE);
    client *honest = join_field(test, (client){.address = 7});
    cr_assert(send_adds(honest, 2) == 2 && !honest->closed);
    destroy_rig(test);
}

Test(origins, players_at_one_address_each_have_their_rate) {
    rig *test = create_limited();
    for (int i = 0; i < 20; i++) {
        cr_assert_eq(send_adds(join_field(test, (client){.address = 7}), BURST), BURST);
    }
    destroy_rig(test);
}

Test(origins, a_neighbours_carryover_does_not_lock_a_player_out) {
    rig *test = create_field((orr_host_limits){.bytes_per_second = 8000}, &(field_parts){0});
    client *greedy = join_field(test, (client){.address = 7});
    orr_buffer large = {0};
    orr_pack_map(&large, 2);
    orr_put_text(&large, "t", "ping");
    orr_pack_text(&large, "padding");
    static const uint8_t padding[500000];
    orr_pack_binary(&large, padding, sizeof padding);
    say(greedy, large);
    drop_client(greedy);

    client *honest = join_field(test, (client){.address = 7});
    for (uint64_t seq = 1; seq <= 100; seq++) {
        send_add(honest, seq);
        tick(test);
    }
    cr_assert_eq(honest->ack_total, 100);
    for (uint64_t seq = 101; seq <= 200; seq++) {
        send_add(honest, seq);
    }
    tick(test);
    cr_assert_eq(honest->ack_error, ORR_RATE_LIMITED, "it has only the reserve");
    destroy_rig(test);
}

Test(origins, one_address_cannot_fill_a_world_with_dropped_sessions) {
    rig *test = create_field((orr_host_limits){.max_players = 8, .max_sessions_per_address = 3},
                             &(field_parts){0});
    client *first = join_field(test, (client){.address = 7});
    drop_client(first);
    for (int i = 0; i < 20; i++) {
        drop_client(join_field(test, (client){.address = 7}));
    }
    client *other = join_field(test, (client){.address = 8});
    cr_assert(!other->closed && orr_status_of(test->host).player_count == 4);
    connect_client(first, true);
    tick(test);
    cr_assert(!first->closed);
    destroy_rig(test);
}

Test(origins, joins_that_hang_up_at_once_reach_the_game_only_at_a_rate) {
    rig *test = create_field((orr_host_limits){0}, &(field_parts){0});
    for (int i = 0; i < 500; i++) {
        client *user = add_client(test, (client){.address = 7});
        if (i % 2) {
            say(user, packed_json("{'t': 'bye'}"));
        }
        drop_client(user);
    }
    client *patient = join_field(test, (client){.address = 7});
    uint32_t joined_count = 0;
    for (uint32_t id = 1; id < patient->id; id++) {
        joined_count += orr_player_of(test->sim, id) != 0;
    }
    cr_assert(joined_count >= 25 && joined_count <= 35, "%u", joined_count); // the others said bye
    drop_client(patient);
    connect_client(patient, true);
    send_add(patient, 1);
    tick(test);
    cr_assert_eq(patient->ack_total, 1);
    destroy_rig(test);
}

Test(origins, those_who_left_together_share_their_carryovers_out) {
    orr_carryovers *carryovers = orr_create_carryovers();
    orr_leave_carryover(carryovers, 7, (orr_carryover){{9 * SECOND_NS}}, SECOND_NS);
    orr_leave_carryover(carryovers, 7, (orr_carryover){{5 * SECOND_NS}}, SECOND_NS);
    cr_assert_eq(orr_take_carryover(carryovers, 8, SECOND_NS).used_until_ns[0], 0);
    cr_assert_eq(orr_take_carryover(carryovers, 7, SECOND_NS).used_until_ns[0], 7 * SECOND_NS);
    cr_assert_eq(orr_take_carryover(carryovers, 7, SECOND_NS).used_until_ns[0], 7 * SECOND_NS);
    cr_assert_eq(orr_take_carryover(carryovers, 7, SECOND_NS).used_until_ns[0], 0);
    orr_destroy_carryovers(carryovers);
}

Test(origins, many_small_carryovers_do_not_push_out_a_large_one) {
    orr_carryovers *carryovers = orr_create_carryovers();
    orr_leave_carryover(carryovers, 7, (orr_carryover){{9 * SECOND_NS}}, SECOND_NS);
    for (uint64_t origin = 8; origin < 200000; origin++) {
        orr_leave_carryover(carryovers, origin, (orr_carryover){{2 * SECOND_NS}}, SECOND_NS);
    }
    cr_assert_eq(orr_take_carryover(carryovers, 7, SECOND_NS).used_until_ns[0], 9 * SECOND_NS);
    orr_destroy_carryovers(carryovers);
}
