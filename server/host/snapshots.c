// Most snapshots are encoded at once. A large `plain` one would hold up the tick, so it becomes a
// stream: the replica is frozen, and encoded a slice in each run while the deltas wait behind it.
#include "snapshots.h"
#include "state.h"

#include <stdlib.h>

enum {
    MAX_SEATS_AT_ONCE = 16384,
    SLICE_BYTES = 512 << 10,
    MAX_DEFERRED_BYTES = 64 << 20,
};

typedef struct host__stream {
    TAILQ_ENTRY(host__stream) link;
    orr_schema *schema;
    orr_replica *replica;
    orr_window *window;
    orr_snapshot snapshot;
    uint32_t peer_count;
    bool open; // it shows the current frame to anyone of its audience, and has not begun
} stream;

static void destroy_stream(stream *job) {
    orr_destroy_replica(job->replica);
    orr_destroy_window(job->window);
    orr_destroy_schema(job->schema);
    free(job);
}

static stream *create_stream(const orr_host *host, const orr_snapshot *snapshot) {
    const orr_sight *sight = &snapshot->sight;
    stream *job = calloc(1, sizeof *job);
    if (!job) {
        return NULL;
    }
    job->schema = orr_unpack_schema(&host->scene->schema->packed, &(orr_error){0});
    if (job->schema) {
        job->replica = orr_freeze_replica(sight->replica, job->schema);
        job->window = sight->window ? orr_freeze_window(sight->window) : NULL;
    }
    if (!job->replica || (sight->window && !job->window)) {
        destroy_stream(job);
        return NULL;
    }
    job->snapshot = (orr_snapshot){ORR_PLAIN,
                                   {job->replica, sight->audience, job->window, sight->owner},
                                   snapshot->lost,
                                   .input = snapshot->input};
    return job;
}

static void join_stream(orr_host *host, orr_peer *peer, const orr_snapshot *snapshot, bool shared) {
    stream *job;
    TAILQ_FOREACH(job, &host->streams, link) {
        if (shared && job->open && job->snapshot.lost == snapshot->lost &&
            job->snapshot.sight.audience == snapshot->sight.audience) {
            break;
        }
    }
    if (!job) {
        job = create_stream(host, snapshot);
        if (!job) {
            host__send(host, peer, NULL);
            return;
        }
        job->open = shared;
        TAILQ_INSERT_TAIL(&host->streams, job, link);
    }
    job->peer_count++;
    peer->stream = job;
    peer->state = STREAMING;
}

void host__leave_stream(orr_host *host, orr_peer *peer) {
    stream *job = peer->stream;
    if (job && --job->peer_count == 0) {
        TAILQ_REMOVE(&host->streams, job, link);
        destroy_stream(job);
    }
    peer->stream = NULL;
    host__release_buffers(&peer->deferred);
    peer->deferred_bytes = 0;
}

void host__seal_streams(orr_host *host) {
    stream *job;
    TAILQ_FOREACH(job, &host->streams, link) {
        job->open = false;
    }
}

void host__drop_deferred(orr_peer *peer) {
    host__release_buffers(&peer->deferred);
    peer->lost = true;
    peer->schema_hash = 0; // a schema may have been among them
}

void host__defer(orr_peer *peer, orr_shared *delta) {
    if (peer->lost || !delta || peer->deferred_bytes > MAX_DEFERRED_BYTES ||
        !ORR_PUSH(NULL, &peer->deferred, delta)) {
        host__drop_deferred(peer);
        return;
    }
    peer->deferred_bytes += orr_shared_retain(delta)->size;
}

static void send_part(orr_host *host, orr_peer *peer, orr_shared *frames) {
    peer->allowance_bytes += frames ? frames->size : 0;
    host__send(host, peer, frames);
}

