#include "proxy.h"
#include "server.h"

#include <math.h>
#include <stdio.h>

TestSuite(matches, .fini = clean_up, .timeout = 300);

// A Lua game's fields are in the order of their names.
typedef struct {
    bool fire;
    int16_t gear;
    uint8_t keys[2];
    float push;
} Input;

typedef struct {
    double seen;
    float x;
} Runner;

typedef struct {
    int joins;
    uint64_t players; // in the result
} news;

static void on_join(void *context) {
    ((news *)context)->joins++;
}

static void on_finished(void *context, const msgpack_object *result) {
    orr_as_unsigned(orr_get_key(result, "players"), &((news *)context)->players);
}

static const orr_client_status *status_of(const orr_client *client) {
    return orr_client_get_status(client);
}

// Of a world that has one.
static Runner runner_of(const orr_client *client) {
    orr_replica *replica = orr_client_replica(client);
    Runner runner = {0};
    uint32_t cursor = 0;
    for (orr_entity entity; (entity = orr_replica_next(replica, &cursor));) {
        orr_replica_get(replica, entity, "Runner", &runner, sizeof runner);
    }
    return runner;
}

Test(matches, those_who_ask_for_the_same_play_to_the_end_together) {
    int port = start_duel("--grace", "0.2", NULL);
    news heard = {0};
    orr_client_desc desc = {
        .match = ORR_JSON({"size" : 2}), .on_finished = on_finished, .context = &heard};
    orr_client *first = join("tcp", port, desc);
    orr_client *other = join("tcp", port, (orr_client_desc){.match = ORR_JSON({"size" : 3})});
    orr_client *second = join("ws", port, desc);
    cr_expect_str_eq(status_of(first)->world, status_of(second)->world);
    cr_expect_str_neq(status_of(first)->world, status_of(other)->world);
    cr_expect_eq(wait_for_end(first), ORR_SHUTTING_DOWN);
    cr_expect(status_of(first)->has_finished && status_of(first)->resume_count == 0);
    cr_expect_eq(heard.players, 2);
}

Test(matches, a_match_is_resumed_with_its_inputs_numbered_on) {
    orr_client_desc desc = {.match = ORR_JSON({"size" : 2})};
    orr_client *player = join("tcp", start_proxy(start_duel(NULL)), desc);
    orr_client_status before = *status_of(player);
    cr_expect_eq(orr_client_send_input(player, ORR_JSON({"push" : 0.1}), &error), 1);
    WAIT_UNTIL(player, status_of(player)->applied_input == 1);
    faults.refuses = true;
    WAIT_UNTIL(player, status_of(player)->phase == ORR_CLIENT_RESUMING);
    cr_expect(!orr_client_send_input(player, ORR_NO_PAYLOAD, &error) &&
              error.code == ORR_UNREACHABLE);
    faults.refuses = false;
    WAIT_UNTIL(player, status_of(player)->phase == ORR_CLIENT_CONNECTED);
    cr_expect_eq(orr_client_send_input(player, ORR_NO_PAYLOAD, &error), 2);
    WAIT_UNTIL(player, status_of(player)->applied_input == 2);
    cr_expect_str_eq(status_of(player)->world, before.world);
    cr_expect_eq(status_of(player)->id, before.id);
    stop_proxy();
}

Test(matches, a_redirect_begins_a_new_session_and_answers_what_was_waiting) {
    int port = start_duel(NULL);
    orr_client *admin = join_as_admin(port);
    expect_success(admin, orr_client_control(admin, "create", ORR_JSON({"world" : "far"}), &error));
    news heard = {0};
    orr_client *player =
        join("tcp", port, (orr_client_desc){.on_join = on_join, .context = &heard});
    orr_client_send_input(player, ORR_NO_PAYLOAD, &error);
    char args[96];
    snprintf(args, sizeof args, "{\"url\": \"ws://127.0.0.1:%d\", \"world\": \"far\"}", port);
    uint64_t go = orr_client_send(player, "go", (orr_payload){args}, &error);
    WAIT_UNTIL(admin, count_matches(admin, "Runner") == 0);
    uint64_t too_late = orr_client_send(player, "seen", ORR_NO_PAYLOAD, &error);

    expect_success(player, go);
    cr_expect_eq(orr_client_await(player, too_late, PATIENCE_MS, &error)->error.code,
                 ORR_REDIRECTED);
    cr_expect_eq(expect_success(player, orr_client_query(player, "", &error))->seq, too_late + 1);
    cr_expect_str_eq(status_of(player)->world, "far");
    cr_expect(heard.joins == 2 && status_of(player)->redirect_count == 1);
    cr_expect_eq(orr_client_send_input(player, ORR_NO_PAYLOAD, &error), 1);
}

