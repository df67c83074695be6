// How players come and go: joins, leaves, drops, returns and kicks, with the game's callbacks.
#include "state.h"

#include <inttypes.h>
#include <stdio.h>

static bool join(orr_sim *sim, uint32_t client, const orr_credentials *credentials,
                 const void *args, orr_error *error) {
    orr_entity granted;
    if (client == 0 || orr_is_present(sim, client)) {
        return ORR_FAIL(error, ORR_REJECTED, "client %u cannot join twice", client);
    }
    if (!sim__find_grant(sim, client, credentials->identity, &granted, error) ||
        !orr_check_limits(sim->handlers.join_type, sim->handlers.callbacks.join_limits, args,
                          error) ||
        !orr_begin_edit(sim, error)) {
        return false;
    }
    orr_entity player = sim__admit_player(sim, client, credentials->identity, granted);
    sim__hold_account(sim, client, player, granted != 0);
    sim__set_claims(sim, client, player, credentials->claims);
    sim__reset_input(sim, player, true);
    if (sim->handlers.callbacks.on_join) {
        orr_call call = sim__call_for(sim, client, player);
        call.args = args;
        sim->players.joining = player;
        sim->players.joining_identity = credentials->identity;
        sim->handlers.callbacks.on_join(&call);
        sim->players.joining = 0;
    }
    bool joined = sim__end_call(sim, error);
    sim__reindex_player(sim, client);
    sim__check_memory(sim, joined || sim__index_claims(sim, client, player));
    return joined;
}

bool orr_join(orr_sim *sim, uint32_t client, const orr_credentials *credentials, const void *args,
              orr_error *error) {
    return sim__join_as_expected(sim, client, credentials ? credentials : &(orr_credentials){0},
                                 args, join, error);
}

// The skip is logged, since the game has not done what it would have.
static void skip_callback(orr_sim *sim, const char *name, uint32_t client) {
    sim__fail(sim, ORR_MISUSE, "%s is skipped for client %u: the server crashed or hung in it",
              name, client);
}

static void call_on_leave(orr_sim *sim, uint32_t client, orr_entity player) {
    if (sim->handlers.muted) {
        skip_callback(sim, "on_leave", client);
        return;
    }
    orr_call call = sim__call_for(sim, client, player);
    orr_leave_watcher watcher = sim->handlers.leave_watcher;
    if (watcher.tell) {
        watcher.tell(watcher.context, client);
    }
    sim->handlers.callbacks.on_leave(&call);
    orr_sync(sim->world);
    if (watcher.tell) {
        watcher.tell(watcher.context, 0);
    }
}

void orr_leave(orr_sim *sim, uint32_t client) {
    orr_entity player = orr_player_of(sim, client);
    const sim__player *record = sim__find_player(sim, client);
    if (record && record->present && sim->handlers.callbacks.on_leave) {
        call_on_leave(sim, client, player);
        record = sim__find_player(sim, client);
    }
    sim__return_account(sim, player);
    if (record && record->remembered && record->identified) {
        sim__set_present(sim, player, false);
        orr_remove(sim->world, player, sim->players.dropped);
        orr_remove(sim->world, player, sim->players.kicked);
        sim__drop_view_rules(sim, player);
        sim__reset_input(sim, player, true);
    } else if (player) {
        orr_destroy(sim->world, player);
    }
    orr_sync(sim->world);
    sim__reindex_player(sim, client);
}

void sim__expel(orr_sim *sim, uint32_t client, const orr_error *reason) {
    sim__check_memory(sim, ORR_PUSH(NULL, &sim->players.last_kicks, (orr_kicked){client, *reason}));
    orr_leave(sim, client);
}

