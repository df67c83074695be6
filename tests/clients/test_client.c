#include "server.h"

#include <protocol/frame.h>

#include <arpa/inet.h>

TestSuite(client, .fini = clean_up, .timeout = 300);

typedef struct {
    float x, y;
} position;

static orr_entity avatar_of(const orr_client *client) {
    orr_replica *replica = orr_client_replica(client);
    uint32_t cursor = 0;
    for (orr_entity entity; (entity = orr_replica_next(replica, &cursor));) {
        orr_owner owner;
        if (orr_replica_get(replica, entity, "Owner", &owner, sizeof owner) &&
            owner.client == orr_client_get_status(client)->id) {
            return entity;
        }
    }
    return 0;
}

static position position_of(const orr_client *client, orr_entity entity) {
    position place;
    cr_assert(
        orr_replica_get(orr_client_replica(client), entity, "Position", &place, sizeof place));
    return place;
}

static void expect_to_steer(const char *scheme, bool plain) {
    orr_client *client = join(scheme, start_server(NULL), (orr_client_desc){.plain = plain});
    orr_entity avatar = avatar_of(client);
    expect_success(client, orr_client_send(client, "steer", ORR_JSON({"x" : 60, "y" : 0}), &error));
    position before = position_of(client, avatar);
    WAIT_UNTIL(client, position_of(client, avatar).x != before.x);
    cr_expect_eq(position_of(client, avatar).y, before.y);
}

Test(client, steers_over_tcp_packed) {
    expect_to_steer("tcp", false);
}

Test(client, steers_over_tcp_plain) {
    expect_to_steer("tcp", true);
}

Test(client, steers_over_websocket_packed) {
    expect_to_steer("ws", false);
}

Test(client, steers_over_websocket_plain) {
    expect_to_steer("ws", true);
}

Test(client, takes_raw_msgpack) {
    orr_client *client = join("tcp", start_server(NULL), (orr_client_desc){0});
    orr_payload args = {.msgpack = "\x81\xa1x\x05", .msgpack_size = 4};
    expect_success(client, orr_client_send(client, "steer", args, &error));
}

Test(client, a_bad_payload_fails_here_and_spares_the_connection) {
    orr_client *client = join_as_admin(start_server(NULL));
    cr_expect_eq(orr_client_edit(client, (orr_payload){.json = "[oops"}, &error), 0);
    cr_expect_eq(error.code, ORR_BAD_ARGS);
    cr_expect_eq(
        orr_client_edit(client, (orr_payload){.msgpack = "\x92\1", .msgpack_size = 2}, &error), 0);
    cr_expect_eq(orr_client_control(client, "step", ORR_JSON({"seq" : 9}), &error), 0);
    char *huge = calloc(1, ORR_MAX_CLIENT_MESSAGE_BYTES + 1);
    ORR_ASSERT(huge);
    memset(huge, ' ', ORR_MAX_CLIENT_MESSAGE_BYTES);
    cr_expect_eq(orr_client_query(client, huge, &error), 0);
    cr_expect_eq(error.code, ORR_TOO_LARGE);
    free(huge);
    cr_expect_eq(count_matches(client, "Position"), 50);
}

Test(client, a_refusal_is_an_ack) {
    orr_client *client = join("tcp", start_server(NULL), (orr_client_desc){0});
    uint64_t seq = orr_client_send(client, "stear", ORR_NO_PAYLOAD, &error);
    const orr_ack *ack = orr_client_await(client, seq, PATIENCE_MS, &error);
    cr_assert(ack && ack->error.code == ORR_UNKNOWN_COMMAND);
    cr_expect(strstr(ack->error.message, "stear"));
}

Test(client, requests_made_before_connecting_are_acked_in_order) {
    int port = start_server("--max-command-rate", "100000", NULL);
    orr_client *client = start_client("ws", port, (orr_client_desc){0});
    for (uint64_t seq = 1; seq <= ORR_MAX_PENDING_REQUESTS; seq++) {
        ORR_ASSERT(orr_client_send(client, "steer", ORR_NO_PAYLOAD, &error) == seq);
    }
    cr_expect_eq(orr_client_send(client, "steer", ORR_NO_PAYLOAD, &error), 0);
    cr_expect_eq(error.code, ORR_FULL);
    for (uint64_t seq = 1; seq <= ORR_MAX_PENDING_REQUESTS; seq++) {
        const orr_ack *ack;
        WAIT_UNTIL(client, (ack = orr_client_next_ack(client)));
        ORR_ASSERT(ack->seq == seq && ack->error.code == ORR_OK);
    }
    cr_expect_null(orr_client_next_ack(client));
}

