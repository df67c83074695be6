// A host's life, and one run of it: the tick if that is due, and then what waits between ticks.
#include "hosting.h"

#include <stdio.h>
#include <stdlib.h>

// A tick that does not wait for the clock counts as so much time for the rates, so that lockstep
// runs as fast as it can.
#define HURRIED_TICK_NS 1000000000U

enum {
    MAX_CATCH_UP_TICKS = 4,
    MAX_HURRIED_CHUNKS = 32, // With so many unconfirmed, steps wait for the clock.
};

orr_host *orr_create_host(const orr_host_desc *desc) {
    orr_host *host = malloc(sizeof *host);
    if (!host) {
        return NULL;
    }
    const orr_host_limits *limits = &desc->limits;
    *host = (orr_host){
        .desc = *desc,
        .source = {desc->live, desc->playback},
        .pace.paused = desc->paused,
        .sessions.roster = {&host->clock, limits->grace_seconds, limits->max_sessions_per_address,
                            .on_identity = desc->on_identity, .context = desc->context},
        .sessions.rates = {&host->clock, desc->carryovers, limits->commands_per_second,
                           limits->bytes_per_second, limits->query_budget},
        .sessions.refusal_counts = desc->meters ? desc->meters->refusal_counts : NULL,
        .commits = {.live = desc->live, .sessions = &host->sessions, .clock = &host->clock},
        .blame.lock = PTHREAD_MUTEX_INITIALIZER,
        .timing.meters = desc->meters,
    };
    snprintf(host->name, sizeof host->name, "%s", desc->name);
    host__refresh_source(&host->source);
    orr_fanout_desc sending = {&host->clock, limits->max_backlog_bytes, desc->lockstep > 0};
    host->fanout = orr_create_fanout(&sending, host->source.shown);
    if (!host->fanout) {
        free(host);
        return NULL;
    }
    if (!host__needs_every_frame(&host->source)) {
        orr_mark_stale(host->fanout);
    }
    orr_init_sessions(&host->sessions);
    host__init_exchange(&host->exchange);
    host__adopt_sim(host);
    return host;
}

void orr_destroy_host(orr_host *host) {
    if (!host) {
        return;
    }
    orr_free_sessions(&host->sessions);
    orr_destroy_fanout(host->fanout);
    if (host->source.shown.sim) {
        orr_watch_leaves(host->source.shown.sim, (orr_leave_watcher){0});
        orr_watch_transfers(host->source.shown.sim, (orr_transfer_watcher){0});
    }
    orr_destroy_sim(host->replacement.next);
    host__free_answers(&host->commits.answers);
    host__free_series(&host->series);
    host__free_blame(&host->blame);
    host__free_exchange(&host->exchange);
    ORR_FREE_ARRAY(NULL, &host->tasks.running);
    ORR_FREE_ARRAY(NULL, &host->timing.stages);
    orr_free_profile(&host->timing.profile);
    orr_buffer_free(&host->result);
    free(host);
}

static uint64_t next_tick_ns(const host__pace *pace) {
    return pace->origin_ns + (uint64_t)((double)(pace->count + 1) * pace->interval_ns);
}

// A player who is leaving needs a tick for that, and so is ready for it.
static bool all_are_ready(const orr_host *host) {
    const orr_roster *roster = &host->sessions.roster;
    bool any_stays = false;
    const orr_session *session;
    TAILQ_FOREACH(session, &roster->all, link) {
        bool stays = session->role == ORR_PLAYER && !session->leaving;
        if (stays && session->queued.ready_count == 0 && !host->replacement.just_reset) {
            return false;
        }
        if (stays && host__awaits_account(host, session)) {
            return false;
        }
        any_stays |= stays;
    }
    return roster->counts[ORR_PLAYER] >= (any_stays ? host->desc.lockstep : 1);
}

// Steps run as fast as the clients and the journal take them, and at least at the world's rate. In
// lockstep the players pace the world, and not the clock.
static bool is_hurried(const orr_host *host) {
    if (host->replacement.is_reset) {
        return false;
    }
    return (host->pace.run_count < host->pace.step_until && !orr_is_backed_up(host->fanout) &&
            host__unconfirmed_count(&host->commits) < MAX_HURRIED_CHUNKS) ||
           (host->desc.lockstep && !host->pace.paused && !host__is_finished(&host->source) &&
            all_are_ready(host));
}

static bool is_paced(const orr_host *host) {
    return !host__is_resting(host) ||
           (host->pace.run_count < host->pace.step_until && !host->replacement.is_reset);
}

// Whether a tick is due. If so it is counted, and all but a few of those after it are dropped.
static bool take_tick(host__pace *pace, uint64_t now_ns) {
    uint64_t due_ns = next_tick_ns(pace);
    if (now_ns < due_ns) {
        return false;
    }
    uint64_t late_count = (uint64_t)((double)(now_ns - due_ns) / pace->interval_ns);
    uint64_t dropped = late_count > MAX_CATCH_UP_TICKS ? late_count - MAX_CATCH_UP_TICKS : 0;
    pace->dropped_count += dropped;
    pace->count += dropped + 1;
    return true;
}

