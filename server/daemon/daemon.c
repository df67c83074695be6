// Starting and stopping. Whatever can fail comes before anything that replaces a file.
#include "state.h"

#include <daemon/outputs.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 16 // for saving and reloading
};

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

static void mask_signals(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ORR_COUNT_OF(handled_signals); i++) {
        sigaddset(&signals, handled_signals[i]);
    }
    pthread_sigmask(how, &signals, NULL);
}

void orr_hold_signals(void) {
    mask_signals(SIG_BLOCK);
}

static void begin_stopping(daemon__state *daemon) {
    if (daemon->listener) {
        orr_close_listener(daemon->listener);
        daemon->listener = NULL;
        daemon__stop_worlds(daemon);
    }
}

static void reload(const daemon__state *daemon) {
    const orr_daemon_desc *desc = daemon->desc;
    orr_error error;
    if (!orr_reload_certificate(desc->door, &error)) {
        orr_log_line(desc->log, "error", "the old certificate stays: %s", error.message);
    } else if (orr_certificate_expiry(desc->door)) {
        orr_log_line(desc->log, "info", "reloaded the certificate");
    }
    if (!daemon->reloader) {
        orr_log_line(desc->log, "warning", "SIGHUP: a replay runs no code that could be reloaded");
    } else if (!daemon__ask_for_reload(daemon->reloader, NULL, desc->lossy)) {
        orr_log_line(desc->log, "error", "SIGHUP: out of memory");
    }
}

static void on_signal(uv_signal_t *handle, int number) {
    daemon__state *daemon = handle->data;
    if (!daemon->listener) {
        return;
    }
    if (number != SIGHUP) {
        orr_log_line(daemon->desc->log, "info", "stopping, on %s",
                     number == SIGINT ? "SIGINT" : "SIGTERM");
        begin_stopping(daemon);
        daemon__start_stop_deadline(daemon);
    } else {
        reload(daemon);
    }
}

static void on_stop_request(uv_async_t *handle) {
    begin_stopping(handle->data);
    uv_close((uv_handle_t *)handle, NULL);
}

void orr_stop_daemon(orr_daemon *daemon) {
    uv_async_send(&daemon->stop_request);
}

// The system gives out the lowest free descriptor, so the highest stay free for the journals.
static void on_accept(void *context, int descriptor) {
    daemon__state *daemon = context;
    if (descriptor > daemon->most_descriptor) {
        close(descriptor);
        orr_log_mistake(
            &(orr_error){ORR_FULL,
                         "a connection was refused: the limit on open files (ulimit -n) is near"},
            &daemon->refusals);
        return;
    }
    daemon__hand_to_loop(&daemon->loops[daemon->next_loop++ % daemon->loop_count], descriptor);
}

static void *run_loop(void *loop) {
    uv_run(&((daemon__loop *)loop)->uv, UV_RUN_DEFAULT);
    return NULL;
}

// The signals stay held afterwards, so that a second one cannot cut the last save short.
static void run_with_signals(daemon__state *daemon) {
    uv_signal_t handles[ORR_COUNT_OF(handled_signals)];
    for (size_t i = 0; i < ORR_COUNT_OF(handles); i++) {
        uv_signal_init(&daemon->loops[0].uv, &handles[i]);
        handles[i].data = daemon;
        uv_signal_start(&handles[i], on_signal, handled_signals[i]);
        uv_unref((uv_handle_t *)&handles[i]);
    }
    uv_timer_init(&daemon->loops[0].uv, &daemon->stop_deadline);
    daemon->stop_deadline.data = daemon;
    uv_unref((uv_handle_t *)&daemon->stop_deadline);
    mask_signals(SIG_UNBLOCK);
    run_loop(&daemon->loops[0]);
    mask_signals(SIG_BLOCK);
    for (size_t i = 0; i < ORR_COUNT_OF(handles); i++) {
        uv_close((uv_handle_t *)&handles[i], NULL);
    }
    uv_close((uv_handle_t *)&daemon->stop_deadline, NULL);
    run_loop(&daemon->loops[0]);
}

static bool announce(daemon__state *daemon, const char *address, orr_error *error) {
    if (!daemon->desc->on_listening) {
        daemon__log_pages(daemon->desc, address);
        printf("listening on %s\n", address);
        fflush(stdout);
        return true;
    }
    int status = uv_async_init(&daemon->loops[0].uv, &daemon->stop_request, on_stop_request);
    if (status != 0) {
        return ORR_FAIL(error, ORR_IO_FAILED, "cannot make a handle: %s", uv_strerror(status));
    }
    daemon->stop_request.data = daemon;
    daemon->desc->on_listening(daemon->desc->context, daemon, address);
    return true;
}

