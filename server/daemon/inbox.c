// What other threads tell a world. Its job reads the letters before each run of its host.
#include "state.h"

#include <stdlib.h>

void daemon__post(daemon__world *world, daemon__letter *letter, bool wake) {
    pthread_mutex_lock(&world->lock);
    STAILQ_INSERT_TAIL(&world->inbox, letter, link);
    pthread_mutex_unlock(&world->lock);
    if (wake) {
        daemon__wake_job(world->daemon->pool, &world->job);
    }
}

void daemon__stop_world(daemon__world *world, const char *reason) {
    pthread_mutex_lock(&world->lock);
    world->stop_reason = reason;
    pthread_mutex_unlock(&world->lock);
    daemon__wake_job(world->daemon->pool, &world->job);
}

void daemon__send_report(void *report, const orr_error *error) {
    daemon__report *sent = report;
    daemon__world *world = sent->world;
    sent->error = error ? *error : (orr_error){0};
    daemon__post(world, &sent->letter, true);
    daemon__release_world(world);
}

static void turn_away(const daemon__client *client, const orr_error *error) {
    orr_count_refusal(&client->loop->daemon->meters, error->code);
    orr_buffer message = {0};
    orr_write_error(&message, error);
    orr_shared *frame = orr_share(&message);
    daemon__pack_delivery(NULL,
                          &(orr_delivery){(void *)client, &frame, frame != NULL, .close = true});
    orr_shared_release(frame);
    orr_buffer_free(&message);
}

// The cause is for the log and for admins, unless it is the client's own parameters.
static orr_error excuse_for(const daemon__world *world, const daemon__letter *letter) {
    orr_status code = world->start_error.code;
    if (letter->arrival->admin || (letter->is_founder && code == ORR_BAD_ARGS)) {
        return world->start_error;
    }
    return (orr_error){code == ORR_BAD_ARGS ? ORR_REJECTED : code,
                       "the world failed to start: the server's log says why"};
}

static void take_arrival(daemon__world *world, const daemon__letter *letter, uint64_t now_ns) {
    if (world->start_error.code != ORR_OK) {
        orr_error excuse = excuse_for(world, letter);
        turn_away(letter->client, &excuse);
        orr_destroy_request(letter->arrival->hello);
    } else {
        letter->client->peer = orr_connect_peer(world->host, letter->arrival, now_ns);
        if (!letter->client->peer) {
            turn_away(letter->client, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
        }
    }
    free(letter->arrival);
}

static void send_back(daemon__letter *letter) {
    STAILQ_INSERT_TAIL(&daemon__parcel_for(letter->client)->returned, letter, link);
}

// Those who have no seat here after all go back to their loops, to choose again.
static bool admit_next(daemon__world *world, bool is_halted, uint64_t now_ns) {
    for (daemon__letter *letter; (letter = STAILQ_FIRST(&world->matched)) != NULL;) {
        STAILQ_REMOVE_HEAD(&world->matched, link);
        world->arrived_count++;
        if (daemon__has_seat(world, letter, is_halted)) {
            take_arrival(world, letter, now_ns);
            free(letter);
            return true;
        }
        letter->has_no_seat |= letter->is_returning;
        send_back(letter);
    }
    return false;
}

bool daemon__admit_matched(void *world, uint64_t now_ns) {
    return admit_next(world, false, now_ns);
}

static void withdraw_matched(daemon__world *world, const daemon__client *client) {
    daemon__letter *letter = STAILQ_FIRST(&world->matched);
    while (letter && letter->client != client) {
        letter = STAILQ_NEXT(letter, link);
    }
    if (letter) {
        STAILQ_REMOVE(&world->matched, letter, daemon__letter, link);
        world->arrived_count++;
        send_back(letter);
    }
}

static void read_report(const daemon__world *world, daemon__report *report) {
    const orr_error *error = report->error.code == ORR_OK ? NULL : &report->error;
    if (report->letter.kind == SAVED) {
        orr_host_saved(world->host, error);
    } else if (report->letter.kind == RELOADED) {
        orr_host_reloaded(world->host, &report->result, error);
    } else {
        orr_host_controlled(world->host, report->ticket, error);
    }
    orr_buffer_free(&report->result);
}

static void read_letter(daemon__world *world, daemon__letter *letter, uint64_t now_ns) {
    bool is_report =
        letter->kind == SAVED || letter->kind == CONTROLLED || letter->kind == RELOADED;
    orr_peer *peer = is_report ? NULL : letter->client->peer;
    switch (letter->kind) {
    case MATCHED:
        STAILQ_INSERT_TAIL(&world->matched, letter, link);
        return;
    case ARRIVED:
        take_arrival(world, letter, now_ns);
        break;
    case REQUESTED:
        if (peer) {
            orr_host_request(world->host, peer, letter->request, now_ns);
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
        } else {
            withdraw_matched(world, letter->client);
        }
        send_back(letter);
        return; // it is a part of its client
    case SAVED:
    case CONTROLLED:
    case RELOADED:
        read_report(world, (daemon__report *)letter);
        break;
    }
    free(letter);
}

// Any letter shows that the world is not empty.
const char *daemon__read_inbox(daemon__world *world, uint64_t now_ns) {
    daemon__letters letters = STAILQ_HEAD_INITIALIZER(letters);
    pthread_mutex_lock(&world->lock);
    STAILQ_CONCAT(&letters, &world->inbox);
    const char *stop_reason = world->stop_reason;
    pthread_mutex_unlock(&world->lock);
    for (daemon__letter *letter; (letter = STAILQ_FIRST(&letters)) != NULL;) {
        STAILQ_REMOVE_HEAD(&letters, link);
        read_letter(world, letter, now_ns);
        world->unload_ns = ORR_NEVER;
    }
    while ((stop_reason || world->files_fail) && admit_next(world, true, now_ns)) {
        // No tick may come to admit them.
    }
    return stop_reason;
}
