// One queue holds every session's entries in order of arrival. A pass over it carries out what it
// can; once an entry has to wait, so do the later ones of its session.
#include "state.h"

#include <inttypes.h>

enum {
    MAX_QUEUED_BYTES = 64 << 20,
    MAX_SMALL_FOOTPRINT = 16 << 10, // such a request is queued even past that
};

static bool is_ready_mark(const host__entry *entry) {
    return entry->request && entry->request->type == ORR_READY;
}

bool host__enqueue(orr_host *host, host__entry entry) {
    bool queued = ORR_PUSH(NULL, &host->queue, entry);
    host->queued_bytes += queued ? entry.footprint : 0;
    entry.session->entry_count += queued;
    entry.session->ready_count += queued && is_ready_mark(&entry);
    return queued;
}

static void count_as_answered(orr_peer *peer, const orr_request *request) {
    peer->delivery.answered_count++;
    peer->delivery.answered_bytes += request->size;
}

static bool is_ignored(orr_host *host, orr_peer *peer, const orr_request *request) {
    if (request->type == ORR_INPUT) {
        return !peer->session || peer->session->leaving || !host__accept_input(host, peer, request);
    }
    return request->type == ORR_READY &&
           !(peer->session && host__take_ready(host, peer->session, request));
}

// A paused world may hold a request for long, so it keeps only what it will read.
static host__entry entry_for(const orr_host *host, host__session *session, orr_request *request,
                             host__excess excess) {
    host__entry entry = {REQUEST, session, request, .excess = excess};
    size_t footprint = session->role == ADMIN ? 0 : orr_request_footprint(request);
    if (excess == WITHIN_RATES && footprint > MAX_SMALL_FOOTPRINT &&
        host->queued_bytes >= MAX_QUEUED_BYTES) {
        entry.excess = TOO_MUCH_WAITING;
    }
    if (request->type == ORR_INPUT || (request->seq && entry.excess == WITHIN_RATES)) {
        entry.footprint = footprint;
    } else {
        entry.request = orr_strip_request(request);
    }
    return entry;
}

void orr_host_request(orr_host *host, orr_peer *peer, orr_request *request, uint64_t now_ns) {
    host->now_ns = now_ns;
    host__excess excess = peer->session ? host__charge(host, peer->session, request) : WITHIN_RATES;
    orr_error error;
    if (!host__check_rates(host, excess, &error) && host__is_flooding(host, peer->session)) {
        host__close_peer(host, peer, &error);
    }
    if (request->type == ORR_PING) {
        orr_write_pong(&host->out, request, host__tick(host));
        host__send_out(host, peer);
        count_as_answered(peer, request);
    } else if (is_ignored(host, peer, request)) {
        count_as_answered(peer, request);
    } else if (request->type == ORR_INPUT && !host->desc.lockstep) {
        count_as_answered(peer, request);
        host__push_input(&peer->session->inputs, request);
        return;
    } else if (peer->session && !peer->session->leaving) {
        host__entry entry = entry_for(host, peer->session, request, excess);
        request = entry.request;
        if (host__enqueue(host, entry)) {
            if (request->type == ORR_BYE) {
                host__begin_leaving(host, peer->session);
            }
            return;
        }
        host__send(host, peer, NULL);
    }
    orr_destroy_request(request);
}

static void discard(orr_host *host, host__entry *entry) {
    host->queued_bytes -= entry->footprint;
    entry->session->ready_count -= is_ready_mark(entry);
    orr_destroy_request(entry->request);
    entry->session->entry_count--;
}

// The client sends again whatever has no ack.
void host__forget_requests(orr_host *host, host__session *session) {
    size_t kept = 0;
    for (size_t i = 0; i < host->queue.count; i++) {
        host__entry *entry = &host->queue.items[i];
        if (entry->session == session && entry->kind == REQUEST) {
            discard(host, entry);
        } else {
            host->queue.items[kept++] = *entry;
        }
    }
    host->queue.count = kept;
}

