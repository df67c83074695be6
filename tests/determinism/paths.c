// A chase over a changing maze ends with a pinned hash. It does so too if the world is moved to a
// new sim, whose caches are empty, after every tick.
#include <orrery/paths.h>
#include <sim/sim.h>
#include <support/errors.h>

#include <inttypes.h>
#include <stdio.h>

#define PIN UINT64_C(0xf02b3e21d328e93f)

enum {
    SIDE = 48,
    TICKS = 120,
    WALL = 0,
    MUD = 1,
};

typedef struct {
    float x;
    float y;
} vector;

// These need no rounding, which gcc 12 skips for a pair of floats that become doubles again.
static vector random_point(orr_world *world) {
    float x = (float)orr_random_int(world, 0, SIDE * 64 - 1) / 64;
    return (vector){x, (float)orr_random_int(world, 0, SIDE * 64 - 1) / 64};
}

static void change_cells(orr_sim *sim, int count) {
    orr_world *world = orr_sim_world(sim);
    orr_grid *map = orr_find_grid(sim, "Map");
    for (int i = 0; i < count; i++) {
        vector at = random_point(world);
        orr_set_cell_number(map, (int32_t)at.x, (int32_t)at.y, WALL, orr_random(world) < 0.3);
        orr_set_cell_number(map, (int32_t)at.x, (int32_t)at.y, MUD,
                            (double)orr_random_int(world, 1, 3));
    }
}

static void erode(orr_chunk *chunk) {
    change_cells(chunk->context, 9);
}

static void wander(orr_chunk *chunk) {
    orr_path_follower *destination = orr_column(chunk, 0);
    for (uint32_t i = 0; i < chunk->count; i++) {
        if (destination[i].progress >= ORR_ROUTE_ARRIVED) {
            vector at = random_point(chunk->world);
            destination[i].x = at.x;
            destination[i].y = at.y;
        }
    }
}

static void move(orr_chunk *chunk) {
    vector *position = orr_column(chunk, 0);
    const vector *velocity = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        position[i].x += velocity[i].x * chunk->dt;
        position[i].y += velocity[i].y * chunk->dt;
    }
}

static void start(orr_call *call) {
    orr_world *world = call->world;
    change_cells(call->sim, SIDE * SIDE);
    for (int i = 0; i < 100; i++) {
        vector at = random_point(world);
        orr_entity entity = orr_spawn(world);
        orr_set(world, entity, orr_find_component(world, "Position"), &at);
        orr_set(world, entity, orr_find_component(world, "Velocity"), NULL);
        if (i % 10 == 0) {
            orr_path_follower destination = {at.x, at.y, .speed = 12, .within = 0.25};
            orr_set(world, entity, orr_find_component(world, "Destination"), &destination);
        } else {
            orr_set(world, entity, orr_find_component(world, "Chase"), &(orr_flow_follower){5});
        }
    }
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *xy = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    orr_steering steering = {orr_define(world, &(orr_component_desc){"Position", xy})};
    steering.velocity = orr_define(world, &(orr_component_desc){"Velocity", xy});
    orr_grid_desc map = {"Map",
                         SIDE,
                         SIDE,
                         .torus = true,
                         .solid = "wall",
                         .fields = ORR_FIELDS({"wall", "bool"}, {"mud", "u8"})};
    orr_path_rules rules = {orr_define_grid(sim, &map), "mud"};
    orr_define_destinations(sim, &(orr_destinations_desc){.rules = rules, steering, .searches = 2});
    orr_define_flow(sim, &(orr_flow_desc){"Chase", rules, "Destination", .steering = steering});
    orr_add_system(world,
                   &(orr_system_desc){"move", "Position, const Velocity", move, .parallel = true});
    orr_add_system(world, &(orr_system_desc){"wander", "Destination", wander});
    orr_add_system(world, &(orr_system_desc){"erode", .run = erode, .context = sim, .every = 3});
    orr_set_callbacks(sim, &(orr_callbacks){.on_start = start});
}

static uint64_t play(bool restores) {
    orr_error error;
    orr_sim_desc desc = {&(orr_game){"chase", .declare = declare}, {.seed = 1}};
    orr_sim *sim = orr_create_sim(&desc, &error);
    ORR_ASSERT(sim && orr_start_sim(sim, &error));
    for (int tick = 0; tick < TICKS; tick++) {
        orr_begin_sim_tick(sim);
        orr_finish_sim_tick(sim);
        ORR_ASSERT(orr_game_error_count(sim) == 0);
        if (restores) {
            orr_sim *restored = orr_create_sim(&desc, &error);
            ORR_ASSERT(restored && orr_clone_sim(restored, sim, &error));
            orr_destroy_sim(sim);
            sim = restored;
        }
    }
    uint64_t hash = orr_hash(orr_sim_world(sim));
    orr_destroy_sim(sim);
    return hash;
}

int main(void) {
    uint64_t straight = play(false);
    uint64_t restored = play(true);
    if (straight != PIN || restored != PIN) {
        fprintf(stderr,
                "got %016" PRIx64 ", and %016" PRIx64 " with restores; the pin is %016" PRIx64 "\n",
                straight, restored, PIN);
        return 1;
    }
    return 0;
}