Test(matches, a_held_input_is_sent_each_tick_and_says_what_was_drawn) {
    orr_client_desc desc = {.interpolate = ORR_INTERPOLATE({"Runner"})};
    orr_client *player = join("tcp", start_duel(NULL), desc);
    const orr_client_status *status = status_of(player);
    cr_assert(
        orr_client_set_input(player, ORR_STRUCT((&(Input){.gear = -250, .push = 0.1F})), &error),
        "%s", error.message);
    WAIT_UNTIL(player, status->applied_input >= 10 && runner_of(player).x > 0.5);
    WAIT_UNTIL(player, runner_of(player).seen != floor(runner_of(player).seen));

    orr_client_set_input(player, ORR_NO_PAYLOAD, &error);
    uint64_t last = status->sent_input;
    uint64_t tick = status->tick;
    WAIT_UNTIL(player, status->tick > tick + 5 && status->applied_input == last);
    cr_expect_eq(status->sent_input, last);

    double drawn_tick = status->drawn_tick;
    double seen_tick;
    uint64_t seq = orr_client_send(player, "seen", ORR_NO_PAYLOAD, &error);
    cr_assert(orr_as_double(expect_success(player, seq)->result, &seen_tick));
    cr_expect_float_eq(seen_tick, drawn_tick, 0.01);
}

Test(matches, a_bad_input_is_refused_before_it_costs_the_connection) {
    orr_client *player = join("tcp", start_duel(NULL), (orr_client_desc){0});
    const char *const cases[][2] = {
        {"{\"push\": 0.11}", "push: must be from -0.1 to 0.1, not 0.11"},
        {"{\"gear\": 0}", "gear"},
        {"{\"pusj\": 0}", "did you mean \"push\""},
        {"{\"keys\": [1, 256]}", "keys"},
        {"[]", "map"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_expect_not(orr_client_send_input(player, (orr_payload){cases[i][0]}, &error));
        cr_expect(strstr(error.message, cases[i][1]), "%s", error.message);
        cr_expect_not(orr_client_set_input(player, (orr_payload){cases[i][0]}, &error));
    }
    cr_expect_not(
        orr_client_send_input(player, ORR_STRUCT((&(Input){.gear = -200, .push = NAN})), &error));
    cr_expect_eq(orr_client_send_input(player, ORR_JSON({"push" : -0.1}), &error), 1);
    WAIT_UNTIL(player, status_of(player)->applied_input == 1);
}

Test(matches, in_lockstep_a_ready_outlives_a_break) {
    int port = start_proxy(start_duel("--lockstep", "1", NULL));
    orr_client *agent = start_client("tcp", port, (orr_client_desc){0});
    const orr_client_status *status = status_of(agent);
    WAIT_UNTIL(agent, status->phase == ORR_CLIENT_CONNECTED);
    cr_assert(orr_client_ready(agent, &error));
    WAIT_UNTIL(agent, status->has_state);
    faults.refuses = true;
    WAIT_UNTIL(agent, status->phase == ORR_CLIENT_RESUMING);
    uint64_t seq = orr_client_send(agent, "seen", ORR_NO_PAYLOAD, &error);
    cr_assert(orr_client_ready(agent, &error));
    faults.refuses = false;
    cr_expect_eq(expect_success(agent, seq)->tick, 2);
    stop_proxy();
}
