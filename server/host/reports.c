// What a host says of itself: its status and its statistics.
#include "hosting.h"

#include <protocol/pack.h>
#include <sim/matches.h>

#include <string.h>

#define TIMING_NS 5000000000U

enum {
    MAX_LISTED_CLIENTS = 200
};

// A replay's spectators count as its players.
static void describe_source(const host__source *source, orr_host_status *status) {
    const orr_sim *sim = source->shown.sim;
    status->tick = host__tick(source);
    status->rate_hz = source->rate_hz;
    status->finished = host__is_finished(source);
    strncpy(status->game,
            sim ? orr_sim_game(sim)->name : orr_playback_archive(source->playback)->game,
            sizeof status->game - 1);
    if (sim) {
        status->entity_count = orr_count_world(orr_sim_world(sim)).entities;
        status->listing_revision = (source->revision << 40) + orr_listing_number(sim);
        status->error_count = orr_game_error_count(sim);
    } else {
        status->replay = true;
        status->entity_count = ORR_MAX(orr_replica_count(source->shown.scene->replica), 1) - 1;
        status->player_count = status->spectator_count;
        status->spectator_count = 0;
    }
}

static bool awaits_dismissed(const orr_roster *roster) {
    const orr_session *session = TAILQ_FIRST(&roster->dismissed);
    while (session && session->dismissal.was_sent) {
        session = TAILQ_NEXT(session, dismissal.link);
    }
    return session != NULL;
}

orr_host_status orr_status_of(const orr_host *host) {
    const orr_sessions *sessions = &host->sessions;
    orr_host_status status = {
        .paused = host->pace.paused,
        .player_count = sessions->roster.counts[ORR_PLAYER],
        .max_players = host__max_players(&host->source, host->desc.limits.max_players),
        .spectator_count = sessions->roster.counts[ORR_SPECTATOR],
        .admin_count = sessions->admin_peer_count,
        .connection_count = sessions->peer_count,
        .awaits_dismissed = awaits_dismissed(&sessions->roster),
        .unconfirmed_count = host__unconfirmed_count(&host->commits),
        .unconfirmed_since_ns = host->commits.progress_ns,
        .dropped_tick_count = host->pace.dropped_count,
    };
    memcpy(status.world, host->name, sizeof status.world);
    describe_source(&host->source, &status);
    host__describe_outbox(host, &status.outbox);
    status.outbox.is_settled = orr_is_settled(host);
    return status;
}

void orr_pack_status(orr_buffer *out, const orr_host_status *status, const char *node) {
    orr_pack_map(out, 12U + (node != NULL) + (status->down != NULL) + status->outbox.is_used);
    orr_put_text(out, "world", status->world);
    orr_put_text(out, "game", status->game);
    orr_put_unsigned(out, "tick", status->tick);
    orr_put_double(out, "rate", status->rate_hz);
    orr_put_bool(out, "paused", status->paused);
    orr_put_bool(out, "finished", status->finished);
    orr_put_bool(out, "replay", status->replay);
    orr_put_unsigned(out, "entities", status->entity_count);
    orr_put_unsigned(out, "players", status->player_count);
    orr_put_unsigned(out, "connections", status->connection_count);
    orr_put_unsigned(out, "dropped_ticks", status->dropped_tick_count);
    orr_put_unsigned(out, "errors", status->error_count);
    if (status->outbox.is_used) {
        orr_put_unsigned(out, "outbox", status->outbox.count);
    }
    if (node) {
        orr_put_text(out, "node", node);
    }
    if (status->down) {
        orr_put_text(out, "down", status->down);
    }
}

