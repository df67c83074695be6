// A world as a job of the pool: it reads its letters, runs its host, and sends the parcels.
#include "state.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_WRITER_BACKLOG_BYTES ((size_t)256 << 20)
#define DISK_WAIT_NS 10000000U
#define LATENESS_LOG_INTERVAL_NS 60000000000U

void orr__retain_world(orr__world *world) {
    world->references++;
}

void orr__release_world(orr__world *world) {
    if (--world->references == 0) {
        orr__retire_job(world->daemon->pool, &world->job);
    }
}

void orr__post(orr__world *world, orr__letter *letter, bool wake) {
    pthread_mutex_lock(&world->lock);
    STAILQ_INSERT_TAIL(&world->inbox, letter, link);
    pthread_mutex_unlock(&world->lock);
    if (wake) {
        orr__wake_job(world->daemon->pool, &world->job);
    }
}

void orr__stop_world(orr__world *world, const char *reason) {
    pthread_mutex_lock(&world->lock);
    world->stop_reason = reason;
    pthread_mutex_unlock(&world->lock);
    orr__wake_job(world->daemon->pool, &world->job);
}

orr_host_status orr__world_status(orr__world *world) {
    pthread_mutex_lock(&world->lock);
    orr_host_status status = world->status;
    pthread_mutex_unlock(&world->lock);
    return status;
}

typedef struct {
    orr__letter letter;
    orr__world *world;
    orr_error error;
} save_report;

static void on_saved(void *context, const orr_error *error) {
    save_report *report = context;
    orr__world *world = report->world;
    if (error) {
        report->error = *error;
        report->letter.save_error = &report->error;
    }
    orr__post(world, &report->letter, true);
    orr__release_world(world);
}

static bool save(void *context, orr_buffer file) {
    orr__world *world = context;
    save_report *report = malloc(sizeof *report);
    if (!report) {
        return false;
    }
    *report = (save_report){.letter.kind = SAVED, .world = world};
    orr__retain_world(world);
    orr_write_later(world->daemon->writer,
                    (orr_write_job){file, NULL, world->daemon->desc->save_path, on_saved, report});
    return true;
}

static bool control(void *context, const orr_request *request, orr_buffer *result,
                    orr_error *error) {
    return orr__control_worlds(((orr__world *)context)->daemon, request, result, error);
}

static void turn_away(const orr__client *client, const orr_error *error) {
    orr_buffer message = {0};
    orr_write_error(&message, error);
    orr_shared *frame = orr_share(&message);
    orr__pack_delivery(NULL, &(orr_delivery){(void *)client, &frame, frame != NULL, .close = true});
    orr_shared_release(frame);
    orr_buffer_free(&message);
}

