// A world in a few numbers, for the `status` control, the listings and the metrics.
#include "state.h"

#include <protocol/pack.h>
#include <sim/matches.h>

#include <string.h>

orr_host_status orr_status_of(const orr_host *host) {
    const orr_sim *sim = host->desc.live ? orr_live_sim(host->desc.live) : NULL;
    orr_host_status status = {
        .tick = host__tick(host),
        .rate_hz = host->rate_hz,
        .paused = host->paused,
        .replay = !sim,
        .entity_count = sim ? orr_count_world(orr_sim_world(sim)).entities
                            : ORR_MAX(orr_replica_count(host->scene->replica), 1) - 1,
        .player_count = sim ? host->player_count : host->spectator_count,
        .spectator_count = sim ? host->spectator_count : 0,
        .admin_count = host->admin_count,
        .unconfirmed_count =
            orr_is_all_confirmed(host) ? 0 : host->journal.position - host->journal.confirmed,
        .unconfirmed_since_ns = host->journal.progress_ns,
        .max_players = host__max_players(host),
        .finished = host__is_finished(host),
        .listing_revision = sim ? (host->sim_count << 40) + orr_listing_number(sim) : 0,
        .connection_count = host->peer_count,
        .dropped_tick_count = host->pacer.dropped_count,
        .error_count = sim ? orr_mistake_count(sim) : 0,
    };
    memcpy(status.world, host->name, sizeof status.world);
    strncpy(status.game,
            sim ? orr_sim_game(sim)->name : orr_playback_archive(host->desc.playback)->game,
            sizeof status.game - 1);
    return status;
}

void orr_pack_status(orr_buffer *out, const orr_host_status *status, const char *node) {
    orr_pack_map(out, 12U + (node != NULL) + (status->down != NULL));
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
    if (node) {
        orr_put_text(out, "node", node);
    }
    if (status->down) {
        orr_put_text(out, "down", status->down);
    }
}
