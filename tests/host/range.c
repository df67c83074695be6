#include "range.h"

#include <orrery/maths.h>

#define TARGET_RADIUS 0.05

typedef struct {
    float x;
    float y;
} spot;

static void run_round(orr_chunk *chunk) {
    double angle = (double)orr_current_tick(chunk->world) / 100; // a step of 1
    *(spot *)orr_column(chunk, 0) =
        (spot){(float)(100 * orr_cos(angle)), (float)(100 * orr_sin(angle))};
}

static void play(orr_chunk *chunk) {
    orr_sim *sim = chunk->context;
    range_tally *tallies = orr_column(chunk, 0);
    const range_input *inputs = orr_column(chunk, 1);
    const orr_owner *owners = orr_column(chunk, 2);
    for (uint32_t i = 0; i < chunk->count; i++) {
        orr_ray ray = {.direction = {inputs[i].aim_x, inputs[i].aim_y}, 200, TARGET_RADIUS};
        tallies[i].walked += inputs[i].walk;
        if (inputs[i].shoot) {
            tallies[i].shots++;
            tallies[i].hits +=
                orr_cast_ray_at(sim, &ray, orr_seen_tick(sim, owners[i].client)).count;
            tallies[i].plain_hits += orr_cast_ray(chunk->world, &ray).count;
        }
        if (inputs[i].finish) {
            orr_finish(sim, &(orr_datum){ORR_DATUM_INTEGER, .integer = owners[i].client});
        }
    }
}

static void start(orr_call *call) {
    orr_spawn_with(call->world, ORR_VALUES({orr_find_component(call->world, "Position")}));
}

static void join(orr_call *call) {
    orr_spawn_with(call->world, ORR_VALUES({orr_find_component(call->world, "Tally")},
                                           {orr_find_component(call->world, "Input")},
                                           {ORR_OWNER, &call->client}));
}

static void quit(orr_call *call) {
    orr_redirect(call->sim, call->player, (orr_destination){.world = "lobby"});
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    orr_component position =
        orr_define(world, &(orr_component_desc){"Position", ORR_FIELDS({"x", "f32"}, {"y", "f32"}),
                                                .spatial = true, .step = 0.01});
    orr_keep_history(sim, position, 20);
    orr_define(world,
               &(orr_component_desc){"Tally", ORR_FIELDS({"walked", "i32"}, {"shots", "u32"},
                                                         {"hits", "u32"}, {"plain_hits", "u32"})});
    orr_define_input(sim,
                     &(orr_input_desc){
                         .fields = ORR_FIELDS({"aim_x", "f32"}, {"aim_y", "f32"}, {"walk", "i8"},
                                              {"shoot", "bool"}, {"finish", "bool"}),
                         .size = sizeof(range_input),
                         .limits = ORR_LIMITS({"walk", -1, 1}),
                     });
    orr_add_system(world, &(orr_system_desc){"run_round", "Position", run_round});
    orr_add_system(world, &(orr_system_desc){"play", "Tally, const Input, const Owner", play, sim});
    orr_add_command(sim, &(orr_command_desc){"quit", .run = quit});
    orr_set_callbacks(sim, &(orr_callbacks){.on_start = start, .on_join = join});
}

const orr_game range_game = {"range", "1", declare};

range_tally tally_of(const client *user) {
    orr_world *world = user->rig->world;
    orr_entities owned = orr_select(world, "const Tally, const Owner");
    uint32_t i = 0;
    while (((const orr_owner *)orr_get(world, owned.ids[i], ORR_OWNER))->client != user->id) {
        i++;
    }
    return *(const range_tally *)orr_get(world, owned.ids[i], orr_find_component(world, "Tally"));
}

orr_point replicated_target(const client *user) {
    orr_entity target = orr_select(user->rig->world, "const Position").ids[0];
    spot at;
    CHECK(orr_replica_get(user->replica, target, "Position", &at, sizeof at),
          "the target is not replicated");
    return (orr_point){at.x, at.y};
}

void send_input(client *user, uint64_t number, range_input input, double seen_tick) {
    say(user,
        packed_json("{'t': 'input', 'n': %d, 'seen': %.17g, 'args': {'aim_x': %.9g, 'aim_y': %.9g, "
                    "'walk': %d, 'shoot': %s, 'finish': %s}}",
                    (int)number, seen_tick, (double)input.aim_x, (double)input.aim_y, input.walk,
                    input.shoot ? "true" : "false", input.finish ? "true" : "false"));
}
