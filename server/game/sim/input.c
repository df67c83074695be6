// The input stream. A player's last input is a component, so it repeats with nothing recorded.
#include "state.h"

#include <support/indexes.h>

typedef struct {
    uint64_t number;
    double lag_ticks; // Keeping the lag lets the seen tick move on while no input comes.
} last_input;

void sim__define_inputs(orr_sim *sim) {
    sim->input.last = sim__define(sim, "orrery.LastInput",
                                  ORR_FIELDS({"number", "u64"}, {"lag_ticks", "f64"}), 0);
}

orr_component orr_define_input(orr_sim *sim, const orr_input_desc *desc) {
    if (!sim__is_declaring(sim, "an input")) {
        return 0;
    }
    if (sim->input.component) {
        sim__fail(sim, ORR_MISUSE, "a game has one input stream");
        return 0;
    }
    orr_component component = orr_define(
        sim->world, &(orr_component_desc){"Input", desc->fields, desc->size, desc->defaults,
                                          .replicate = ORR_REPLICATE_NONE});
    const orr_type *type = component ? orr_describe(sim->world, component)->type : NULL;
    if (!type) {
        return 0;
    }
    if (type->owns_memory || type->field_count == 0 || type->size > ORR_MAX_INPUT_BYTES) {
        sim__fail(
            sim, ORR_MISUSE,
            "an input has fields of 1 to %d bytes in all, and no string, bytes, list, map or any: "
            "send those with a command",
            ORR_MAX_INPUT_BYTES);
        return 0;
    }
    sim->input.component = component;
    sim->input.signature = (orr_signature){type, sim__declare_limits(sim, type, desc->limits)};
    sim->input.followers = orr_create_query(sim->world, "const Owner, Input");
    return component;
}

orr_signature orr_input_signature(const orr_sim *sim) {
    return sim->input.signature;
}

bool orr_check_input(const orr_sim *sim, const void *args, orr_error *error) {
    return orr_check_limits(sim->input.signature.type, sim->input.signature.limits, args, error);
}

static double lag_ticks(const orr_sim *sim, double seen_tick) {
    double lag = seen_tick > 0 ? (double)orr_current_tick(sim->world) - seen_tick : 0;
    return lag > 0 ? ORR_MIN(lag, sim->past.longest_ticks) : 0;
}

bool orr_feed_input(orr_sim *sim, uint32_t client, uint64_t number, const void *args,
                    double seen_tick, orr_error *error) {
    orr_entity player = client ? orr_map_get(&sim->players.entities, client) : 0;
    if (!sim__present_client(sim, player)) {
        return ORR_FAIL(error, ORR_FORBIDDEN, "client %u has not joined", client);
    }
    if (!orr_check_input(sim, args, error)) {
        return false;
    }
    last_input last = {number, lag_ticks(sim, seen_tick)};
    if (!orr_overwrite(sim->world, player, sim->input.last, &last) ||
        !orr_overwrite(sim->world, player, sim->input.component, args)) {
        orr_set(sim->world, player, sim->input.component, args);
        orr_set(sim->world, player, sim->input.last, &last);
        orr_sync(sim->world);
    }
    return true;
}

static last_input last_input_of(const orr_sim *sim, uint32_t client) {
    const last_input *last = sim__player_value(sim->world, &sim->players, client, sim->input.last);
    return last ? *last : (last_input){0};
}

uint64_t orr_input_number(const orr_sim *sim, uint32_t client) {
    return last_input_of(sim, client).number;
}

double orr_seen_tick(const orr_sim *sim, uint32_t client) {
    bool told = sim->running.client == client && sim->running.seen_tick > 0;
    double lag =
        told ? lag_ticks(sim, sim->running.seen_tick) : last_input_of(sim, client).lag_ticks;
    return (double)orr_current_tick(sim->world) - lag;
}

void sim__reset_input(orr_sim *sim, orr_entity player, bool new_session) {
    if (sim->input.component) {
        orr_set(sim->world, player, sim->input.component, NULL);
    }
    if (sim->input.component && new_session) {
        orr_set(sim->world, player, sim->input.last, NULL);
    }
}

static void follow_owners(orr_chunk *chunk) {
    const orr_sim *sim = chunk->context;
    const orr_type *type = sim->input.signature.type;
    const orr_owner *owners = orr_column(chunk, 0);
    char *inputs = orr_column(chunk, 1);
    for (size_t i = 0; i < chunk->count; i++) {
        const void *input =
            sim__player_value(sim->world, &sim->players, owners[i].client, sim->input.component);
        memcpy(inputs + i * type->size, input ? input : type->defaults, type->size);
    }
}

void sim__spread_inputs(orr_sim *sim) {
    if (sim->input.followers) {
        orr_each_chunk(sim->input.followers, follow_owners, sim);
    }
}