void host__clear_queue(orr_host *host) {
    for (size_t i = 0; i < host->queue.count; i++) {
        discard(host, &host->queue.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &host->queue);
}

void host__send_answer(orr_host *host, host__session *session, host__answer answer) {
    if (answer.error) {
        orr_count_refusal(host->desc.meters, answer.error->code);
        orr_write_refusal(&host->out, answer.seq, answer.tick, answer.error);
    } else {
        orr_write_ack(&host->out, answer.seq, answer.tick, &host->result);
    }
    orr_buffer_clear(&host->result);
    orr_shared *ack = host__share_out(host);
    session->last_seq = ORR_MAX(session->last_seq, answer.seq);
    if (answer.keep) {
        host__keep_ack(session, answer.seq, ack);
    }
    host__note_ack(host, session, (host__kept_ack){answer.seq, answer.keep ? ack : NULL});
    if (answer.send && session->peer) {
        host__hold_ack(host, session->peer, ack);
    }
    orr_shared_release(ack);
}

static bool is_allowed(const orr_host *host, const host__session *session,
                       const orr_request *request, bool in_tick, orr_error *error) {
    if (request->type == ORR_QUERY) {
        return true;
    }
    if (request->type != ORR_CONTROL && !host->desc.live) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "this is a replay, which cannot be changed");
    }
    if (request->type != ORR_CONTROL && !in_tick && !host__check_unfinished(host, error)) {
        return false;
    }
    if (request->type == ORR_CMD) {
        return session->role == PLAYER ||
               ORR_FAIL(error, ORR_FORBIDDEN, "%s",
                        session->role == ADMIN
                            ? "an admin is not a player: connect without the token to send commands"
                            : "a spectator sends no commands");
    }
    if (session->role != ADMIN) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "only an admin may do that: give the token in hello");
    }
    uint32_t most = host->desc.limits.max_edit_ops;
    uint32_t count = orr_item_count(orr_request_key(request, "ops"));
    return !most || count <= most ||
           ORR_FAIL(error, ORR_TOO_LARGE,
                    "an edit has at most %u operations (--max-edit-ops); got %u", most, count);
}

static bool is_ready(orr_host *host, const host__session *session, const orr_request *request,
                     bool in_tick) {
    switch (request->type) {
    case ORR_CMD:
        return in_tick;
    case ORR_EDIT:
        return in_tick || host__is_resting(host);
    case ORR_QUERY:
        return !session->peer || (!in_tick && host__may_query(host, session->peer));
    default:
        return !in_tick;
    }
}

// A `seq` of 0 is the session's join.
static bool apply(orr_host *host, const host__session *session, uint64_t seq,
                  const orr_input *input, orr_error *error) {
    if (!host__is_innocent(host, session, seq, error)) {
        return false;
    }
    host__suspect_request(host, session, seq);
    bool applied = orr_live_apply(host->desc.live, input, &host->result, error);
    host__end_suspect(host);
    host->unpublished |= applied;
    return applied;
}

static bool run_request(orr_host *host, host__session *session, const orr_request *request,
                        orr_error *error) {
    orr_buffer_clear(&host->result);
    if (request->type == ORR_QUERY) {
        return !session->peer || host__run_query(host, session->peer, request, error);
    }
    if (request->type == ORR_CONTROL) {
        return host__run_control(host, session, request, error);
    }
    orr_input input = {ORR_INPUT_EDIT, 0, orr_request_key(request, "ops")};
    if (request->type == ORR_CMD) {
        input = (orr_input){ORR_INPUT_COMMAND, session->client, orr_request_key(request, "args"),
                            orr_request_key(request, "name"), .seen_tick = request->seen_tick};
    }
    return apply(host, session, request->seq, &input, error);
}

static void answer_again(orr_host *host, host__session *session, uint64_t seq) {
    orr_shared *ack = host__kept_ack_for(session, seq);
    if (ack && session->peer) {
        host__hold_ack(host, session->peer, ack);
        return;
    }
    orr_error error;
    orr_set_error(&error, ORR_EXPIRED,
                  "request %" PRIu64 " is in the past, and only the last %d acks are kept", seq,
                  ORR_MAX_UNACKED);
    host__send_answer(host, session, (host__answer){seq, host__tick(host), &error, false, true});
}

static bool try_request(orr_host *host, const host__entry *entry, bool in_tick) {
    host__session *session = entry->session;
    const orr_request *request = entry->request;
    bool read = host__is_read(request);
    orr_error error;
    if (request->seq <= session->last_seq && !read) {
        answer_again(host, session, request->seq);
        return true;
    }
    bool allowed = host__check_rates(host, entry->excess, &error) &&
                   is_allowed(host, session, request, in_tick, &error) &&
                   (!entry->outdated || request->type != ORR_CMD ||
                    ORR_FAIL(&error, ORR_REJECTED, "the world was reset before this could run"));
    if (allowed && !is_ready(host, session, request, in_tick)) {
        return false;
    }
    bool succeeded = allowed && run_request(host, session, request, &error);
    if (session->task.kind == NO_TASK) {
        host__send_answer(
            host, session,
            (host__answer){request->seq, host__tick(host), succeeded ? NULL : &error, !read, true});
    }
    return true;
}

