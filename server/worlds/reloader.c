// The worlds are moved to new code one at a time, so that only one is ever kept from ticking. A
// world is saved, and restored under the new code, which then takes its place. If there are
// several, each is first tried on a copy, so that one which refuses leaves all as they were.
#include "reloader.h"
#include "job.h"

#include <protocol/pack.h>
#include <sim/migration.h>
#include <worlds/admin.h>

#include <stdlib.h>

#define POLL_NS (ORR_SECOND_NS / 10)
#define RETRY_NS ORR_SECOND_NS
#define SNAPSHOT_TIMEOUT_NS (2 * ORR_SECOND_NS)

// There is at most one for each admin's session on any node, and one for the signal.
typedef struct {
    orr_queue_link link;
    orr_pending_answer *answer;   // This is for an admin of this node,
    orr_admin_request *forwarded; // and this for one of another. The signal has neither.
    bool lossy;
} request;

struct worlds__reloader {
    orr_registry *registry;
    pthread_t thread;
    orr_queue requests;
    atomic_bool has_signal; // The signal's request is in the queue.

    // Only the reloader's thread uses the rest.
    uint64_t polled_stamp;
    uint64_t loaded_stamp; // It is taken before the last load, so no later save is missed.

    // Code that does not load may be mended in a file that the running code never read.
    orr_error load_error;
    uint64_t retry_ns;
};

enum {
    MAX_REPORTED_CHANGES = 64
};

typedef struct {
    orr_registry *registry;
    const orr_game *game;
    bool lossy;
    const orr_hosted_world *world; // This one is being moved.
    uint32_t moved_count;
    orr_buffer changes;
    uint32_t change_count;
} reload_job;

static void report_change(const orr_difference *difference, void *context) {
    reload_job *job = context;
    if (job->change_count < MAX_REPORTED_CHANGES) {
        orr_error line;
        orr_set_error(&line, ORR_OK, "world %s: %s", job->world->name, difference->message);
        orr_log_line(job->world->environment->desc->log, difference->lost ? "warning" : "info",
                     "%s", line.message);
        orr_pack_text(&job->changes, line.message);
        job->change_count++;
    }
}

// If the server is killed during a migration, the new code then finds a snapshot, and no ticks that
// only the old code could run again. It also gives the old code's files a last state to keep.
static void store_snapshot(orr_hosted_world *world) {
    orr_take_last_snapshot(world->run.host);
    uint64_t deadline_ns = orr_monotonic_ns() + SNAPSHOT_TIMEOUT_NS;
    while (worlds__read_confirmations(world, orr_monotonic_ns()) &&
           !orr_is_all_confirmed(world->run.host) && orr_monotonic_ns() < deadline_ns) {
        nanosleep(&(struct timespec){.tv_nsec = ORR_SECOND_NS / 1000}, NULL);
    }
}

// The world has been migrated by now, so a failure is only logged.
static void keep_old_files(const orr_hosted_world *world, uint32_t version) {
    const orr_worlds_desc *desc = world->environment->desc;
    orr_error reason;
    orr_error error;
    orr_set_error(&reason, ORR_OK, "it is migrated from version %u", version);
    if (!orr_keep_old_files(&desc->data, world->name, reason.message, &error)) {
        orr_log_line(desc->log, "error", "world %s: its old files are not kept: %s", world->name,
                     error.message);
    }
}

// Takes over `next`.
static bool move_host(orr_hosted_world *world, orr_sim *next, const orr_move_desc *how,
                      orr_error *error) {
    uint32_t version = orr_world_version(orr_live_sim(world->run.live));
    bool migrates_stored =
        !how->dry_run && world->environment->desc->data.store && version < orr_game_version(next);
    if (migrates_stored) {
        store_snapshot(world);
    }
    bool moved = orr_move_host(world->run.host, next, how, error);
    if (moved && migrates_stored) {
        keep_old_files(world, version);
    }
    return moved;
}

