#include <sessions/sessions.h>
#include <support/errors.h>
#include <support/prefetch.h>

#include <stdlib.h>

void orr_init_sessions(orr_sessions *sessions) {
    TAILQ_INIT(&sessions->roster.all);
    TAILQ_INIT(&sessions->roster.dropped);
    TAILQ_INIT(&sessions->roster.changed);
    TAILQ_INIT(&sessions->roster.dismissed);
    TAILQ_INIT(&sessions->peers);
}

void orr_free_sessions(orr_sessions *sessions) {
    for (orr_peer *peer = TAILQ_FIRST(&sessions->peers), *next; peer; peer = next) {
        next = TAILQ_NEXT(peer, link);
        orr_remove_peer(sessions, peer);
    }
    ORR_ASSERT(sessions->peer_count == 0 && sessions->admin_peer_count == 0);
    orr_free_request_queue(&sessions->queue);
    orr_free_roster(&sessions->roster);
    orr_buffer_free(&sessions->notes.values);
    orr_buffer_free(&sessions->out);
}

bool orr_add_session(orr_sessions *sessions, orr_session *session) {
    orr_request_queue *queue = &sessions->queue;
    if (!ORR_RESERVE(NULL, &queue->entries, queue->entries.count + 1) ||
        !orr_add_to_roster(&sessions->roster, session)) {
        return false;
    }
    if (!session->joined) {
        orr_add_entry(queue, (orr_queue_entry){ORR_JOIN_ENTRY, session});
    }
    orr_note_begin(&sessions->notes, session);
    return true;
}

void orr_begin_leaving(orr_sessions *sessions, orr_session *session) {
    if (!session->leaving) {
        orr_note_end(&sessions->notes, session);
        orr_mark_leaving(&sessions->roster, session);
    }
}

bool orr_queue_leave(orr_sessions *sessions, orr_session *session) {
    if (!session->leaving &&
        !orr_add_entry(&sessions->queue, (orr_queue_entry){ORR_LEAVE_ENTRY, session})) {
        return false;
    }
    orr_begin_leaving(sessions, session);
    return true;
}

uint64_t orr_expire_sessions(orr_sessions *sessions) {
    orr_session *first;
    while ((first = TAILQ_FIRST(&sessions->roster.dropped)) &&
           first->presence.expires_ns <= sessions->roster.clock->now_ns) {
        if (!orr_queue_leave(sessions, first)) {
            break;
        }
    }
    return first ? first->presence.expires_ns : ORR_NEVER;
}

static void count_refusal(const orr_sessions *sessions, const orr_error *error) {
    if (error && sessions->refusal_counts) {
        sessions->refusal_counts[error->code]++;
    }
}

static void detach_peer(orr_sessions *sessions, orr_session *session) {
    orr_peer *peer = session->peer;
    ORR_ASSERT(peer->session == session);
    peer->session = NULL;
    peer->subscriber.client = 0;
    peer->subscriber.input = 0;
    session->peer = NULL;
    session->awaits_ack = false;
    orr_pass_on_rates(&sessions->rates, &session->rates);
}

static void free_if_done(orr_sessions *sessions, orr_session *session) {
    if (session->ended && !session->dismissal.message && session->queued.entry_count == 0) {
        ORR_ASSERT(!session->peer && !session->busy);
        TAILQ_REMOVE(&sessions->roster.all, session, link);
        orr_destroy_session(session);
    }
}

void orr_end_session(orr_sessions *sessions, orr_session *session) {
    if (session->ended) {
        return;
    }
    orr_begin_leaving(sessions, session);
    orr_mark_ended(&sessions->roster, session);
    if (session->peer) {
        detach_peer(sessions, session);
    }
    free_if_done(sessions, session);
}

// A snapshot cannot be broken off. Any other peer is sent its acks now, and no more state.
static void stop_showing(orr_peer *peer) {
    peer->subscriber.client = 0;
    peer->subscriber.input = 0;
    if (peer->subscriber.state != ORR_STREAMING) {
        orr_suspend_subscriber(&peer->subscriber);
    }
}

