// A client that is frozen, disconnected at an awkward moment, or told that its world is over.
#include "proxy.h"
#include "server.h"

#include <client/leaving.h>

#include <unistd.h>

static void stop_everything(void) {
    stop_proxy();
    clean_up();
}

TestSuite(endings, .fini = stop_everything, .timeout = 300);

static void cut_off(orr_client *client) {
    faults.refuses = true;
    WAIT_UNTIL(client, orr_client_get_status(client)->phase == ORR_CLIENT_RESUMING);
    faults.refuses = false;
}

static uint64_t count_players(orr_client *admin) {
    uint64_t seq = orr_client_control(admin, "status", ORR_NO_PAYLOAD, &error);
    uint64_t count;
    cr_assert(orr_as_unsigned(orr_get_key(expect_success(admin, seq)->result, "players"), &count));
    return count;
}

Test(endings, the_time_for_which_it_was_frozen_does_not_count_against_it) {
    int port = start_proxy(start_server("--grace", "3600", NULL));
    orr_client *player = join("ws", port, (orr_client_desc){.reconnect_timeout_ms = 2500});
    cut_off(player);
    usleep(2600 * 1000);
    cr_expect_eq(count_matches(player, "Owner"), 1);
}

Test(endings, leaving_between_two_connections_gives_up_the_seat) {
    int port = start_server("--grace", "3600", NULL);
    orr_client *admin = join_as_admin(port);
    orr_client *player = join("tcp", start_proxy(port), (orr_client_desc){0});
    cut_off(player);
    orr_client_leave(player, PATIENCE_MS); // A busy machine may use up the usual second.
    leave(player);
    WAIT_UNTIL(admin, count_players(admin) == 0);
}

Test(endings, leaving_before_the_welcome_gives_up_the_seat) {
    int port = start_server("--grace", "3600", NULL);
    orr_client *admin = join_as_admin(port);
    faults.drops_replies = true;
    orr_client *player = start_client("tcp", start_proxy(port), (orr_client_desc){0});
    WAIT_UNTIL(player, count_players(admin) == 1);
    leave(player);
    WAIT_UNTIL(admin, count_players(admin) == 0);
}

static orr_client *agent;
static uint64_t last_tick;
static bool has_result;

static void take_step(void *context) {
    (void)context;
    const orr_client_status *status = orr_client_get_status(agent);
    cr_assert_eq(status->has_finished, status->tick == 3, "at tick %d", (int)status->tick);
    cr_assert_not(has_result);
    last_tick = status->tick;
    orr_client_ready(agent, &error);
}

static void take_result(void *context, const msgpack_object *result) {
    (void)context;
    has_result = orr_get_key(result, "players") != NULL;
}

static void play_three_ticks(bool ignore_state) {
    orr_client_desc desc = {.match = ORR_JSON({"size" : 1, "ticks" : 3}),
                            .ignore_state = ignore_state,
                            .on_state = take_step,
                            .on_finished = take_result};
    agent = start_client("tcp", start_duel("--lockstep", "1", NULL), desc);
    WAIT_UNTIL(agent, orr_client_get_status(agent)->phase == ORR_CLIENT_CONNECTED);
    cr_assert(orr_client_ready(agent, &error));
    WAIT_UNTIL(agent, last_tick == 3);
    cr_expect(has_result);
}

Test(endings, the_last_state_says_that_it_is_the_last) {
    play_three_ticks(false);
}

Test(endings, so_it_does_for_a_bot_that_skips_its_deltas) {
    play_three_ticks(true);
}
