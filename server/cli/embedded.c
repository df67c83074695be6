// A server inside another program.
#include "commands.h"

#include <orrery/server.h>

#include <pthread.h>
#include <stdlib.h>

struct orr_server {
    settings values;
    pthread_t thread;
    pthread_barrier_t started; // passed once it listens, or has failed to
    orr_daemon *daemon;
    char address[128];
    exit_code code;
    orr_error error;
};

static void on_listening(void *context, orr_daemon *daemon, const char *address) {
    orr_server *server = context;
    server->daemon = daemon;
    snprintf(server->address, sizeof server->address, "%s", address);
    pthread_barrier_wait(&server->started);
}

static void *run(void *context) {
    orr_server *server = context;
    orr_daemon_desc desc = {.on_listening = on_listening, .context = server};
    server->code = cli__serve_game(&server->values, desc, &server->error);
    if (!server->daemon) {
        pthread_barrier_wait(&server->started);
    }
    return NULL;
}

static bool read_flags(const char *const *flags, settings *values, orr_error *error) {
    ORR_ARRAY_OF(char *) arguments = {0};
    bool listed = ORR_PUSH(NULL, &arguments, "serve");
    for (; listed && flags && *flags; flags++) {
        listed = ORR_PUSH(NULL, &arguments, (char *)*flags);
    }
    bool read = ((listed && ORR_PUSH(NULL, &arguments, NULL)) || ORR_FAIL_MEMORY(error)) &&
                cli__read_settings(SERVE, (int)arguments.count - 1, arguments.items, values, error);
    ORR_FREE_ARRAY(NULL, &arguments);
    return read;
}

static void free_server(orr_server *server) {
    pthread_barrier_destroy(&server->started);
    cli__free_settings(&server->values);
    free(server);
}

orr_server *orr_start_server(const orr_game *game, const char *const *flags, orr_error *error) {
    orr_server *server = calloc(1, sizeof *server);
    if (!server) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    pthread_barrier_init(&server->started, NULL, 2);
    bool read = read_flags(flags, &server->values, error);
    server->values.own_game = game;
    if (!read || !(pthread_create(&server->thread, NULL, run, server) == 0 ||
                   ORR_FAIL(error, ORR_NO_MEMORY, "cannot start the server's thread"))) {
        free_server(server);
        return NULL;
    }
    pthread_barrier_wait(&server->started);
    if (!server->daemon) {
        orr_stop_server(server, error);
        return NULL;
    }
    return server;
}

const char *orr_server_address(const orr_server *server) {
    return server->address;
}

bool orr_stop_server(orr_server *server, orr_error *error) {
    if (server->daemon) {
        orr_stop_daemon(server->daemon);
    }
    pthread_join(server->thread, NULL);
    bool fine = server->code == FINE;
    if (!fine) {
        *error = server->error;
    }
    free_server(server);
    return fine;
}