static void count_ack(void *context, const orr_ack *ack) {
    *(uint64_t *)context += ack->seq;
}

Test(client, acks_go_to_the_callback_and_can_still_be_awaited) {
    uint64_t sum = 0;
    orr_client *client =
        join("tcp", start_server(NULL), (orr_client_desc){.on_ack = count_ack, .context = &sum});
    orr_client_query(client, "Owner", &error);
    cr_expect_eq(count_matches(client, "Owner"), 1);
    cr_expect_eq(sum, 1 + 2);
    cr_expect_null(orr_client_next_ack(client));
    cr_expect_null(orr_client_await(client, 1, PATIENCE_MS, &error));
    cr_expect_eq(error.code, ORR_MISUSE);
}

static void note_entity(void *context, orr_entity entity) {
    *(orr_entity *)context = entity;
}

Test(client, an_edit_is_in_the_replica_by_its_ack) {
    orr_entity newest = 0;
    orr_client_desc desc = {.token = ADMIN_TOKEN,
                            .observer = {.on_new = note_entity, .context = &newest}};
    orr_client *admin = join("tcp", start_server("--paused", NULL), desc);
    orr_payload spawn = ORR_JSON([[ "spawn", "$a", {"Position" : {"x" : 1.5, "y" : 2}} ]]);
    char *result =
        orr_json_text(expect_success(admin, orr_client_edit(admin, spawn, &error))->result);
    char expected[64];
    snprintf(expected, sizeof expected, "{\"$a\":%ju}", (uintmax_t)newest);
    cr_expect_str_eq(result, expected);
    cr_expect_eq(position_of(admin, newest).x, 1.5F);
    free(result);
}

Test(client, a_bot_that_ignores_state_still_follows_the_ticks) {
    orr_client_desc desc = {.token = ADMIN_TOKEN, .ignore_state = true};
    orr_client *admin = join("tcp", start_server("--paused", NULL), desc);
    expect_success(admin, orr_client_control(admin, "step", ORR_JSON({"n" : 300}), &error));
    cr_expect_eq(orr_client_get_status(admin)->tick, 300);
    cr_expect_eq(orr_replica_count(orr_client_replica(admin)), 0);
}

Test(client, awaiting_times_out_and_can_be_taken_up_again) {
    int port = start_server("--paused", NULL);
    orr_client *player = start_client("tcp", port, (orr_client_desc){0});
    uint64_t seq = orr_client_send(player, "steer", ORR_NO_PAYLOAD, &error);
    cr_expect_null(orr_client_await(player, seq, 20, &error));
    cr_expect_eq(error.code, ORR_TIMEOUT);
    orr_client *admin = join_as_admin(port);
    expect_success(admin, orr_client_control(admin, "resume", ORR_NO_PAYLOAD, &error));
    expect_success(player, seq);
}

Test(client, disconnecting_leaves_without_the_grace_period) {
    int port = start_server("--grace", "1000", NULL);
    orr_client *admin = join_as_admin(port);
    orr_client *player = join("ws", port, (orr_client_desc){0});
    cr_expect_eq(count_matches(admin, "Owner"), 1);
    leave(player);
    WAIT_UNTIL(admin, count_matches(admin, "Owner") == 0);
}

Test(client, a_refused_hello_ends_it_with_the_servers_reason) {
    int port = start_server(NULL);
    orr_client *lost = start_client("ws", port, (orr_client_desc){.world = "atlantis"});
    cr_expect_eq(wait_for_end(lost), ORR_UNKNOWN_WORLD);
    cr_expect_eq(orr_client_query(lost, "", &error), 0);
    cr_expect(strstr(error.message, "atlantis"));
    orr_client *impostor = start_client("tcp", port, (orr_client_desc){.token = "wrong"});
    cr_expect_eq(wait_for_end(impostor), ORR_UNAUTHORIZED);
}

Test(client, a_server_that_is_not_there_ends_it_at_once) {
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int deaf = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert_eq(bind(deaf, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(deaf, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    int port = ntohs(address.sin_port);
    cr_expect_eq(wait_for_end(start_client("tcp", port, (orr_client_desc){0})), ORR_UNREACHABLE);
    cr_expect(strstr(error.message, "refused"));
}