static void pack_client(orr_buffer *out, const orr_session *session) {
    static const char *const roles[] = {"player", "admin", "spectator"};
    const orr_subscriber *subscriber = session->peer ? &session->peer->subscriber : NULL;
    const char *state = subscriber && subscriber->state == ORR_BEHIND ? "behind" : "connected";
    orr_pack_map(out, 5);
    orr_put_unsigned(out, "client", session->client);
    orr_put_text(out, "role", roles[session->role]);
    orr_put_text(out, "state", subscriber ? state : "dropped");
    orr_put_unsigned(out, "sent_bytes", subscriber ? subscriber->outbox.sent_bytes : 0);
    orr_put_unsigned(out, "backlog_bytes", subscriber ? subscriber->outbox.backlog_bytes : 0);
}

static void put_clients(orr_buffer *out, const orr_roster *roster) {
    const uint32_t *counts = roster->counts;
    size_t left_count =
        ORR_MIN(counts[ORR_PLAYER] + counts[ORR_ADMIN] + counts[ORR_SPECTATOR], MAX_LISTED_CLIENTS);
    orr_pack_text(out, "clients");
    orr_pack_array(out, left_count);
    const orr_session *session;
    TAILQ_FOREACH(session, &roster->all, link) {
        if (!session->ended && left_count > 0) {
            pack_client(out, session);
            left_count--;
        }
    }
    ORR_ASSERT(left_count == 0);
}

void host__pack_stats(orr_buffer *out, orr_host *host) {
    host__timing *timing = &host->timing;
    const orr_playback *playback = host->source.playback;
    timing->wanted_until_ns = host->clock.now_ns + TIMING_NS;
    orr_pack_map(out, playback ? 7 : 5);
    orr_put_unsigned(out, "timed_ticks", timing->tick_count);
    orr_put_unsigned(out, "tick_ns", timing->total_ns);
    orr_put_unsigned(out, "sent_bytes", orr_fanout_sent_bytes(host->fanout));
    orr_pack_text(out, "step_ns");
    orr_pack_array(out, timing->stages.count);
    for (size_t i = 0; i < timing->stages.count; i++) {
        orr_pack_array(out, 2);
        orr_put_unsigned(out, timing->stages.items[i].name, timing->stages.items[i].total_ns);
    }
    put_clients(out, &host->sessions.roster);
    if (playback) {
        const orr_timeline *timeline = orr_playback_timeline(playback);
        orr_put_unsigned(out, "first_tick", orr_oldest_archive(timeline)->first_tick);
        orr_put_unsigned(out, "last_tick", orr_newest_archive(timeline)->last_tick);
    }
}

void host__pack_profile(orr_buffer *out, orr_host *host, double seconds) {
    host__timing *timing = &host->timing;
    orr_profile *profile = &timing->profile;
    if (seconds > 0 && host->clock.now_ns >= timing->profiled_until_ns) {
        orr_free_profile(profile);
    }
    timing->profiled_until_ns = host->clock.now_ns + (uint64_t)(seconds * 1e9);
    orr_sort_profile(profile);
    orr_pack_map(out, 4);
    orr_put_unsigned(out, "ticks", profile->tick_count);
    orr_put_unsigned(out, "cpu_ns", profile->total_ns);
    orr_pack_text(out, "rows");
    orr_pack_array(out, profile->rows.count);
    for (size_t i = 0; i < profile->rows.count; i++) {
        const orr_cost *row = &profile->rows.items[i];
        orr_pack_map(out, 4);
        orr_put_text(out, "kind", orr_cost_kind_name(row->kind));
        orr_put_text(out, "name", row->name);
        orr_put_unsigned(out, "cpu_ns", row->total_ns);
        orr_put_unsigned(out, "count", row->count);
    }
    orr_pack_text(out, "functions");
    orr_pack_array(out, profile->functions.count);
    for (size_t i = 0; i < profile->functions.count; i++) {
        const orr_call_counts *counts = &profile->functions.items[i];
        orr_pack_map(out, 3);
        orr_put_text(out, "about", orr_describe_calls(counts).message);
        orr_put_unsigned(out, "translated", counts->translated);
        orr_put_unsigned(out, "interpreted", counts->interpreted);
    }
}
