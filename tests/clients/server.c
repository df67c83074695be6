#include "server.h"

#include <protocol/json.h>
#include <support/memory.h>

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

orr_error error;

static pid_t server;
static orr_client *clients[8];

int serve(const char *word, ...) {
    const char *words[16] = {ORRERY_PROGRAM, "serve", "--listen", "127.0.0.1:0"};
    va_list more;
    va_start(more, word);
    for (size_t count = 4; word; word = va_arg(more, const char *)) {
        ORR_ASSERT(count + 1 < ORR_COUNT_OF(words));
        words[count++] = word;
    }
    va_end(more);

    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    server = fork();
    if (server == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL); // a test that crashes leaves no server behind
        dup2(ends[1], STDOUT_FILENO);
        execve(words[0], (char **)words, (char *[]){"ORRERY_ADMIN_TOKEN=" ADMIN_TOKEN, NULL});
        _exit(127);
    }
    close(ends[1]);
    char line[64] = "";
    cr_assert_gt(read(ends[0], line, sizeof line - 1), 0, "the server did not start");
    close(ends[0]);
    return (int)strtol(line + strlen("listening on 127.0.0.1:"), NULL, 10);
}

void stop_server(void) {
    if (server > 0) {
        int status;
        kill(server, SIGTERM);
        ORR_ASSERT(waitpid(server, &status, 0) == server && status == 0);
        server = 0;
    }
}

void crash_server(void) {
    kill(server, SIGKILL);
    ORR_ASSERT(waitpid(server, NULL, 0) == server);
    server = 0;
}

void stall_server(orr_client *client) {
    kill(server, SIGSTOP);
    for (int i = 0; i < 70; i++) {
        orr_client_wait(client, 10, &error);
    }
    kill(server, SIGCONT);
}

void clean_up(void) {
    for (size_t i = 0; i < ORR_COUNT_OF(clients); i++) {
        leave(clients[i]);
    }
    stop_server();
}

static orr_client **slot_of(const orr_client *client) {
    size_t i = 0;
    while (clients[i] != client) {
        i++;
        ORR_ASSERT(i < ORR_COUNT_OF(clients));
    }
    return &clients[i];
}

orr_client *start_client(const char *scheme, int port, orr_client_desc desc) {
    char url[64];
    snprintf(url, sizeof url, "%s://127.0.0.1:%d", scheme, port);
    desc.url = url;
    orr_client *client = orr_connect(&desc, &error);
    cr_assert(client, "%s", error.message);
    return *slot_of(NULL) = client;
}

orr_client *join(const char *scheme, int port, orr_client_desc desc) {
    orr_client *client = start_client(scheme, port, desc);
    WAIT_UNTIL(client, orr_client_get_status(client)->has_state);
    return client;
}

orr_client *join_as_admin(int port) {
    return join("tcp", port, (orr_client_desc){.token = ADMIN_TOKEN});
}

void leave(orr_client *client) {
    *slot_of(client) = NULL;
    orr_disconnect(client);
}

void wait_once(orr_client *client) {
    cr_assert(orr_client_wait(client, 10, &error), "%s", error.message);
}

orr_status wait_for_end(orr_client *client) {
    while (orr_client_wait(client, -1, &error)) {
    }
    return error.code;
}

const orr_ack *expect_success(orr_client *client, uint64_t seq) {
    const orr_ack *ack = orr_client_await(client, seq, PATIENCE_MS, &error);
    cr_assert(ack, "%s", error.message);
    cr_assert_eq(ack->error.code, ORR_OK, "%s", ack->error.message);
    return ack;
}

uint32_t count_matches(orr_client *client, const char *query) {
    return orr_item_count(expect_success(client, orr_client_query(client, query, &error))->result);
}

void feed(orr_decoder *decoder, orr_payload message) {
    orr_buffer bytes = {0};
    orr_unpacked unpacked;
    cr_assert(orr_pack_json_text(&bytes, message.json, &error) &&
                  orr_unpack(bytes.data, bytes.size, SIZE_MAX, &unpacked, &error) &&
                  orr_decode(decoder, bytes.data, bytes.size, &unpacked.root, &error),
              "%s", error.message);
    orr_free_unpacked(&unpacked);
    orr_buffer_free(&bytes);
}