void orr_dismiss_session(orr_sessions *sessions, orr_session *session, const orr_error *error,
                         uint64_t entry_number) {
    if (error) {
        count_refusal(sessions, error);
        orr_write_error(&sessions->out, error);
    }
    orr_shared *message = orr_share_and_clear(&sessions->out);
    if (!message) {
        orr_close_peer(sessions, session->peer, error);
        orr_end_session(sessions, session);
        return;
    }
    // One that was leaving anyway has ended in the journal, which must not hear of it again.
    if (!session->ended) {
        session->provisional |= session->leaving;
        orr_mark_leaving(&sessions->roster, session);
        orr_mark_ended(&sessions->roster, session);
        orr_list_dismissed(&sessions->roster, session);
    }
    orr_shared_release(session->dismissal.message);
    session->dismissal.message = message;
    session->dismissal.entry_number = entry_number;
    session->dismissal.deadline_ns = 0;
    orr_note_dismissal(&sessions->notes, session);
    if (session->peer) {
        stop_showing(session->peer);
    }
}

void orr_forget_dismissed(orr_sessions *sessions, orr_session *session) {
    orr_note_end(&sessions->notes, session);
    orr_unlist_dismissed(&sessions->roster, session);
    orr_shared_release(session->dismissal.message);
    session->dismissal.message = NULL;
    free_if_done(sessions, session);
}

void orr_set_applied_input(orr_session *session, uint64_t number) {
    session->inputs.applied = number;
    if (session->peer) {
        session->peer->subscriber.input = number;
    }
}

void orr_give_up_inputs(orr_session *session) {
    orr_clear_inputs(&session->inputs);
    orr_set_applied_input(session, session->inputs.received);
}

orr_peer *orr_add_peer(orr_sessions *sessions, orr_fanout *fanout, orr_role role) {
    orr_peer *peer = calloc(1, sizeof *peer);
    if (peer) {
        peer->subscriber.role = role;
    }
    if (!peer || !orr_subscribe(fanout, &peer->subscriber)) {
        free(peer);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&sessions->peers, peer, link);
    sessions->peer_count++;
    sessions->admin_peer_count += role == ORR_ADMIN;
    return peer;
}

void orr_close_peer(orr_sessions *sessions, orr_peer *peer, const orr_error *error) {
    if (!peer || peer->subscriber.state == ORR_UNSUBSCRIBED) {
        return;
    }
    count_refusal(sessions, error);
    orr_end_output(peer, error);
    orr_session *session = peer->session;
    if (session && session->ends_on_drop) {
        ORR_ASSERT(session->queued.entry_count > 0); // Its join keeps it from being freed here.
        orr_end_session(sessions, session);
    } else if (session) {
        detach_peer(sessions, session);
        if (!session->leaving) {
            orr_start_grace(&sessions->roster, session);
        }
    }
}

void orr_close_all_peers(orr_sessions *sessions, const orr_error *error) {
    orr_peer *peer;
    TAILQ_FOREACH(peer, &sessions->peers, link) {
        orr_close_peer(sessions, peer, error);
    }
}

void orr_remove_peer(orr_sessions *sessions, orr_peer *peer) {
    orr_close_peer(sessions, peer, NULL);
    TAILQ_REMOVE(&sessions->peers, peer, link);
    sessions->peer_count--;
    sessions->admin_peer_count -= peer->subscriber.role == ORR_ADMIN;
    orr_destroy_peer(peer);
}

