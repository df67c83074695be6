#include "proxy.h"
#include "server.h"

#include <protocol/token.h>

#include <ftw.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static void stop_all(void) {
    stop_proxy();
    clean_up();
}

TestSuite(resuming, .fini = stop_all, .timeout = 300);

#define SPAWN_NAMED ORR_JSON([[ "spawn", "$a", {"Name" : {}} ]])

static const orr_client_status *status_of(const orr_client *client) {
    return orr_client_get_status(client);
}

static void break_connection(orr_client *client) {
    faults.refuses = true;
    WAIT_UNTIL(client, status_of(client)->phase == ORR_CLIENT_RESUMING);
}

Test(resuming, a_player_keeps_its_seat_and_what_it_sent_meanwhile) {
    orr_client *player = join("ws", start_proxy(start_server(NULL)), (orr_client_desc){0});
    uint32_t id = status_of(player)->id;
    break_connection(player);
    uint64_t seq = orr_client_send(player, "steer", ORR_JSON({"x" : 1}), &error);
    faults.refuses = false;
    expect_success(player, seq);
    cr_expect_eq(status_of(player)->id, id);
    cr_expect_eq(status_of(player)->resume_count, 1);
    cr_expect_eq(count_matches(player, "Owner"), 1);
}

Test(resuming, a_request_whose_ack_was_lost_runs_once) {
    int port = start_server(NULL);
    orr_client *witness = join_as_admin(port);
    orr_client *editor = join_as_admin(start_proxy(port));
    faults.drops_replies = true;
    uint64_t seq = orr_client_edit(editor, SPAWN_NAMED, &error);
    WAIT_UNTIL(witness, count_matches(witness, "Name") == 1);
    break_connection(editor);
    faults.refuses = false;
    cr_expect(orr_get_key(expect_success(editor, seq)->result, "$a"));
    cr_expect_eq(count_matches(editor, "Name"), 1);
}

Test(resuming, each_of_many_requests_runs_once_across_many_breaks) {
    enum {
        COUNT = 600,
    };
    int port = start_server("--rate", "200", NULL);
    orr_client *editor = join("ws", start_proxy(port), (orr_client_desc){.token = ADMIN_TOKEN});
    unsigned seed = 1;
    for (uint64_t seq = 1; seq <= COUNT; seq++) {
        orr_client_edit(editor, SPAWN_NAMED, &error);
    }
    for (uint64_t seq = 1; seq <= COUNT; seq++) {
        const orr_ack *ack;
        while (!(ack = orr_client_next_ack(editor))) {
            faults.cut_after = 16000 + rand_r(&seed) % 8000;
            wait_once(editor);
        }
        cr_assert(ack->seq == seq && ack->error.code == ORR_OK, "%s", ack->error.message);
    }
    cr_expect_gt(status_of(editor)->resume_count, 0);
    cr_expect_eq(count_matches(join_as_admin(port), "Name"), COUNT);
}

static int remove_path(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info;
    (void)kind;
    (void)place;
    return remove(path);
}

Test(resuming, sessions_outlive_a_crash_and_a_stop_of_a_server_with_data) {
    enum {
        BATCH = 100,
    };
    char folder[] = "/tmp/orrery-test-XXXXXX";
    char address[32];
    cr_assert(mkdtemp(folder));
    int port = start_server("--data", folder, "--grace", "100", NULL);
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    orr_client *player = join("ws", port, (orr_client_desc){0});
    orr_client *witness = join_as_admin(port);
    orr_client *editor = join_as_admin(start_proxy(port));
    uint32_t id = status_of(player)->id;
    void (*const endings[])(void) = {crash_server, stop_server};
    for (uint32_t round = 1; round <= 2; round++) {
        faults.drops_replies = true; // so the edits are carried out, and their acks lost
        uint64_t seq = 0;
        for (int i = 0; i < BATCH; i++) {
            seq = orr_client_edit(editor, SPAWN_NAMED, &error);
        }
        WAIT_UNTIL(witness, count_matches(witness, "Name") == round * BATCH);
        endings[round - 1]();
        uint64_t steering = orr_client_send(player, "steer", ORR_JSON({"x" : 1}), &error);
        start_server("--data", folder, "--grace", "100", "--listen", address, NULL);
        cr_expect(orr_get_key(expect_success(editor, seq)->result, "$a"));
        expect_success(player, steering);
        cr_expect_eq(count_matches(editor, "Name"), round * BATCH);
        cr_expect_eq(status_of(player)->resume_count, round);
    }
    cr_expect_eq(status_of(player)->id, id);
    cr_expect_eq(count_matches(editor, "Owner"), 1);
    clean_up();
    nftw(folder, remove_path, 8, FTW_DEPTH | FTW_PHYS);
}

