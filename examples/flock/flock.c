// Boids, as a C module. Each steers by the neighbours that the spatial index finds for it, and all
// flee from hawks, which players fly.
//
//     cmake -S examples/flock -B build/flock -DCMAKE_PREFIX_PATH=$PWD/build
//     cmake --build build/flock
//     build/bin/orrery serve build/flock/flock.so --watch --set boids=5000
//
// Change a weight and build again: the same flock flies on, in its new way.
#include <orrery/module.h>

#include <math.h>

#define SIGHT 25.0F
#define ELBOW_ROOM 8.0F
#define HAWK_SIGHT 80.0F
#define MIN_SPEED 30.0F
#define MAX_SPEED 60.0F
#define HAWK_SPEED 90.0F
#define MARGIN 50.0F

#define COHESION 0.8F
#define ALIGNMENT 2.5F
#define SEPARATION 250.0F
#define FEAR 400.0F
#define HOMING 3.0F

typedef struct {
    float x;
    float y;
} vector, Position, Velocity, Force;

typedef struct {
    uint32_t boid_count;
    float size;
    orr_component position;
    orr_component velocity;
    orr_component force;
    orr_component hawk;
    orr_component avatar; // on a player
} flock;

static vector plus(vector a, vector b, float weight) {
    return (vector){a.x + b.x * weight, a.y + b.y * weight};
}

static vector minus(vector a, vector b) {
    return (vector){a.x - b.x, a.y - b.y};
}

static float length_of(vector a) {
    return sqrtf(a.x * a.x + a.y * a.y);
}

static float clamp(float value, float low, float high) {
    return value < low ? low : value > high ? high : value;
}

static orr_entities around(orr_world *world, Position place, float radius) {
    return orr_near(world, (orr_point){place.x, place.y}, radius);
}

static Force flocking_force(orr_world *world, const flock *game, Position place, Velocity heading) {
    vector offsets = {0};
    vector turns = {0};
    Force force = {0};
    float count = 0;
    orr_entities near = around(world, place, SIGHT);
    for (uint32_t i = 0; i < near.count; i++) {
        const Velocity *other = orr_get(world, near.ids[i], game->velocity);
        vector offset =
            minus(*(const Position *)orr_get(world, near.ids[i], game->position), place);
        float distance = length_of(offset);
        if (!other || distance == 0) {
            continue;
        }
        count++;
        offsets = plus(offsets, offset, 1);
        turns = plus(turns, minus(*other, heading), 1);
        if (distance < ELBOW_ROOM) {
            force = plus(force, offset, -SEPARATION * (1 - distance / ELBOW_ROOM) / distance);
        }
    }
    return count > 0 ? plus(plus(force, offsets, COHESION / count), turns, ALIGNMENT / count)
                     : force;
}

// It writes only Force, so no boid sees what another has decided in the same tick. Nearly all of
// the time goes here, so it is declared parallel.
static void look(orr_chunk *chunk) {
    const flock *game = chunk->context;
    const Position *position = orr_column(chunk, 0);
    const Velocity *velocity = orr_column(chunk, 1);
    Force *force = orr_column(chunk, 2);
    for (uint32_t i = 0; i < chunk->count; i++) {
        vector home = {clamp(position[i].x, MARGIN, game->size - MARGIN),
                       clamp(position[i].y, MARGIN, game->size - MARGIN)};
        force[i] = plus(flocking_force(chunk->world, game, position[i], velocity[i]),
                        minus(home, position[i]), HOMING);
    }
}

static void scare(orr_chunk *chunk) {
    const flock *game = chunk->context;
    const Position *hawk = orr_column(chunk, 0);
    orr_world *world = chunk->world;
    for (uint32_t i = 0; i < chunk->count; i++) {
        orr_entities near = around(world, hawk[i], HAWK_SIGHT);
        for (uint32_t j = 0; j < near.count; j++) {
            vector away =
                minus(*(const Position *)orr_get(world, near.ids[j], game->position), hawk[i]);
            if (orr_has(world, near.ids[j], game->force) && length_of(away) > 0) {
                Force fear = plus((Force){0}, away, FEAR / length_of(away));
                orr_set(world, near.ids[j], game->force, &fear); // added to what is there
            }
        }
    }
}

static void turn(orr_chunk *chunk) {
    Velocity *velocity = orr_column(chunk, 0);
    const Force *force = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        Velocity wanted = plus(velocity[i], force[i], chunk->dt);
        float speed = length_of(wanted);
        if (speed > 0) {
            velocity[i] = plus((Velocity){0}, wanted, clamp(speed, MIN_SPEED, MAX_SPEED) / speed);
        }
    }
}

