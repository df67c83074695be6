// Passing what is in a world's inbox to its host.
#include "job.h"

#include <stdlib.h>

static void turn_away(orr_hosted_world *world, orr_channel *channel, const orr_error *error) {
    orr_count_refusal(world->environment->host.meters, error->code);
    orr_buffer message = {0};
    orr_write_error(&message, error);
    orr_shared *frame = orr_share(&message);
    worlds__deliver(&world->outbox, &(orr_delivery){channel, &frame, frame != NULL, .close = true});
    orr_shared_release(frame);
    orr_buffer_free(&message);
}

// The cause is for the log and for admins, unless it is the client's own parameters.
static orr_error explain_start_error(const orr_error *cause, const orr_world_request *request) {
    if (request->arrival->admin || (request->is_founder && cause->code == ORR_BAD_ARGS)) {
        return *cause;
    }
    return (orr_error){cause->code == ORR_BAD_ARGS ? ORR_REJECTED : cause->code,
                       "the world failed to start: the server's log says why"};
}

static void connect_arrival(orr_hosted_world *world, const orr_world_request *request,
                            uint64_t now_ns) {
    orr_channel *channel = request->channel;
    ORR_ASSERT(channel);
    if (world->run.start_error.code != ORR_OK) {
        orr_error error = explain_start_error(&world->run.start_error, request);
        turn_away(world, channel, &error);
        orr_destroy_request(request->arrival->hello);
    } else {
        channel->peer = orr_connect_peer(world->run.host, request->arrival, now_ns);
        if (!channel->peer) {
            turn_away(world, channel, &(orr_error){ORR_NO_MEMORY, "the server ran out of memory"});
        }
    }
    free(request->arrival);
}

// A match's founder is turned away only by other players, so that every search comes to an end.
static bool has_seat(const orr_hosted_world *world, const orr_world_request *request,
                     bool is_halted) {
    orr_host_status status = orr_status_of(world->run.host);
    bool is_playing = !is_halted && !status.finished;
    if (request->is_founder && status.player_count == 0) {
        return true;
    }
    if (is_playing && orr_holds_place(world->run.host, request->arrival)) {
        return true;
    }
    return is_playing && !request->is_returning && status.player_count < status.max_players &&
           worlds__is_open(world->name, world->run.live);
}

// Those who have no seat here after all go back to their I/O threads, to choose again.
static bool admit_next(orr_hosted_world *world, bool is_halted, uint64_t now_ns) {
    for (orr_world_request *request; (request = orr_fifo_pop(&world->run.matched)) != NULL;) {
        world->run.admitted_count++;
        if (has_seat(world, request, is_halted)) {
            connect_arrival(world, request, now_ns);
            free(request);
            return true;
        }
        request->has_no_seat |= request->is_returning;
        worlds__return_request(&world->outbox, request);
    }
    return false;
}

bool worlds__admit_matched(void *world, uint64_t now_ns) {
    return admit_next(world, false, now_ns);
}

static void withdraw_matched(orr_hosted_world *world, const orr_channel *channel) {
    orr_fifo waiting = world->run.matched;
    world->run.matched = (orr_fifo){0};
    for (orr_world_request *request; (request = orr_fifo_pop(&waiting)) != NULL;) {
        if (request->channel == channel) {
            world->run.admitted_count++;
            worlds__return_request(&world->outbox, request);
        } else {
            orr_fifo_push(&world->run.matched, &request->link);
        }
    }
}

static void read_answer(orr_host *host, orr_pending_answer *answer) {
    const orr_error *error = answer->error.code == ORR_OK ? NULL : &answer->error;
    if (answer->kind == ANSWER_TO_SAVE) {
        orr_host_saved(host, error);
    } else if (answer->kind == ANSWER_TO_RELOAD) {
        orr_host_reloaded(host, &answer->result, error);
    } else {
        orr_host_controlled(host, answer->ticket, &answer->result, error);
    }
    orr_buffer_free(&answer->result);
}

static void read_request(orr_hosted_world *world, orr_world_request *request, uint64_t now_ns) {
    orr_host *host = world->run.host;
    orr_peer *peer = request->channel ? request->channel->peer : NULL;
    switch (request->kind) {
    case ORR_REQUEST_ARRIVAL:
        connect_arrival(world, request, now_ns);
        break;
    case ORR_REQUEST_MATCH:
        orr_fifo_push(&world->run.matched, &request->link);
        return;
    case ORR_REQUEST_MESSAGE:
        if (peer) {
            orr_host_request(host, peer, request->message, now_ns);
        } else {
            orr_destroy_request(request->message);
        }
        break;
    case ORR_REQUEST_BACKLOG:
        if (peer) {
            orr_host_backlog(peer, request->backlog_bytes);
        }
        break;
    case ORR_REQUEST_DEPARTURE:
        if (peer) {
            orr_disconnect_peer(host, peer, now_ns);
        } else {
            withdraw_matched(world, request->channel);
        }
        worlds__return_request(&world->outbox, request);
        return;
    case ORR_REQUEST_ANSWER:
        read_answer(host, (orr_pending_answer *)request);
        break;
    }
    free(request);
}

// The reason is read first, so that every request that came before it is read too.
const char *worlds__read_requests(orr_hosted_world *world, uint64_t now_ns) {
    const char *stop_reason = world->stop_reason;
    orr_fifo requests = orr_queue_take_all(&world->inbox, NULL);
    for (orr_world_request *request; (request = orr_fifo_pop(&requests)) != NULL;) {
        read_request(world, request, now_ns);
        world->run.unload_ns = ORR_NEVER; // Any request shows that the world is not empty.
    }
    while ((stop_reason || world->journal.was_failing) && admit_next(world, true, now_ns)) {
        // No tick may come to admit them.
    }
    return stop_reason;
}