static void finish_streaming(orr_host *host, orr_peer *peer) {
    peer->state = !peer->lost ? CURRENT : peer->backlog_bytes ? BEHIND : NEEDS_SNAPSHOT;
    for (size_t i = 0; i < peer->deferred.count; i++) {
        send_part(host, peer, peer->deferred.items[i]);
    }
    if (peer->lost) {
        host__clear_outlook(&peer->outlook);
    }
    host__leave_stream(host, peer);
}

// One slice of the oldest, which so frees its memory soonest.
void host__advance_streams(orr_host *host) {
    stream *job = TAILQ_FIRST(&host->streams);
    if (!job) {
        return;
    }
    job->open = false;
    bool finished = orr_write_snapshot(host->encoder, &host->out, &job->snapshot, SLICE_BYTES);
    orr_shared *frames = host__share_out(host);
    uint32_t peers_left = job->peer_count;
    for (orr_peer *peer = TAILQ_FIRST(&host->peers); peer && peers_left > 0;
         peer = TAILQ_NEXT(peer, link)) {
        if (peer->stream != job) {
            continue;
        }
        peers_left--;
        send_part(host, peer, frames);
        if (finished && peer->state == STREAMING) {
            finish_streaming(host, peer);
        }
    }
    orr_shared_release(frames);
}

static void send_at_once(orr_host *host, orr_peer *peer, orr_snapshot *snapshot, bool shared) {
    orr_shared *own = NULL;
    orr_shared **frames =
        shared ? &host->snapshots[peer->role == ADMIN][peer->encoding][snapshot->lost] : &own;
    if (!*frames) {
        orr_write_snapshot(host->encoder, &host->out, snapshot, SIZE_MAX);
        *frames = host__share_out(host);
    }
    send_part(host, peer, *frames);
    orr_shared_release(own);
}

void host__send_snapshot(orr_host *host, orr_peer *peer) {
    orr_live *live = host->desc.live;
    if (!peer->session && peer->role == PLAYER) {
        // It has left, so no rule says what it may see. It gets only its acks.
        peer->state = AWAITING_JOIN;
        host__close_peer(host, peer, NULL);
        return;
    }
    if (peer->role == ADMIN && live && !orr_reveal_hidden(orr_live_mirror(live), true)) {
        // That has emptied the mirror, so no one can be sent anything from it.
        host->unpublished = true;
        TAILQ_FOREACH(peer, &host->peers, link) {
            host__send(host, peer, NULL);
        }
        return;
    }
    host__clear_outlook(&peer->outlook);
    peer->state = CURRENT;
    host__send_schema(host, peer);
    if (!host__look(host, peer)) {
        return;
    }
    orr_sight sight = host__sight_of(host, peer);
    orr_snapshot snapshot = {peer->encoding, sight, peer->lost, peer->outlook.owned,
                             .input = peer->shown_input};
    bool shared = !sight.window && !sight.owner && !snapshot.input;
    uint32_t seat_count =
        sight.window ? orr_window_seat_count(sight.window) : orr_seat_count(sight.replica);
    peer->lost = false;
    peer->urgent = false;
    peer->allowance_bytes = 0;
    if (peer->encoding == ORR_PLAIN && seat_count > MAX_SEATS_AT_ONCE) {
        join_stream(host, peer, &snapshot, shared);
    } else {
        send_at_once(host, peer, &snapshot, shared);
    }
}

void host__serve_snapshots(orr_host *host) {
    orr_peer *peer;
    TAILQ_FOREACH(peer, &host->peers, link) {
        if (peer->state == NEEDS_SNAPSHOT && !host->unpublished) {
            host__send_snapshot(host, peer);
        } else if (peer->state == NEEDS_SNAPSHOT && peer->urgent) {
            host__publish(host);
        }
    }
}

uint64_t host__snapshots_due_ns(const orr_host *host) {
    return TAILQ_EMPTY(&host->streams) ? ORR_NEVER : host->now_ns;
}

void host__free_snapshots(orr_host *host) {
    host__clear_cache(host->snapshots);
}