static void join(orr_host *host, host__session *session) {
    const orr_shared *packed = session->args;
    orr_unpacked args = {0};
    orr_input input = {ORR_INPUT_JOIN, session->client, packed ? &args.root : NULL, NULL,
                       session->identified ? session->identity : NULL};
    if (session->claims) {
        input.claims = (orr_bytes){session->claims->data, (uint32_t)session->claims->size};
    }
    orr_error error;
    session->joined =
        host__check_unfinished(host, &error) &&
        (!packed || orr_unpack(packed->data, packed->size, ORR_MAX_CLIENT_VALUES, &args, &error)) &&
        apply(host, session, 0, &input, &error);
    orr_free_unpacked(&args);
    session->hasty = false;
    if (session->joined) {
        host__note_joined(host, session);
    }
    if (session->joined && session->peer) {
        session->peer->state = NEEDS_SNAPSHOT;
    } else if (!session->joined) {
        if (session->peer) {
            host__close_peer(host, session->peer, &error);
        }
        host__end_session(host, session);
    }
}

static bool try_leave(orr_host *host, host__session *session, bool in_tick) {
    if (session->peer) {
        session->peer->parting = true;
    }
    if (session->role == PLAYER && !in_tick && !host__is_finished(host)) {
        return false;
    }
    if (session->role == PLAYER && in_tick) {
        orr_live_apply(host->desc.live, &(orr_input){ORR_INPUT_LEAVE, session->client},
                       &host->result, &(orr_error){0});
    }
    host__end_session(host, session);
    return true;
}

// It ends its player's part of a tick.
static bool try_ready_mark(const orr_host *host, const host__entry *entry, bool in_tick) {
    if (in_tick && !entry->outdated) {
        entry->session->blocked_pass = host->pass;
    }
    return in_tick || entry->outdated || host__is_finished(host);
}

// In lockstep an input waits here, behind its player's `ready`, and not in a buffer.
static bool try_input(orr_host *host, const host__entry *entry, bool in_tick) {
    bool is_void = entry->outdated || (!in_tick && host__is_finished(host));
    if (in_tick && !is_void) {
        host__apply_input(host, entry->session, entry->request);
    }
    return in_tick || is_void;
}

static bool try_entry(orr_host *host, const host__entry *entry, bool in_tick) {
    host__session *session = entry->session;
    if (session->ended) {
        return true;
    }
    if (session->blocked_pass == host->pass || session->task.kind != NO_TASK) {
        return false;
    }
    if (entry->kind == JOIN) {
        // A remembered player's older session leaves first.
        bool ready = host__is_finished(host) ||
                     (in_tick && !orr_is_present(orr_live_sim(host->desc.live), session->client));
        if (ready) {
            join(host, session);
        }
        return ready;
    }
    if (entry->kind == LEAVE || entry->request->type == ORR_BYE) {
        return try_leave(host, session, in_tick);
    }
    bool done = is_ready_mark(entry)                ? try_ready_mark(host, entry, in_tick)
                : entry->request->type == ORR_INPUT ? try_input(host, entry, in_tick)
                                                    : try_request(host, entry, in_tick);
    if (!done) {
        return false;
    }
    if (session->peer) {
        session->peer->acked_count++;
        session->peer->acked_bytes += entry->request->size;
    }
    return true;
}

bool host__carry_out_queue(orr_host *host, bool in_tick) {
    host->pass++;
    size_t kept = 0;
    size_t count = host->queue.count;
    for (size_t i = 0; i < count; i++) {
        host__entry entry = host->queue.items[i];
        if (try_entry(host, &entry, in_tick)) {
            discard(host, &entry);
            host__free_if_done(host, entry.session);
            continue;
        }
        // Between ticks, a refusal need not wait for its player's join.
        if (entry.kind != JOIN || in_tick) {
            entry.session->blocked_pass = host->pass;
        }
        host->queue.items[kept++] = entry;
    }
    host->queue.count = kept;
    return kept < count;
}