void orr_set_connected(orr_sim *sim, uint32_t client, bool connected) {
    const orr_callbacks *callbacks = &sim->handlers.callbacks;
    orr_entity player = orr_player_of(sim, client);
    if (!orr_is_present(sim, client) ||
        orr_has(sim->world, player, sim->players.dropped) != connected) {
        return;
    }
    if (connected) {
        orr_remove(sim->world, player, sim->players.dropped);
    } else if (callbacks->on_drop || callbacks->on_return) {
        orr_set(sim->world, player, sim->players.dropped, NULL);
    }
    if (!connected) {
        sim__reset_input(sim, player, false);
    }
    void (*callback)(orr_call * call) = connected ? callbacks->on_return : callbacks->on_drop;
    if (callback && sim->handlers.muted) {
        skip_callback(sim, connected ? "on_return" : "on_drop", client);
    } else if (callback) {
        orr_call call = sim__call_for(sim, client, player);
        callback(&call);
    }
    orr_sync(sim->world);
}

typedef struct {
    orr_string reason;
    orr_string url;
    orr_string world;
} stored_kick;

void sim__define_kicks(orr_sim *sim) {
    sim->players.kicked =
        sim__define(sim, "orrery.Kicked",
                    ORR_FIELDS({"reason", "string"}, {"url", "string"}, {"world", "string"}), 0);
    sim->players.kicked_players =
        orr_create_query(sim->world, "orrery.Internal, const orrery.Player, const orrery.Kicked");
}

static orr_status mark_kicked(orr_sim *sim, const char *verb, orr_entity player, stored_kick kick) {
    if (!sim__can_leave(sim, player)) {
        return sim__fail(sim, ORR_BAD_ARGS,
                         "cannot %s entity %" PRIu64 ": it is not a player who is present", verb,
                         player);
    }
    return orr_ensure(sim->world, player, sim->players.kicked, &kick);
}

orr_status orr_kick(orr_sim *sim, orr_entity player, const char *reason) {
    orr_error told;
    orr_set_error(&told, ORR_REJECTED, "%s", reason ? reason : "");
    return mark_kicked(sim, "kick", player, (stored_kick){orr_text(told.message)});
}

static bool check_url(const char *url, orr_error *error) {
    bool valid = strstr(url, "://") && strlen(url) <= ORR_MAX_URL_BYTES;
    for (const char *c = url; valid && *c; c++) {
        valid = *c > ' ' && *c <= '~';
    }
    return valid || ORR_FAIL(error, ORR_BAD_ARGS,
                             "\"%.80s\" is not a URL such as wss://example.com/ws, of at most %d "
                             "ASCII characters and no spaces",
                             url, ORR_MAX_URL_BYTES);
}

orr_status orr_redirect(orr_sim *sim, orr_entity player, orr_destination destination) {
    orr_error error;
    stored_kick kick = {.url = orr_text(destination.url ? destination.url : ""),
                        .world = orr_text(destination.world ? destination.world : "main")};
    if (!orr_check_world_name(kick.world, ORR_BAD_ARGS, &error) ||
        (destination.url && !check_url(destination.url, &error))) {
        return sim__fail(sim, error.code, "cannot redirect: %s", error.message);
    }
    return mark_kicked(sim, "redirect", player, kick);
}

// Anyone whom an `on_leave` kicks here will leave in the next tick.
void sim__carry_out_kicks(orr_sim *sim) {
    if (orr_count(sim->players.kicked_players) == 0) {
        return;
    }
    size_t first = sim->players.last_kicks.count;
    orr_entities players = orr_matches(sim->players.kicked_players);
    for (uint32_t i = 0; i < players.count; i++) {
        const stored_kick *stored = orr_get(sim->world, players.ids[i], sim->players.kicked);
        orr_kicked kick = {sim__present_client(sim, players.ids[i])};
        orr_set_error(&kick.reason, ORR_REJECTED, "%s", sim__text_of(stored->reason));
        snprintf(kick.url, sizeof kick.url, "%s", sim__text_of(stored->url));
        snprintf(kick.world, sizeof kick.world, "%s", sim__text_of(stored->world));
        sim__check_memory(sim, !kick.client || ORR_PUSH(NULL, &sim->players.last_kicks, kick));
    }
    for (size_t i = first; i < sim->players.last_kicks.count; i++) {
        orr_leave(sim, sim->players.last_kicks.items[i].client);
    }
}

const orr_kicked *orr_sim_kicks(const orr_sim *sim, size_t *count) {
    *count = sim->players.last_kicks.count;
    return sim->players.last_kicks.items;
}
