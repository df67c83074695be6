#include "rig.h"
#include "disk.h"

#include <store/files.h>
#include <threads/clock.h>

#include <criterion/criterion.h>

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void on_confirmed(void *context) {
    sem_post(&((rig *)context)->changed);
}

static void on_trouble(void *context, const orr_error *error) {
    rig *test = context;
    test->trouble_count += error != NULL;
    sem_post(&test->changed);
}

void open_folder_rig(rig *test, bool sync_always, uint32_t kept_segment_count) {
    orr_error error;
    *test = (rig){0};
    sem_init(&test->changed, 0, 0);
    test->store = orr_open_folder(
        &(orr_store_desc){disk.path, sync_always, kept_segment_count, on_trouble, test}, &error);
    cr_assert(test->store, "%s", error.message);
    open_main(test);
}

void open_cluster_rig(rig *test, const char *url, uint32_t kept_segment_count) {
    orr_error error;
    *test = (rig){0};
    sem_init(&test->changed, 0, 0);
    test->cluster =
        orr_open_cluster(&(orr_store_desc){url, false, kept_segment_count, on_trouble, test},
                         &(orr_cluster_desc){"test", .lease_seconds = 60, .stream_count = 2,
                                             .timeout_ns = 120 * ORR_SECOND_NS},
                         &error);
    cr_assert(test->cluster && orr_join_cluster(test->cluster, &(orr_node_desc){"ws://a"}, &error),
              "%s", error.message);
    test->store = orr_cluster_store(test->cluster);
}

void open_world(rig *test, const char *name) {
    orr_error error;
    orr_world_location found;
    cr_assert(!test->cluster || (orr_find_world(test->cluster, name, &found, &error) &&
                                 orr_claim_world(test->cluster, name, &found, &error)),
              "%s", error.message);
    test->journal = orr_open_journal(test->store, name, on_confirmed, test);
}

void open_main(rig *test) {
    open_world(test, "main");
}

void close_rig(rig *test) {
    orr_error error;
    if (test->journal) {
        orr_close_journal(test->journal, ORR_WORLD_STOPPED);
    }
    cr_assert(orr_close_store(test->store, &error), "%s", error.message);
}

void append_bytes(rig *test, orr_file_bytes bytes, bool begins_segment) {
    orr_journal_chunk chunk = {{0}, ++test->position, begins_segment, begins_segment};
    orr_buffer_append(&chunk.bytes, bytes.data, bytes.size);
    cr_assert(orr_append(test->journal, chunk));
}

void append(rig *test, const char *text, bool begins_segment) {
    append_bytes(test, (orr_file_bytes){(const uint8_t *)text, strlen(text)}, begins_segment);
}

void await_confirmation(rig *test) {
    while (orr_confirmed_position(test->journal) < test->position) {
        sem_wait(&test->changed);
    }
}

// Once it listens, it writes {"nats":["URL"]} into a file.
static bool read_url(nats_server *server) {
    FILE *file = fopen(orr_make_path("%s/nats-server_%d.ports", disk.path, server->pid).text, "r");
    char closing;
    bool read = file && fscanf(file, "{\"nats\":[\"%63[^\"]%c", server->url, &closing) == 2;
    if (file) {
        fclose(file);
    }
    return read;
}

nats_server start_nats(void) {
    nats_server server = {fork()};
    if (server.pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execlp("nats-server", "nats-server", "--jetstream", "--store_dir", disk.path, "--addr",
               "127.0.0.1", "--port", "-1", "--ports_file_dir", disk.path, "--log", "/dev/null",
               NULL);
        _exit(127);
    }
    while (!read_url(&server)) {
        cr_assert_eq(waitpid(server.pid, NULL, WNOHANG), 0, "nats-server did not start");
        usleep(2000);
    }
    return server;
}

void stop_nats(nats_server server) {
    kill(server.pid, SIGKILL);
    waitpid(server.pid, NULL, 0);
}