static void tick_if_due(orr_host *host) {
    host__pace *pace = &host->pace;
    if (host__is_finished(&host->source) || host__is_dormant(host)) {
        pace->step_until = 0;
        pace->started = false; // If it ever ticks again, it has no time to make up.
        return;
    }
    bool hurried = is_hurried(host);
    if (hurried || !pace->started) {
        host__restart_pace(pace, host->clock.now_ns);
        pace->started = true;
    }
    uint64_t dropped_before = pace->dropped_count;
    if (hurried || (is_paced(host) && take_tick(pace, host->clock.now_ns))) {
        pace->run_count++;
        host->clock.skipped_ns += hurried ? HURRIED_TICK_NS : 0;
        if (host->desc.meters) {
            host->desc.meters->dropped_tick_count += pace->dropped_count - dropped_before;
        }
        (host->source.live ? host__tick_live : host__tick_playback)(host);
    }
}

// Whatever does not wait for a tick. A query behind a paused edit takes a second round.
static void serve_between_ticks(orr_host *host) {
    do {
        host__return_accounts(host);
        if (host__is_resting(host)) {
            host__publish_if_stale(host);
        }
        if (orr_serve_snapshots(host->fanout)) {
            host__publish(host);
        }
        host__finish_controls(host);
        if (host->sessions.queue.entries.count > 0) {
            host__open_segment(&host->commits);
        }
    } while (host__carry_out_queue(host, false));
}

void orr_renew_grace(orr_host *host, uint64_t now_ns) {
    host->clock.now_ns = now_ns;
    orr_restart_grace(&host->sessions.roster);
}

// Returns when the next session's grace is over, or a redirect is overdue.
static uint64_t advance(orr_host *host) {
    if (host->just_recovered) {
        host->just_recovered = false;
        orr_restart_grace(&host->sessions.roster);
    }
    if (host->source.live && host->desc.read_time) {
        orr_surroundings offer = {.now = host->desc.read_time(host->desc.context)};
        orr_offer_surroundings(host->source.shown.sim, &offer);
    }
    host__read_envelopes(host);
    uint64_t expiry_ns = orr_expire_sessions(&host->sessions);
    while (host__is_resting(host) && host__admit_waiting(host)) {
        // No tick may come until they have been welcomed.
    }
    if (host->desc.lockstep) {
        serve_between_ticks(host); // Otherwise a query could hold a command back from its tick.
    }
    tick_if_due(host);
    if (host->stop.code == ORR_OK) {
        host__apply_exchanged(host, false);
        orr_send_heartbeats(host->fanout);
        serve_between_ticks(host);
        host__make_envelopes(host);
        host__dismiss_kicked(host);
        uint64_t overdue_ns = host__expire_dismissals(host);
        expiry_ns = ORR_MIN(expiry_ns, overdue_ns);
        orr_finish_fanout_run(host->fanout);
        host__tell_of_finish(host);
    }
    return expiry_ns;
}

static uint64_t next_due_ns(const orr_host *host, uint64_t expiry_ns) {
    if (is_hurried(host)) {
        return host->clock.now_ns;
    }
    uint64_t due_ns = orr_fanout_due_ns(host->fanout);
    uint64_t exchange_ns = host__exchange_due_ns(host);
    due_ns = ORR_MIN(due_ns, ORR_MIN(expiry_ns, exchange_ns));
    if (is_paced(host)) {
        due_ns = ORR_MIN(due_ns, next_tick_ns(&host->pace));
    }
    return host->throttled ? ORR_MIN(due_ns, host->clock.now_ns + HOST__RETRY_NS) : due_ns;
}

uint64_t orr_run_host(orr_host *host, uint64_t now_ns) {
    host->clock.now_ns = now_ns;
    host->throttled = false;
    bool stalled = host__is_stalled(&host->commits);
    uint64_t expiry_ns = !stalled && host->stop.code == ORR_OK ? advance(host) : ORR_NEVER;
    host__clear_suspects(&host->blame);
    host__commit(&host->commits);
    orr_gate gate = host__gate(host);
    orr_deliver_to_peers(&host->sessions, &gate);
    host__send_envelopes(host);
    if (stalled) {
        return host->commits.broken ? now_ns + HOST__RETRY_NS : ORR_NEVER;
    }
    return host->stop.code == ORR_OK ? next_due_ns(host, expiry_ns) : ORR_NEVER;
}

void orr_stop_host(orr_host *host, const char *reason) {
    host__publish_if_stale(host);
    orr_set_error(&host->stop, ORR_SHUTTING_DOWN, "%s", reason);
    orr_close_all_peers(&host->sessions, &host->stop);
}