static bool is_running(const orr_hosted_world *world) {
    return world->run.start_error.code == ORR_OK && world->run.stage < WORLD_STOPPING;
}

// The world is held while its game is declared, since a reset could change its parameters
// meanwhile.
static bool move(reload_job *job, orr_hosted_world *world, bool for_real, orr_error *error) {
    if (worlds__is_stuck(&world->summary) || !worlds__hold_world(world)) {
        return ORR_FAIL(error, ORR_REJECTED, "world %s: it is stuck in a tick", world->name);
    }
    orr_sim_desc desc = orr_describe_sim(orr_live_sim(world->run.live));
    bool moved = !is_running(world) || desc.game == job->game;
    if (!moved) {
        desc.game = job->game;
        if (for_real) { // The old code may have made more since the reload began.
            worlds__forget_errors(&world->environment->errors, world->name);
        }
        job->world = world;
        orr_move_desc how = {.lossy = job->lossy,
                             .dry_run = !for_real,
                             .on_difference = for_real ? report_change : NULL,
                             .context = job};
        orr_sim *next = orr_create_sim(&desc, error);
        moved = next && move_host(world, next, &how, error);
        if (moved && for_real) {
            worlds__reset_error_counts(world);
            job->moved_count++;
        }
    }
    worlds__let_world_go(world);
    return moved || ORR_FAIL_IN(error, "world %s", world->name);
}

// A kill while one world is tried must find the others with a snapshot too.
static void store_snapshots(const reload_job *job, const orr_world_list *worlds) {
    const orr_worlds_desc *desc = job->registry->environment->desc;
    orr_sim_desc sim_desc = desc->new_worlds;
    sim_desc.game = job->game;
    orr_sim *sim =
        desc->data.store && worlds->count > 1 ? orr_create_sim(&sim_desc, &(orr_error){0}) : NULL;
    uint32_t version = sim ? orr_game_version(sim) : 1;
    orr_destroy_sim(sim);
    for (size_t i = 0; version > 1 && i < worlds->count; i++) {
        orr_hosted_world *world = worlds->items[i];
        if (worlds__is_stuck(&world->summary) || !worlds__hold_world(world)) {
            continue;
        }
        if (is_running(world) && orr_world_version(orr_live_sim(world->run.live)) < version) {
            store_snapshot(world);
        }
        worlds__let_world_go(world);
    }
}

// Tries every world on a copy, and moves the first. A stuck world does not keep the rest from the
// new code, unless it is permanent.
static bool begin(reload_job *job, orr_error *error) {
    orr_world_list worlds = {0};
    bool begun = orr_list_worlds(job->registry, &worlds, error) &&
                 (worlds.count > 0 || job->registry->phase != ORR_STOPPING ||
                  orr_check_serving(job->registry, error));
    store_snapshots(job, &worlds);
    for (size_t i = worlds.count; begun && i-- > 0;) {
        orr_hosted_world *world = worlds.items[i];
        if (world->options.is_permanent || !worlds__is_stuck(&world->summary)) {
            begun = move(job, world, i == 0, error);
        }
    }
    orr_release_worlds(&worlds);
    return begun;
}

// A world can still refuse, if it has changed since it was tried. The others go on.
static bool finish(reload_job *job, orr_error *error) {
    orr_world_list worlds = {0};
    bool finished = orr_list_worlds(job->registry, &worlds, error);
    for (size_t i = 0; i < worlds.count; i++) {
        finished &= move(job, worlds.items[i], true, error);
    }
    orr_release_worlds(&worlds);
    return finished;
}

static void pack_result(const reload_job *job, orr_buffer *result) {
    orr_pack_map(result, 4);
    orr_put_text(result, "game", job->game->name);
    orr_put_text(result, "fingerprint", job->game->version ? job->game->version : "");
    orr_put_unsigned(result, "worlds", job->moved_count);
    orr_pack_text(result, "changes");
    orr_pack_array(result, job->change_count);
    orr_pack_buffer(result, &job->changes);
}

