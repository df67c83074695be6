// One tick of a host's source, from its inputs to its send.
#include "hosting.h"

#include <math.h>

bool host__admit_waiting(const orr_host *host) {
    return host->desc.admit && host->desc.admit(host->desc.context, host->clock.now_ns);
}

// Players whose leave was blamed for a crash leave without the game's callback.
static void evict_blamed(orr_host *host) {
    const host__blame *blame = &host->blame;
    if (host->commits.evicted_count == blame->crash_suspect_count) {
        return;
    }
    for (size_t i = 0; i < blame->blamed.count; i++) {
        orr_input leave = {ORR_INPUT_LEAVE, host__leaver_of(&blame->blamed.items[i]),
                           .muted = true};
        if (leave.client) {
            orr_live_apply(host->source.live, &leave, &host->result, &(orr_error){0});
        }
    }
    host__note_evictions(&host->commits, blame->crash_suspect_count);
}

// Tells the game of the players who have returned, or of those who have dropped.
static void apply_presence(orr_host *host, bool connected) {
    orr_roster *roster = &host->sessions.roster;
    for (orr_session *session = TAILQ_FIRST(&roster->changed), *next; session; session = next) {
        next = TAILQ_NEXT(session, presence.changed_link);
        if (!session->joined || (session->peer != NULL) != connected) {
            continue;
        }
        orr_set_presence_changed(roster, session, false);
        if (!connected) {
            orr_give_up_inputs(session);
        }
        orr_error error;
        orr_suspect suspect = host__presence_suspect(session, connected);
        orr_input input = {connected ? ORR_INPUT_RETURN : ORR_INPUT_DROP, session->client,
                           .muted = !host__check_unblamed(&host->blame, suspect, &error)};
        host__apply(host, &input, suspect, false, &error);
    }
}

static void apply_input_streams(orr_host *host) {
    if (!orr_input_signature(host->source.shown.sim).type) {
        return;
    }
    orr_session *session;
    TAILQ_FOREACH(session, &host->sessions.roster.all, link) {
        orr_request *request =
            session->joined && !session->ended ? orr_pop_input(&session->inputs) : NULL;
        if (request) {
            host__apply_streamed(host, session, request);
        }
        orr_destroy_request(request);
    }
}

// The game hears of returns before a tick's commands, and of drops after them.
static void apply_inputs(orr_host *host) {
    evict_blamed(host);
    host__apply_exchanged(host, true);
    apply_presence(host, true);
    apply_input_streams(host);
    host__carry_out_queue(host, true);
    while (!host->desc.lockstep && host__admit_waiting(host)) {
        host__carry_out_queue(host, true);
    }
    apply_presence(host, false);
}

// A crash in a system is blamed on the tick's requests, or else on the tick itself.
static void run_systems(orr_host *host) {
    host__blame *blame = &host->blame;
    if (blame->enabled && blame->suspects.count == 0) {
        uint64_t tick = host__tick(&host->source);
        host__begin_suspect(blame, host__tick_suspect(host->source.shown.sim, tick), true);
        host__end_suspect(blame);
    }
    orr_live_finish_tick(host->source.live);
    orr_address_events(host->fanout);
}

static bool is_send_due(const orr_host *host) {
    double share = host->desc.limits.send_rate_hz / host->source.rate_hz;
    double tick = (double)host__tick(&host->source);
    return share <= 0 || share >= 1 || host__is_resting(host) ||
           floor(tick * share) > floor((tick - 1) * share);
}

void host__tick_live(orr_host *host) {
    orr_sim *sim = host->source.shown.sim;
    host__open_segment(&host->commits);
    host__begin_timing(&host->timing, sim, host->clock.now_ns);
    if (host->desc.lockstep) {
        orr_sort_queue(&host->sessions.queue, ORR_BY_CLIENT);
    }
    host->replacement.just_reset = false;
    host__begin_work(&host->commits);
    orr_live_begin_tick(host->source.live);
    orr_mark_stale(host->fanout);
    apply_inputs(host);
    host__time_engine(&host->timing, "(inputs)");
    run_systems(host);
    host__end_work(&host->commits);
    host__time_engine(&host->timing, "(the rest of the tick)");

    // The last acks of those who were kicked need a state before them.
    size_t kick_count;
    orr_sim_kicks(sim, &kick_count);
    if (is_send_due(host) || kick_count > 0) {
        host__publish(host);
    }
    host__tell_of_finish(host);
    host__end_timing(&host->timing, sim, host->pace.interval_ns);
    host__dismiss_kicked(host);
}

static void show_frame(void *host) {
    host__publish(host);
}

void host__tick_playback(orr_host *host) {
    orr_error error;
    orr_play_result result =
        orr_play_tick(host->source.playback, host->desc.loop, show_frame, host, &error);
    if (result != ORR_PLAYED) {
        host->pace.paused |= result == ORR_ENDED;
        host->pace.step_until = 0;
        host__restart_pace(&host->pace, host->clock.now_ns + HOST__RETRY_NS);
    }
    if (result == ORR_BROKEN) {
        orr_close_all_peers(&host->sessions, &error);
        orr_set_error(&host->stop, ORR_SHUTTING_DOWN, "the recording is damaged");
    }
}