static void read_letter(orr__world *world, orr__letter *letter, uint64_t now_ns) {
    orr_peer *peer = letter->client ? letter->client->peer : NULL;
    switch (letter->kind) {
    case ARRIVED:
        letter->client->peer = orr_connect_peer(world->host, letter->arrival, now_ns);
        if (!letter->client->peer) {
            turn_away(letter->client, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
        }
        free(letter->arrival);
        break;
    case REQUESTED:
        if (peer) {
            orr_host_request(world->host, peer, letter->request);
        } else {
            orr_destroy_request(letter->request);
        }
        break;
    case BACKLOGGED:
        if (peer) {
            orr_host_backlog(peer, letter->backlog_bytes);
        }
        break;
    case DEPARTED:
        if (peer) {
            orr_disconnect_peer(world->host, peer, now_ns);
        }
        STAILQ_INSERT_TAIL(&orr__parcel_for(letter->client)->departures, letter, link);
        return; // it is a part of its client
    case SAVED:
        orr_host_saved(world->host, letter->save_error);
        break;
    }
    free(letter);
}

// Returns the reason to stop, if there is one.
static const char *read_inbox(orr__world *world, uint64_t now_ns) {
    orr__letters letters = STAILQ_HEAD_INITIALIZER(letters);
    pthread_mutex_lock(&world->lock);
    STAILQ_CONCAT(&letters, &world->inbox);
    const char *stop_reason = world->stop_reason;
    pthread_mutex_unlock(&world->lock);
    for (orr__letter *letter; (letter = STAILQ_FIRST(&letters)) != NULL;) {
        STAILQ_REMOVE_HEAD(&letters, link);
        read_letter(world, letter, now_ns);
    }
    return stop_reason;
}

static void on_recorded(void *context, const orr_error *error) {
    orr__daemon *daemon = context;
    if (error && !atomic_exchange(&daemon->recording_failed, true)) {
        orr_log("error", "the recording has stopped: %s", error->message);
    }
}

static bool is_recorded(const orr__world *world) {
    return world->daemon->recording && !world->own_live;
}

static void write_recorded(orr__daemon *daemon) {
    orr_buffer bytes = orr_take_recorded(daemon->desc->live);
    if (bytes.size > 0 || bytes.failed) {
        orr_write_later(daemon->writer,
                        (orr_write_job){bytes, daemon->recording, NULL, on_recorded, daemon});
    }
}

static void publish_status(orr__world *world, uint64_t now_ns) {
    orr_host_status status = orr_status_of(world->host);
    pthread_mutex_lock(&world->lock);
    bool fell_behind = status.dropped_tick_count > world->status.dropped_tick_count;
    world->status = status;
    pthread_mutex_unlock(&world->lock);
    if (fell_behind && now_ns >= world->next_lateness_log_ns) {
        world->next_lateness_log_ns = now_ns + LATENESS_LOG_INTERVAL_NS;
        orr_log("warning", "world %s cannot keep its rate: it has dropped %" PRIu64 " ticks' time",
                world->name, status.dropped_tick_count);
    }
}

// Here, and not where the world was made, since a game may take long to start.
static void start_game(orr__world *world) {
    orr_error error;
    world->started = true;
    if (world->own_live && !orr_start_sim(orr_live_sim(world->own_live), &error)) {
        orr_log("error", "world %s failed to start: %s", world->name, error.message);
        orr__close_world(world->daemon, world, "the world's game failed to start");
    }
}

static uint64_t run(void *context, uint64_t now_ns) {
    orr__world *world = context;
    orr__daemon *daemon = world->daemon;
    if (!orr__has_free_parcels(world)) {
        return ORR_NEVER; // the loop that frees one wakes it
    }
    if (is_recorded(world) && orr_writer_backlog(daemon->writer) > MAX_WRITER_BACKLOG_BYTES) {
        return now_ns + DISK_WAIT_NS; // rather than lose a part of the recording
    }
    if (!world->started) {
        start_game(world);
        now_ns = orr__now_ns();
    }
    const char *stop_reason = read_inbox(world, now_ns);
    bool stopping = stop_reason && !world->stopped;
    if (stopping) {
        orr_stop_host(world->host, stop_reason);
        world->stopped = true;
    }
    uint64_t due_ns = orr_run_host(world->host, now_ns);
    publish_status(world, now_ns);
    orr__send_parcels(world);
    if (is_recorded(world)) {
        write_recorded(daemon);
    }
    if (stopping) {
        orr__world_has_stopped(daemon);
        orr__release_world(world);
    }
    return due_ns;
}

static void destroy(void *context) {
    orr__world *world = context;
    read_inbox(world, 0); // only the report of a save can be left
    orr_destroy_host(world->host);
    orr_destroy_live(world->own_live);
    orr__free_parcels(world);
    free(world);
}

static bool create_host(orr__world *world, const orr_sim_desc *sim_desc, orr_error *error) {
    const orr_daemon_desc *desc = world->daemon->desc;
    if (sim_desc) {
        orr_sim_desc logged = *sim_desc;
        logged.world.on_error = orr_log_mistake;
        logged.world.context = &world->mistakes;
        orr_sim *sim = orr_create_sim(&logged, error);
        world->own_live = sim ? orr_create_live(sim, error) : NULL;
        if (!world->own_live) {
            return false;
        }
    }
    world->host = orr_create_host(&(orr_host_desc){
        .name = world->name,
        .live = sim_desc ? world->own_live : desc->live,
        .playback = desc->playback,
        .speed = desc->speed,
        .loop = desc->loop,
        .paused = desc->paused,
        .limits = desc->limits,
        .deliver = orr__pack_delivery,
        .control = control,
        .save = !sim_desc && desc->save_path ? save : NULL,
        .context = world,
    });
    return world->host || ORR_FAIL_MEMORY(error);
}

orr__world *orr__create_world(orr__daemon *daemon, const char *name, const orr_sim_desc *sim_desc,
                              orr_error *error) {
    orr__world *world = calloc(1, sizeof *world + daemon->loop_count * sizeof(orr__route));
    if (!world) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    world->daemon = daemon;
    world->references = 1;
    world->job = (orr__job){run, destroy, world};
    world->mistakes.world = world->name;
    snprintf(world->name, sizeof world->name, "%s", name);
    pthread_mutex_init(&world->lock, NULL);
    STAILQ_INIT(&world->inbox);
    orr__init_parcels(world);
    if (create_host(world, sim_desc, error)) {
        world->status = orr_status_of(world->host);
        if (orr__add_job(daemon->pool, &world->job) || ORR_FAIL_MEMORY(error)) {
            return world;
        }
    }
    destroy(world);
    return NULL;
}