static bool move_all(orr_registry *registry, orr_code *code, bool lossy, orr_buffer *result,
                     orr_error *error) {
    reload_job job = {registry, orr_code_game(code), lossy};
    const char *name = orr_code_game(registry->code)->name;
    bool reloaded = (strcmp(job.game->name, name) == 0 ||
                     ORR_FAIL(error, ORR_REJECTED, "the game was called %s, and is now %s", name,
                              job.game->name)) &&
                    begin(&job, error) &&
                    worlds__use_code(registry, code, registry->offer != NULL, error);
    if (reloaded) {
        reloaded = finish(&job, error) ||
                   ORR_FAIL_IN(error, "%u worlds run the new code, but not all", job.moved_count);
        const orr_placement *placement = orr_placement_of(registry);
        if (placement->on_reload) {
            placement->on_reload(placement->context);
        }
    }
    pack_result(&job, result);
    orr_buffer_free(&job.changes);
    return reloaded;
}

static bool same_code(const orr_code *a, const orr_code *b) {
    const char *first = orr_code_game(a)->version;
    const char *second = orr_code_game(b)->version;
    return first == second || strcmp(first, second) == 0;
}

static orr_code *load(worlds__reloader *reloader, orr_error *error) {
    reloader->loaded_stamp = orr_stamp_files(reloader->registry->code);
    orr_code *code = orr_reload_code(reloader->registry->code, error);
    reloader->load_error = code ? (orr_error){0} : *error;
    reloader->retry_ns = code ? ORR_NEVER : orr_monotonic_ns() + RETRY_NS;
    return code;
}

// `error` is NULL after a success. Code that fails here is not tried on the other nodes.
static void answer(orr_registry *registry, const request *asked, const orr_buffer *result,
                   const orr_error *error) {
    const orr_placement *placement = orr_placement_of(registry);
    if (asked->forwarded && error) {
        orr_refuse_admin_request(asked->forwarded, error);
    } else if (asked->forwarded) {
        orr_write_ack(&asked->forwarded->answer, 1, 0, result);
        orr_queue_push(asked->forwarded->answered, &asked->forwarded->link);
    } else if (asked->answer) {
        orr_pack_buffer(&asked->answer->result, result);
        if (!error && placement->spread_reload) {
            orr_local_reload reload = {asked->lossy, &asked->answer->result, asked->answer};
            placement->spread_reload(placement->context, reload);
        } else {
            orr_send_answer(asked->answer, error);
        }
    }
}

static void drop(const request *asked) {
    worlds__drop_answer(asked->answer);
    if (asked->forwarded) {
        orr_refuse_admin_request(asked->forwarded,
                                 &(orr_error){ORR_SHUTTING_DOWN, "the server is stopping"});
    }
}

// Takes over `code`. Without it, `error` says why it did not load.
static void deploy(orr_registry *registry, orr_code *code, const request *asked, orr_error *error) {
    orr_buffer result = {0};
    worlds__errors *errors = &registry->environment->errors;
    if (code) {
        worlds__forget_errors(errors, NULL);
    }
    bool deployed = code && move_all(registry, code, asked->lossy, &result, error);
    worlds__keep_reload_error(errors, deployed ? NULL : error);
    if (deployed) {
        const orr_game *game = orr_code_game(code);
        orr_log_line(registry->environment->desc->log, "info", "reloaded %s, which is now %s",
                     game->name, game->version ? game->version : "as it was");
    } else {
        error->code = ORR_REJECTED;
        orr_log_line(registry->environment->desc->log, "error", "%s: %s",
                     code == registry->code ? "the reload is incomplete"
                                            : "the reload failed, and the old code runs on",
                     error->message);
    }
    orr_release_code(code);
    answer(registry, asked, &result, deployed ? NULL : error);
    orr_buffer_free(&result);
}

