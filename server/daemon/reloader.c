// The thread that loads code, so that no world waits for that: when an admin asks, on SIGHUP, and
// under --watch.
//
// Watching polls, which also works through the mounts of containers and editors that save by
// rename.
#include "state.h"

#include <stdlib.h>

#define NS_PER_SECOND 1000000000U
#define POLL_NS (NS_PER_SECOND / 10)
#define RETRY_NS NS_PER_SECOND

// There is at most one for each admin's session, and one for the signal.
typedef struct request {
    STAILQ_ENTRY(request) link;
    daemon__report *answer; // NULL for the signal
    bool lossy;
} request;

struct daemon__reloader {
    daemon__state *daemon;
    pthread_t thread;

    pthread_mutex_t lock; // over the next three
    STAILQ_HEAD(, request) requests;
    bool signalled;
    bool stopping;
    pthread_cond_t changed;

    uint64_t polled_stamp;
    uint64_t loaded_stamp; // taken before the last load, so no later save is missed

    // Code that does not load may be mended in a file that the running code never read.
    orr_error load_error;
    uint64_t retry_ns;
};

static bool same_code(const orr_code *a, const orr_code *b) {
    const char *first = orr_code_game(a)->version;
    const char *second = orr_code_game(b)->version;
    return first == second || strcmp(first, second) == 0;
}

static orr_code *load(daemon__reloader *reloader, orr_error *error) {
    reloader->loaded_stamp = orr_stamp_files(reloader->daemon->code);
    orr_code *code = orr_reload_code(reloader->daemon->code, error);
    reloader->load_error = code ? (orr_error){0} : *error;
    reloader->retry_ns = code ? ORR_NEVER : daemon__now_ns() + RETRY_NS;
    return code;
}

// Takes over `code`. Without it, `error` says why it did not load.
static bool deploy(daemon__state *daemon, orr_code *code, bool lossy, orr_buffer *result,
                   orr_error *error) {
    bool deployed = code && daemon__reload_worlds(daemon, code, lossy, result, error);
    if (deployed) {
        const orr_game *game = orr_code_game(code);
        orr_log_line(daemon->desc->log, "info", "reloaded %s, which is now %s", game->name,
                     game->version ? game->version : "as it was");
    } else {
        error->code = ORR_REJECTED;
        orr_log_line(daemon->desc->log, "error", "%s: %s",
                     code == daemon->code ? "the reload is incomplete"
                                          : "the reload failed, and the old code runs on",
                     error->message);
    }
    orr_release_code(code);
    return deployed;
}

static void serve(daemon__reloader *reloader, request *asked) {
    orr_buffer result = {0};
    orr_error error;
    bool deployed = deploy(reloader->daemon, load(reloader, &error), asked->lossy, &result, &error);
    if (asked->answer) {
        asked->answer->result = result;
        daemon__send_report(asked->answer, deployed ? NULL : &error);
        asked->answer = NULL;
    } else {
        orr_buffer_free(&result);
    }
}

// Files are loaded once they have stayed the same from one poll to the next.
static void poll_files(daemon__reloader *reloader) {
    daemon__state *daemon = reloader->daemon;
    uint64_t stamp = orr_stamp_files(daemon->code);
    bool settled = stamp == reloader->polled_stamp;
    bool saved = stamp != reloader->loaded_stamp;
    reloader->polled_stamp = stamp;
    if (!settled || (!saved && daemon__now_ns() < reloader->retry_ns)) {
        return;
    }
    orr_error last_error = reloader->load_error;
    orr_error error;
    orr_code *code = load(reloader, &error);
    if (code ? same_code(code, daemon->code)
             : !saved && strcmp(error.message, last_error.message) == 0) {
        if (code && last_error.code != ORR_OK) {
            orr_log_line(daemon->desc->log, "info",
                         "the game's files are again those that are running");
        }
        orr_release_code(code);
        return;
    }
    orr_buffer result = {0};
    deploy(daemon, code, daemon->desc->lossy, &result, &error);
    orr_buffer_free(&result);
}

