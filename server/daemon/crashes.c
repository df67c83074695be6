// When game code crashes the process, or keeps it from stopping, what was running is noted with its
// world's journal. It is not tried again after the recovery, or it would do the same for ever.
#include "state.h"

#include <daemon/crashes.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    NOTE_TIMEOUT_SECONDS = 5
};

// What a thread is doing. Either may be NULL.
typedef struct {
    const daemon__world *world;
    const orr_blamed_recovery *recovery;
} activity;

// A signal handler has no argument through which to find its world.
static _Thread_local activity running;

static void note(orr_store *store, const char *world, orr_list suspects) {
    if (suspects.count > 0) {
        alarm(NOTE_TIMEOUT_SECONDS); // the crash may have left a lock taken
        orr_note_crash(store, world,
                       (orr_file_bytes){suspects.items, suspects.count * sizeof(orr_suspect)});
    }
}

static void note_suspects(void) {
    const orr_blamed_recovery *recovery = running.recovery;
    const daemon__world *world = running.world;
    if (recovery) {
        note(recovery->store, recovery->world, (orr_list){&recovery->suspect, 1});
    } else if (world) {
        note(world->daemon->desc->data.store, world->name, orr_host_suspects(world->host));
    }
}

static void on_crash(int number) {
    note_suspects();
    raise(number); // the handler has been reset
}

void daemon__catch_crashes(void) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    struct sigaction action = {.sa_handler = on_crash,
                               .sa_flags = (int)(SA_RESETHAND | SA_ONSTACK)};
    for (size_t i = 0; i < ORR_COUNT_OF(signals); i++) {
        sigaction(signals[i], &action, NULL);
    }
    atexit(note_suspects); // which is how many libraries give up
}

void orr_blame_stuck_host(orr_host *host, orr_store *store, const char *world) {
    orr_buffer suspects = {0};
    orr_copy_suspects(host, &suspects);
    if (suspects.size > 0 && !suspects.failed) {
        orr_note_crash(store, world, (orr_file_bytes){suspects.data, suspects.size});
    }
    orr_buffer_free(&suspects);
}

void daemon__blame(const daemon__world *world) {
    running.world = world;
}

void orr_blame_recovery(const orr_blamed_recovery *recovery) {
    running.recovery = recovery;
}

typedef struct {
    void (*work)(void *job);
    void *job;
    activity owner;
} blamed_job;

static void work_blamed(void *context) {
    const blamed_job *blamed = context;
    activity before = running;
    running = blamed->owner;
    blamed->work(blamed->job);
    running = before;
}

static void run_blamed(void *threads, uint32_t helper_count, void (*work)(void *job), void *job) {
    blamed_job blamed = {work, job, running};
    orr_threads_executor(threads).run(threads, helper_count, work_blamed, &blamed);
}

orr_executor orr_blaming_executor(orr_threads *threads) {
    orr_executor executor = orr_threads_executor(threads);
    executor.run = run_blamed;
    return executor;
}