static void close_if_done(orr_sessions *sessions, orr_peer *peer) {
    static const orr_error destroyed = {ORR_REJECTED, "the game has destroyed this player"};
    static const orr_error no_memory = {ORR_NO_MEMORY, "the server ran out of memory"};
    orr_session *session = peer->session;
    if (peer->subscriber.outbox.failed) {
        orr_close_peer(sessions, peer, &no_memory);
    } else if (peer->subscriber.view.playerless && session && session->joined &&
               !session->leaving) {
        orr_dismiss_session(sessions, session, &destroyed, 0);
    } else if (peer->parting && peer->acks.buffers.count == 0) {
        orr_close_peer(sessions, peer, NULL);
    }
    orr_dismissal *dismissal = peer->session ? &peer->session->dismissal : NULL;
    if (dismissal && dismissal->message && !dismissal->entry_number) {
        orr_release_acks(peer);
        orr_send_frames(&peer->subscriber, dismissal->message);
        dismissal->was_sent = true;
        orr_close_peer(sessions, peer, NULL);
    }
}

void orr_deliver_to_peers(orr_sessions *sessions, const orr_gate *gate) {
    orr_peer *peer;
    TAILQ_FOREACH(peer, &sessions->peers, link) {
        const orr_peer *next = TAILQ_NEXT(peer, link);
        if (next) {
            orr_prefetch(next->subscriber.outbox.buffers.items);
            orr_prefetch(next->subscriber.own_parts.last);
            orr_prefetch_bytes(TAILQ_NEXT(next, link), offsetof(orr_peer, subscriber));
        }
        orr_release_acks(peer);
        close_if_done(sessions, peer);
        orr_pass_gate(peer, gate);
    }
}

static void rejoin(orr_sessions *sessions, orr_session *session) {
    session->joined = false;
    orr_give_up_inputs(session);
    // The parts of a snapshot cannot be broken off, so one that is under way costs its connection.
    if (session->peer && session->peer->subscriber.state == ORR_STREAMING) {
        orr_close_peer(sessions, session->peer, NULL);
    } else if (session->peer) {
        orr_suspend_subscriber(&session->peer->subscriber);
    }
    if (!session->leaving) {
        orr_add_entry(&sessions->queue, (orr_queue_entry){ORR_JOIN_ENTRY, session});
    }
}

void orr_rejoin_players(orr_sessions *sessions) {
    for (size_t i = 0; i < sessions->queue.entries.count; i++) {
        sessions->queue.entries.items[i].outdated = true;
    }
    orr_session *session;
    TAILQ_FOREACH(session, &sessions->roster.all, link) {
        if (session->role == ORR_PLAYER && session->joined && !session->ended) {
            rejoin(sessions, session);
        }
    }
    orr_sort_queue(&sessions->queue, ORR_OUTDATED_LAST);
}

bool orr_serve_queue(orr_sessions *sessions,
                     bool (*try_entry)(void *context, const orr_queue_entry *entry),
                     void *context) {
    orr_request_queue *queue = &sessions->queue;
    size_t count = queue->entries.count;
    size_t kept = 0;
    queue->pass++;
    for (size_t i = 0; i < count; i++) {
        orr_queue_entry entry = queue->entries.items[i];
        if (entry.session->ended || try_entry(context, &entry)) {
            orr_discard_entry(queue, &entry);
            free_if_done(sessions, entry.session);
        } else {
            queue->entries.items[kept++] = entry;
        }
    }
    ORR_ASSERT(queue->entries.count == count); // Nothing may be queued during a pass.
    queue->entries.count = kept;
    return kept < count;
}

void orr_acknowledge(orr_sessions *sessions, orr_session *session, const orr_ack_desc *desc) {
    count_refusal(sessions, desc->error);
    if (desc->error) {
        orr_write_refusal(&sessions->out, desc->seq, desc->tick, desc->error);
    } else {
        orr_write_ack(&sessions->out, desc->seq, desc->tick, desc->result);
    }
    orr_shared *frame = orr_share_and_clear(&sessions->out);
    orr_kept_ack kept = {desc->seq, desc->unkept ? NULL : frame};
    orr_keep_ack(session, kept);
    orr_note_ack(&sessions->notes, session, kept);
    if (!desc->unsent && session->peer) {
        orr_hold_ack(session->peer, frame);
    }
    orr_shared_release(frame);
}