static void free_request(request *asked) {
    if (asked->answer) {
        daemon__release_world(asked->answer->world);
    }
    free(asked->answer);
    free(asked);
}

// Under the lock. NULL when it is time to poll, or to stop.
static request *await_request(daemon__reloader *reloader) {
    uint64_t due_ns = reloader->daemon->desc->watch ? daemon__now_ns() + POLL_NS : ORR_NEVER;
    struct timespec due = {(time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND)};
    while (!reloader->stopping && STAILQ_EMPTY(&reloader->requests) &&
           pthread_cond_clockwait(&reloader->changed, &reloader->lock, CLOCK_MONOTONIC, &due) ==
               0) {
    }
    request *asked = reloader->stopping ? NULL : STAILQ_FIRST(&reloader->requests);
    if (asked) {
        STAILQ_REMOVE_HEAD(&reloader->requests, link);
        reloader->signalled &= asked->answer != NULL;
    }
    return asked;
}

static void *work(void *context) {
    daemon__reloader *reloader = context;
    for (bool stopping = false; !stopping;) {
        pthread_mutex_lock(&reloader->lock);
        request *asked = await_request(reloader);
        stopping = reloader->stopping;
        pthread_mutex_unlock(&reloader->lock);
        if (asked) {
            serve(reloader, asked);
            free_request(asked);
        } else if (!stopping) {
            poll_files(reloader);
        }
    }
    return NULL;
}

daemon__reloader *daemon__start_reloader(daemon__state *daemon, orr_error *error) {
    daemon__reloader *reloader = malloc(sizeof *reloader);
    if (reloader) {
        *reloader = (daemon__reloader){.daemon = daemon,
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .changed = PTHREAD_COND_INITIALIZER,
                                       .retry_ns = ORR_NEVER};
        STAILQ_INIT(&reloader->requests);
    }
    if (!reloader || pthread_create(&reloader->thread, NULL, work, reloader) != 0) {
        free(reloader);
        orr_set_error(error, ORR_NO_MEMORY, "cannot start the thread that reloads");
        return NULL;
    }
    return reloader;
}

static request *create_request(daemon__world *asker, bool lossy) {
    request *asked = malloc(sizeof *asked);
    daemon__report *answer = asked && asker ? malloc(sizeof *answer) : NULL;
    if (!asked || (asker && !answer)) {
        free(asked);
        return NULL;
    }
    if (answer) {
        *answer = (daemon__report){.letter.kind = RELOADED, .world = asker};
        daemon__retain_world(asker);
    }
    *asked = (request){.answer = answer, .lossy = lossy};
    return asked;
}

bool daemon__ask_for_reload(daemon__reloader *reloader, daemon__world *asker, bool lossy) {
    request *asked = create_request(asker, lossy);
    if (!asked) {
        return false;
    }
    pthread_mutex_lock(&reloader->lock);
    if (reloader->stopping || (!asker && reloader->signalled)) {
        free_request(asked);
    } else {
        reloader->signalled |= !asker;
        STAILQ_INSERT_TAIL(&reloader->requests, asked, link);
        pthread_cond_signal(&reloader->changed);
    }
    pthread_mutex_unlock(&reloader->lock);
    return true;
}

void daemon__stop_reloader(daemon__reloader *reloader) {
    if (!reloader) {
        return;
    }
    pthread_mutex_lock(&reloader->lock);
    reloader->stopping = true;
    pthread_cond_signal(&reloader->changed);
    pthread_mutex_unlock(&reloader->lock);
    pthread_join(reloader->thread, NULL);
    for (request *asked; (asked = STAILQ_FIRST(&reloader->requests)) != NULL;) {
        STAILQ_REMOVE_HEAD(&reloader->requests, link);
        free_request(asked);
    }
}

void daemon__free_reloader(daemon__reloader *reloader) {
    free(reloader);
}