enum {
    SILENCE_MS = 5000 // It is longer than a busy machine stalls, and shorter than four pings take.
};

Test(resuming, silence_counts_as_a_break) {
    orr_client_desc desc = {.silence_timeout_ms = SILENCE_MS};
    orr_client *player = join("tcp", start_proxy(start_server(NULL)), desc);
    faults.drops_replies = true;
    WAIT_UNTIL(player, status_of(player)->resume_count > 0);
    cr_expect_eq(count_matches(player, "Owner"), 1);
}

static void count_pong(void *context, const msgpack_object *message) {
    *(int *)context += orr_is_text(orr_get_key(message, "t"), "pong");
}

Test(resuming, waiting_to_join_a_paused_world_is_no_break) {
    int pongs = 0;
    orr_client_desc desc = {
        .silence_timeout_ms = SILENCE_MS, .on_message = count_pong, .context = &pongs};
    orr_client *player = start_client("tcp", start_proxy(start_server("--paused", NULL)), desc);
    WAIT_UNTIL(player, pongs == 4);
    cr_expect_eq(status_of(player)->resume_count, 0);
}

Test(resuming, it_ends_when_the_seat_is_gone) {
    int port = start_server("--grace", "0", NULL);
    orr_client *witness = join_as_admin(port);
    orr_client *player = join("tcp", start_proxy(port), (orr_client_desc){0});
    break_connection(player);
    WAIT_UNTIL(witness, count_matches(witness, "Owner") == 0);
    faults.refuses = false;
    cr_expect_eq(wait_for_end(player), ORR_UNKNOWN_SESSION);
}

Test(resuming, it_gives_the_latest_token) {
    orr_client *admin = join_as_admin(start_proxy(start_server(NULL)));
    orr_client_set_token(admin, "not the admin's");
    break_connection(admin);
    faults.refuses = false;
    cr_expect_eq(wait_for_end(admin), ORR_UNAUTHORIZED);
}

#define SECRET "a secret that is long enough for HS256"

// The text lasts until the next call.
static const char *mint(int lifetime_seconds) {
    static char text[256];
    json_t *claims =
        json_pack("{ss sI}", "sub", "ada", "exp", (json_int_t)time(NULL) + lifetime_seconds);
    orr_buffer token = {0};
    orr_write_token(&token, claims, orr_text(SECRET));
    snprintf(text, sizeof text, "%.*s", (int)token.size, token.data);
    orr_buffer_free(&token);
    json_decref(claims);
    return text;
}

Test(resuming, it_plays_on_with_a_newer_token_when_the_first_expires) {
    char path[] = "/tmp/orrery-secret-XXXXXX";
    int file = mkstemp(path);
    cr_assert(dprintf(file, SECRET) > 0 && close(file) == 0);
    int port =
        start_server("--jwt-secret-file", path, "--jwt-close-expired", "--grace", "3600", NULL);
    unlink(path);
    orr_client *player = NULL;
    // A busy machine may need a longer token to be let in.
    for (int seconds = 2; !player || status_of(player)->phase == ORR_CLIENT_ENDED; seconds *= 4) {
        player = start_client("tcp", port, (orr_client_desc){.token = mint(seconds)});
        while (status_of(player)->phase == ORR_CLIENT_CONNECTING) {
            orr_client_wait(player, 10, &error);
        }
    }
    orr_client_set_token(player, mint(3600));
    WAIT_UNTIL(player, status_of(player)->resume_count > 0);
    expect_success(player, orr_client_send(player, "steer", ORR_JSON({"x" : 1}), &error));
}

Test(resuming, it_gives_up_with_the_first_cause) {
    orr_client_desc desc = {.reconnect_timeout_ms = 200};
    orr_client *player = join("tcp", start_proxy(start_server(NULL)), desc);
    stop_server();
    cr_expect_eq(wait_for_end(player), ORR_SHUTTING_DOWN);
}
