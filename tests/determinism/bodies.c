// A yard of bodies that come and go among walls that change. Its hashes are pinned, and must be the
// same on several threads, and when the world is saved and loaded into a new sim before every tick.
#include <orrery/bodies.h>
#include <orrery/sight.h>
#include <orrery/threads.h>
#include <sim/sim.h>
#include <support/errors.h>

#include <inttypes.h>
#include <stdio.h>

#define PIN 0x97f61d03627c2463U

enum {
    SIDE = 40,
    TICKS = 90,
    FIRST_BODIES = 300,
};

typedef struct {
    float x;
    float y;
} vector;

typedef struct {
    orr_component position;
    orr_component velocity;
    orr_component touched; // a running hash of the signals about the entity
    orr_grid *map;
    orr_bodies bodies;
} yard;

static vector random_vector(orr_world *world, double low, double high) {
    float x = (float)orr_random_between(world, low, high);
    return (vector){x, (float)orr_random_between(world, low, high)};
}

static void spawn_body(const yard *own, orr_world *world) {
    vector size = random_vector(world, 0, 1);
    vector at = random_vector(world, 0, SIDE);
    int64_t kind = orr_random_int(world, 0, 19);
    orr_body_value body = kind % 3 ? orr_circle_body(size.x / 2) : orr_box_body(size.x, size.y);
    body.mass = (float)orr_random_int(world, 0, 9);
    body.gravity = (float)(kind % 2);
    body.mask = kind == 1 ? 1 : 3;
    body.layer = kind < 5 ? 2 : 1;
    body.sensor = kind == 5;
    body.radius += body.sensor ? 2.0F : 0;
    body.ghost = body.sensor;
    body.contacts = kind > 12;
    orr_entity entity =
        orr_spawn_with(world, ORR_VALUES({own->position, &at}, {own->bodies.body, &body}));
    if (kind != 7) {
        orr_set(world, entity, own->velocity, NULL);
    }
}

static void start(orr_call *call) {
    const yard *own = call->context;
    for (int i = 0; i < SIDE * SIDE; i++) {
        orr_set_cell(own->map, i % SIDE, i / SIDE, 0, &(bool){orr_random(call->world) < 0.2});
    }
    for (int i = 0; i < FIRST_BODIES; i++) {
        spawn_body(own, call->world);
    }
}

// A body that sees the middle of the yard heads for it.
static void stir(orr_chunk *chunk) {
    const yard *own = chunk->context;
    orr_world *world = chunk->world;
    const vector *at = orr_column(chunk, 0);
    vector *velocity = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        double roll = orr_random(world);
        if (roll < 0.005) {
            orr_destroy(world, chunk->entities[i]);
            spawn_body(own, world);
            orr_set_cell(own->map, (int32_t)orr_random_int(world, 0, SIDE - 1), SIDE / 3, 0,
                         &(bool){true});
        } else if (roll < 0.1) {
            velocity[i] =
                roll < 0.02 ? random_vector(world, -900, 900) : random_vector(world, -9, 9);
        } else if (orr_line_of_sight(own->map, (orr_point){at[i].x, at[i].y},
                                     (orr_point){20, 20})) {
            velocity[i] = (vector){20 - at[i].x, 20 - at[i].y};
        }
    }
}

// A body that does not see the middle slows down. Threads read the walls that `stir` just changed.
static void brake(orr_chunk *chunk) {
    const yard *own = chunk->context;
    const vector *at = orr_column(chunk, 0);
    vector *velocity = orr_column(chunk, 1);
    for (uint32_t i = 0; i < chunk->count; i++) {
        if (!orr_line_of_sight(own->map, (orr_point){at[i].x, at[i].y}, (orr_point){20, 20})) {
            velocity[i].x *= 0.875F;
        }
    }
}

static bool note_contact(orr_world *world, const orr_event *event, void *context) {
    const yard *own = context;
    const orr_contact *contact = event->args;
    if (orr_alive(world, contact->entity)) {
        const uint32_t *old = orr_get(world, contact->entity, own->touched);
        uint32_t hash = orr_draw_bits(old ? *old : 0, contact->other,
                                      event->signal == own->bodies.contact_began);
        orr_set(world, contact->entity, own->touched, &hash);
    }
    return true;
}

static void declare(orr_sim *sim) {
    yard *own = orr_sim_memory(sim, sizeof *own);
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *xy = ORR_FIELDS({"x", "f32"}, {"y", "f32"});
    own->position = orr_define(world, &(orr_component_desc){"Position", xy, .spatial = true});
    own->velocity = orr_define(world, &(orr_component_desc){"Velocity", xy});
    own->touched = orr_define(
        world, &(orr_component_desc){"Touched", ORR_FIELDS({"hash", "u32", ORR_MERGE_MAX})});
    own->map = orr_define_grid(sim, &(orr_grid_desc){"Map", SIDE, SIDE,
                                                     .fields = ORR_FIELDS({"wall", "bool"}),
                                                     .solid = "wall"});
    own->bodies =
        orr_define_bodies(sim, &(orr_bodies_desc){own->position, own->velocity, own->map, {0, 9}});
    orr_add_system(world, &(orr_system_desc){"stir", "const Position, Velocity", stir, own});
    orr_add_system(world, &(orr_system_desc){"brake", "const Position, Velocity", brake, own,
                                             .parallel = true});
    orr_add_receiver(world, own->bodies.contact_began, note_contact, own);
    orr_add_receiver(world, own->bodies.contact_ended, note_contact, own);
    orr_set_callbacks(sim, &(orr_callbacks){start, .context = own});
}

// Returns a hash of every tick's hash.
static uint64_t play(bool reloads, orr_executor executor) {
    static const orr_game game = {"yard", "1", declare};
    const orr_sim_desc desc = {&game, {.seed = 1, .executor = executor}};
    orr_error error;
    orr_sim *sim = orr_create_sim(&desc, &error);
    ORR_ASSERT(sim && orr_start_sim(sim, &error));
    uint64_t trail = 0;
    for (int tick = 0; tick < TICKS; tick++) {
        if (reloads) {
            orr_sim *copy = orr_create_sim(&desc, &error);
            ORR_ASSERT(copy && orr_clone_sim(copy, sim, &error));
            orr_destroy_sim(sim);
            sim = copy;
        }
        orr_begin_sim_tick(sim);
        orr_finish_sim_tick(sim);
        ORR_ASSERT(orr_game_error_count(sim) == 0);
        trail = trail * 0x100000001b3U + orr_hash(orr_sim_world(sim));
    }
    ORR_ASSERT(orr_select(orr_sim_world(sim), "Touched").count > FIRST_BODIES / 10);
    orr_destroy_sim(sim);
    return trail;
}

int main(void) {
    orr_threads *threads = orr_create_threads(4, &(orr_error){0});
    ORR_ASSERT(threads);
    uint64_t straight = play(false, (orr_executor){0});
    uint64_t reloaded = play(true, (orr_executor){0});
    uint64_t threaded = play(false, orr_threads_executor(threads));
    orr_destroy_threads(threads);
    if (straight != PIN || reloaded != PIN || threaded != PIN) {
        fprintf(stderr,
                "got %" PRIx64 ", %" PRIx64 " with loads and %" PRIx64
                " on threads; the pin is %" PRIx64 "\n",
                straight, reloaded, threaded, (uint64_t)PIN);
        return 1;
    }
    return 0;
}