// Polling also works through the mounts of containers, and with editors that save by renaming.
// Files are loaded once they have stayed the same from one poll to the next.
static void poll_files(worlds__reloader *reloader) {
    orr_registry *registry = reloader->registry;
    uint64_t stamp = orr_stamp_files(registry->code);
    bool settled = stamp == reloader->polled_stamp;
    bool saved = stamp != reloader->loaded_stamp;
    reloader->polled_stamp = stamp;
    if (!settled || (!saved && orr_monotonic_ns() < reloader->retry_ns)) {
        return;
    }
    orr_error last_error = reloader->load_error;
    orr_error error;
    orr_code *code = load(reloader, &error);
    if (orr_stamp_files(registry->code) != stamp) { // It may have read half of a save.
        reloader->load_error = last_error;
        reloader->loaded_stamp = 0;
        orr_release_code(code);
        return;
    }
    if (code ? same_code(code, registry->code)
             : !saved && strcmp(error.message, last_error.message) == 0) {
        if (code) {
            worlds__keep_reload_error(&registry->environment->errors, NULL);
        }
        if (code && last_error.code != ORR_OK) {
            orr_log_line(registry->environment->desc->log, "info",
                         "the game's files are again those that are running");
        }
        orr_release_code(code);
        return;
    }
    deploy(registry, code, &(request){.lossy = registry->environment->desc->lossy}, &error);
}

static void *work(void *context) {
    worlds__reloader *reloader = context;
    bool watches = reloader->registry->environment->desc->watch;
    for (;;) {
        request *asked = orr_queue_pop(&reloader->requests,
                                       watches ? orr_monotonic_ns() + POLL_NS : ORR_NO_DEADLINE);
        orr_error error;
        bool is_stopping = orr_queue_is_closed(&reloader->requests);
        if (!asked && is_stopping) {
            return NULL;
        }
        if (!asked) {
            poll_files(reloader);
        } else if (is_stopping) {
            drop(asked);
        } else {
            if (!asked->answer && !asked->forwarded) {
                reloader->has_signal = false;
            }
            deploy(reloader->registry, load(reloader, &error), asked, &error);
        }
        free(asked);
    }
}

worlds__reloader *worlds__start_reloader(orr_registry *registry, orr_error *error) {
    worlds__reloader *reloader = malloc(sizeof *reloader);
    if (reloader) {
        *reloader = (worlds__reloader){.registry = registry, .retry_ns = ORR_NEVER};
        orr_init_queue(&reloader->requests, NULL, NULL);
    }
    if (!reloader || pthread_create(&reloader->thread, NULL, work, reloader) != 0) {
        free(reloader);
        orr_set_error(error, ORR_NO_MEMORY, "cannot start the thread that reloads");
        return NULL;
    }
    return reloader;
}

bool worlds__ask_for_reload(worlds__reloader *reloader, orr_pending_answer *answer, bool lossy) {
    request *asked = malloc(sizeof *asked);
    if (!asked) {
        worlds__drop_answer(answer);
        return false;
    }
    *asked = (request){.answer = answer, .lossy = lossy};
    bool is_repeat = !answer && atomic_exchange(&reloader->has_signal, true);
    if (is_repeat || !orr_queue_try_push(&reloader->requests, &asked->link, SIZE_MAX)) {
        worlds__drop_answer(answer);
        free(asked);
    }
    return true;
}

void orr_reload_node(orr_registry *registry, bool lossy, orr_admin_request *forwarded) {
    request *asked = malloc(sizeof *asked);
    if (!asked) {
        orr_refuse_admin_request(forwarded, &(orr_error){ORR_NO_MEMORY, "out of memory"});
        return;
    }
    *asked = (request){.forwarded = forwarded, .lossy = lossy};
    if (!orr_queue_try_push(&registry->environment->reloader->requests, &asked->link, SIZE_MAX)) {
        drop(asked);
        free(asked);
    }
}

void worlds__stop_reloader(worlds__reloader *reloader) {
    if (reloader) {
        orr_close_queue(&reloader->requests);
        pthread_join(reloader->thread, NULL);
    }
}