static bool open_for_clients(daemon__state *daemon, orr_error *error) {
    const orr_daemon_desc *desc = daemon->desc;
    const char *address = orr_listener_address(daemon->listener);
    if (!daemon__prepare_record_dir(desc->record_dir, error) ||
        !daemon__open_stored_worlds(daemon, error)) {
        return false;
    }
    if (desc->record_path) {
        daemon->recording = orr_open_recording(desc->live, desc->record_path, error);
    }
    if ((desc->record_path && !daemon->recording) ||
        !daemon__set_up_auth(&daemon->auth, desc, address, error) ||
        !daemon__open_main_world(daemon, error)) {
        return false;
    }
    daemon->reloader = desc->code ? daemon__start_reloader(daemon, error) : NULL;
    return (!desc->code || daemon->reloader) && announce(daemon, address, error);
}

static bool serve(daemon__state *daemon, orr_error *error) {
    uint32_t running_count = 1;
    while (running_count < daemon->loop_count &&
           pthread_create(&daemon->loops[running_count].thread, NULL, run_loop,
                          &daemon->loops[running_count]) == 0) {
        running_count++;
    }
    bool serving =
        (running_count == daemon->loop_count ||
         ORR_FAIL(error, ORR_NO_MEMORY, "cannot start %u threads", daemon->loop_count)) &&
        open_for_clients(daemon, error);
    daemon__let_worlds_run(daemon, serving);
    if (!serving) {
        begin_stopping(daemon);
    }
    if (daemon->desc->on_listening) {
        run_loop(&daemon->loops[0]);
    } else {
        run_with_signals(daemon);
    }
    for (uint32_t i = 1; i < running_count; i++) {
        pthread_join(daemon->loops[i].thread, NULL);
    }
    daemon__tear_down_auth(&daemon->auth);
    return serving;
}

static bool start(daemon__state *daemon, orr_error *error) {
    const orr_daemon_desc *desc = daemon->desc;
    uint32_t thread_count = desc->thread_count ? desc->thread_count : uv_available_parallelism();
    daemon->loops = calloc(thread_count, sizeof *daemon->loops);
    bool started = daemon->loops || ORR_FAIL_MEMORY(error);
    while (started && daemon->loop_count < thread_count) {
        started = daemon__open_loop(daemon, daemon->loop_count, error);
        daemon->loop_count += started;
    }
    // At least two workers, so that one stuck world leaves the others running.
    daemon->pool = started ? daemon__start_pool(ORR_MAX(thread_count, 2), error) : NULL;
    daemon->writer = daemon->pool ? orr_start_writer(error) : NULL;
    if (daemon->writer) {
        daemon->listener =
            orr_listen(&daemon->loops[0].uv, desc->address, on_accept, daemon, error);
    }
    return daemon->listener != NULL;
}

// A failure of one file does not keep the other from being written.
bool daemon__finish_files(daemon__state *daemon, bool served, orr_error *error) {
    const orr_daemon_desc *desc = daemon->desc;
    orr_error problem;
    bool recorded =
        !daemon->recording || orr_close_recording(desc->live, daemon->recording, &problem);
    bool saved =
        served && (!desc->save_path || orr_save_snapshot(desc->live, desc->save_path, error));
    if (!recorded && saved) {
        *error = problem;
    }
    return recorded && saved;
}

// Takes all that the process may have, and returns the highest that a socket gets.
static int share_descriptors(const orr_daemon_desc *desc) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t count = ORR_MIN(limit.rlim_cur, INT_MAX);
    rlim_t for_worlds = desc->data.store || desc->record_dir ? 3 * (rlim_t)desc->max_worlds : 0;
    return (int)(count - 1 - ORR_MIN(SPARE_DESCRIPTORS + for_worlds, count / 4));
}

bool orr_run_daemon(const orr_daemon_desc *desc, orr_error *error) {
    signal(SIGPIPE, SIG_IGN);
    if (desc->data.store && !desc->on_listening) {
        daemon__catch_crashes();
    }
    daemon__state daemon = {.desc = desc,
                            .starting = true,
                            .meters.lock = PTHREAD_MUTEX_INITIALIZER,
                            .lock = PTHREAD_MUTEX_INITIALIZER};
    daemon.most_descriptor = share_descriptors(desc);
    daemon.refusals = (orr_mistakes){desc->log, "main"};
    daemon.code = desc->code ? orr_retain_code(desc->code) : NULL;
    TAILQ_INIT(&daemon.worlds);
    bool served = start(&daemon, error) && serve(&daemon, error);

    // Workers give the writer its jobs, and its last reports release their worlds.
    daemon__stop_reloader(daemon.reloader);
    daemon__stop_workers(daemon.pool);
    daemon__free_reloader(daemon.reloader);
    orr_stop_writer(daemon.writer);
    daemon__destroy_pool(daemon.pool);
    for (uint32_t i = 0; i < daemon.loop_count; i++) {
        daemon__close_loop(&daemon.loops[i]);
    }
    free(daemon.loops);
    daemon__free_names(&daemon.stored);
    orr_release_code(daemon.code);
    return daemon__finish_files(&daemon, served, error) &&
           (!daemon.found_difference ||
            ORR_FAIL(error, ORR_MISUSE, "the game is not deterministic: the log says where"));
}
