// A kick is a component on the player until the tick ends, so a rollback undoes it.
#include "state.h"

#include <support/engine.h>

#include <inttypes.h>

void sim__define_kicks(orr_sim *sim) {
    sim->kicked = orr_define_internal(sim->world, &(orr_component_desc){
                                                      .name = "orrery.Kicked",
                                                      .fields = ORR_FIELDS({"reason", "string"}),
                                                  });
    sim->kicked_players =
        orr_create_query(sim->world, "orrery.Internal, const orrery.Player, const orrery.Kicked");
}

orr_status orr_kick(orr_sim *sim, orr_entity player, const char *reason) {
    if (!player || (player != sim->joining && !sim__present_client(sim, player))) {
        return sim__fail(sim, ORR_BAD_ARGS,
                         "cannot kick entity %" PRIu64 ": it is not a player who is present",
                         player);
    }
    orr_error told;
    orr_set_error(&told, ORR_REJECTED, "%s", reason ? reason : "");
    orr_string text = orr_text(told.message);
    return orr_ensure(sim->world, player, sim->kicked, &text);
}

static void list_kicks(orr_sim *sim) {
    orr_entities players = orr_matches(sim->kicked_players);
    for (uint32_t i = 0; i < players.count; i++) {
        const orr_string *reason = orr_get(sim->world, players.ids[i], sim->kicked);
        orr_kicked kick = {sim__present_client(sim, players.ids[i])};
        orr_set_error(&kick.reason, ORR_REJECTED, "%s", reason->size ? reason->text : "");
        if (kick.client && !ORR_PUSH(NULL, &sim->kicks, kick)) {
            sim__fail(sim, ORR_NO_MEMORY, "out of memory");
        }
    }
}

// Whoever is kicked by an `on_leave` here goes in the next tick.
void sim__carry_out_kicks(orr_sim *sim) {
    sim->kicks.count = 0;
    list_kicks(sim);
    for (size_t i = 0; i < sim->kicks.count; i++) {
        orr_leave(sim, sim->kicks.items[i].client);
    }
}

const orr_kicked *orr_sim_kicks(const orr_sim *sim, size_t *count) {
    *count = sim->kicks.count;
    return sim->kicks.items;
}