static void fly(orr_chunk *chunk) {
    const flock *game = chunk->context;
    Position *position = orr_column(chunk, 0);
    const Velocity *velocity = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        Position next = plus(position[i], velocity[i], chunk->dt);
        position[i] = (Position){clamp(next.x, 0, game->size), clamp(next.y, 0, game->size)};
    }
}

static void start(orr_call *call) {
    const flock *game = call->context;
    orr_world *world = call->world;
    for (uint32_t i = 0; i < game->boid_count; i++) {
        Position place;
        place.x = (float)orr_random(world) * game->size;
        place.y = (float)orr_random(world) * game->size;
        float angle = (float)orr_random_between(world, -ORR_PI, ORR_PI);
        Velocity velocity = {orr_cosf(angle) * MAX_SPEED, orr_sinf(angle) * MAX_SPEED};
        orr_spawn_with(world, ORR_VALUES({game->position, &place}, {game->velocity, &velocity},
                                         {game->force}));
    }
}

static void join(orr_call *call) {
    const flock *game = call->context;
    Position middle = {game->size / 2, game->size / 2};
    orr_entity hawk = orr_spawn_with(
        call->world, ORR_VALUES({game->position, &middle}, {game->velocity}, {game->hawk}));
    orr_set(call->world, hawk, ORR_OWNER, &(orr_owner){call->client});
    orr_set(call->world, call->player, game->avatar, &hawk);
}

static orr_entity hawk_of(const orr_call *call) {
    const flock *game = call->context;
    return *(const orr_entity *)orr_get(call->world, call->player, game->avatar);
}

static void leave(orr_call *call) {
    orr_destroy(call->world, hawk_of(call));
}

static void steer(orr_call *call) {
    const flock *game = call->context;
    Velocity velocity = plus((Velocity){0}, *(const vector *)call->args, HAWK_SPEED);
    orr_set(call->world, hawk_of(call), game->velocity, &velocity);
}

static void define_components(orr_world *world, flock *game) {
    const orr_field_desc *xy = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    game->position =
        orr_define(world, &(orr_component_desc){"Position", xy, .step = 0.01, .spatial = true});
    game->velocity =
        orr_define(world, &(orr_component_desc){"Velocity", xy, .replicate = ORR_REPLICATE_NONE});
    game->force = orr_define(
        world, &(orr_component_desc){
                   .name = "Force",
                   .fields = ORR_FIELDS({"x", "f32", ORR_MERGE_SUM}, {"y", "f32", ORR_MERGE_SUM}),
                   .merge_stored = true,
                   .replicate = ORR_REPLICATE_NONE,
               });
    game->hawk = orr_define(world, &(orr_component_desc){"Hawk"});
    game->avatar = orr_define(world, &(orr_component_desc){"Avatar", ORR_FIELDS({"hawk", "entity"}),
                                                           .replicate = ORR_REPLICATE_NONE});
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    flock *game = orr_sim_memory(sim, sizeof *game);
    if (!game) {
        return;
    }
    game->boid_count = (uint32_t)orr_integer_param(sim, "boids", 2000, 0, 1000000);
    game->size = (float)orr_number_param(sim, "size", 2000, 4 * MARGIN, 1e6);
    define_components(world, game);

    orr_add_system(world, &(orr_system_desc){"look", "const Position, const Velocity, Force", look,
                                             game, .parallel = true});
    orr_add_system(world, &(orr_system_desc){"scare", "const Position, Hawk", scare, game});
    orr_add_system(world, &(orr_system_desc){"turn", "Velocity, const Force", turn});
    orr_add_system(world, &(orr_system_desc){"fly", "Position, const Velocity", fly, game});
    orr_add_command(sim, &(orr_command_desc){
                             .name = "steer",
                             .args = ORR_FIELDS({"x", "f32"}, {"y", "f32"}),
                             .limits = ORR_LIMITS({"x", -1, 1}, {"y", -1, 1}),
                             .run = steer,
                             .context = game,
                         });
    orr_set_callbacks(sim, &(orr_callbacks){
                               .on_start = start,
                               .on_join = join,
                               .on_leave = leave,
                               .context = game,
                           });
}

static const orr_game flock_game = {.name = "flock", .declare = declare};

ORR_MODULE(flock_game);
