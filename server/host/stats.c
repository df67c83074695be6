// Where a world's time and bytes go, as running totals. The clock is read only for the meters, or
// while someone keeps asking, and what it says reaches nothing else.
#include "state.h"

#include <protocol/pack.h>
#include <support/engine.h>

#include <stdio.h>
#include <time.h>

#define INTEREST_NS 5000000000U

enum {
    MAX_TIMED_STEPS = 256,
    MAX_LISTED_CLIENTS = 200,
};

static uint64_t read_clock_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

// Steps come in much the same order every tick, so the search starts at the last one found.
static host__timed_step *find_step(host__stats *stats, const char *name) {
    for (size_t i = 0; i < stats->steps.count; i++) {
        size_t index = (stats->last_found + i) % stats->steps.count;
        if (strncmp(stats->steps.items[index].name, name, ORR_MAX_NAME_BYTES) == 0) {
            stats->last_found = index;
            return &stats->steps.items[index];
        }
    }
    host__timed_step step = {0};
    snprintf(step.name, sizeof step.name, "%s", name);
    step.meter = stats->meters ? orr_find_step_meter(stats->meters, step.name) : NULL;
    bool added = stats->steps.count < MAX_TIMED_STEPS && ORR_PUSH(NULL, &stats->steps, step);
    return added ? &stats->steps.items[stats->steps.count - 1] : NULL;
}

void host__time_step(host__stats *stats, const char *name) {
    if (stats->tick_start_ns) {
        uint64_t now_ns = read_clock_ns();
        host__timed_step *step = find_step(stats, name);
        if (step) {
            step->total_ns += now_ns - stats->step_start_ns;
        }
        if (step && step->meter) {
            step->meter->total_ns += now_ns - stats->step_start_ns;
        }
        stats->step_start_ns = now_ns;
    }
}

static void on_step(orr_world *world, orr_step step, void *stats) {
    (void)world;
    host__time_step(stats, step.kind == ORR_STEP_SYSTEM ? step.name : "(signals and hooks)");
}

// The check of determinism puts its own watch in place of this one.
void host__begin_timing(orr_host *host) {
    host__stats *stats = &host->stats;
    if (stats->meters || host->now_ns < stats->wanted_until_ns) {
        orr_watch_steps(orr_sim_world(orr_live_sim(host->desc.live)), on_step, stats);
        stats->tick_start_ns = stats->step_start_ns = read_clock_ns();
    }
}

void host__end_timing(orr_host *host) {
    host__stats *stats = &host->stats;
    if (stats->tick_start_ns) {
        host__time_step(stats, "(replication)");
        orr_watch_steps(orr_sim_world(orr_live_sim(host->desc.live)), NULL, NULL);
        stats->timed_tick_count++;
        uint64_t duration_ns = stats->step_start_ns - stats->tick_start_ns;
        stats->total_ns += duration_ns;
        if (stats->meters) {
            orr_count_tick(stats->meters, duration_ns,
                           (double)duration_ns > host->pacer.interval_ns);
        }
        stats->tick_start_ns = 0;
    }
}

static void pack_client(orr_buffer *out, const host__session *session) {
    static const char *const roles[] = {"player", "admin", "spectator"};
    const orr_peer *peer = session->peer;
    orr_pack_map(out, 5);
    orr_put_unsigned(out, "client", session->client);
    orr_put_text(out, "role", roles[session->role]);
    orr_put_text(out, "state", !peer ? "dropped" : peer->state == BEHIND ? "behind" : "connected");
    orr_put_unsigned(out, "sent_bytes", peer ? peer->sent_bytes : 0);
    orr_put_unsigned(out, "backlog_bytes", peer ? peer->backlog_bytes : 0);
}

static void put_clients(orr_buffer *out, const orr_host *host) {
    orr_buffer clients = {0};
    size_t count = 0;
    const host__session *session;
    TAILQ_FOREACH(session, &host->sessions, link) {
        if (!session->ended && count < MAX_LISTED_CLIENTS) {
            pack_client(&clients, session);
            count++;
        }
    }
    orr_pack_text(out, "clients");
    orr_pack_array(out, count);
    orr_pack_buffer(out, &clients);
    orr_buffer_free(&clients);
}

void host__pack_stats(orr_buffer *out, orr_host *host) {
    host__stats *stats = &host->stats;
    stats->wanted_until_ns = host->now_ns + INTEREST_NS;
    orr_pack_map(out, host->desc.playback ? 7 : 5);
    orr_put_unsigned(out, "timed_ticks", stats->timed_tick_count);
    orr_put_unsigned(out, "tick_ns", stats->total_ns);
    orr_put_unsigned(out, "sent_bytes", stats->sent_bytes);
    orr_pack_text(out, "step_ns");
    orr_pack_array(out, stats->steps.count);
    for (size_t i = 0; i < stats->steps.count; i++) {
        orr_pack_array(out, 2);
        orr_put_unsigned(out, stats->steps.items[i].name, stats->steps.items[i].total_ns);
    }
    put_clients(out, host);
    if (host->desc.playback) {
        const orr_timeline *timeline = orr_playback_timeline(host->desc.playback);
        orr_put_unsigned(out, "first_tick", orr_oldest_archive(timeline)->first_tick);
        orr_put_unsigned(out, "last_tick", orr_newest_archive(timeline)->last_tick);
    }
}
