// Prints tests/vectors/slides.json: what the system "bodies" does to a lone body in random scenes.
// It takes the number of scenes, for a longer file.
#include <orrery/bodies.h>
#include <orrery/rehearsal.h>
#include <support/errors.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    WIDTH = 9,
    HEIGHT = 7,
    MOVES = 16,
};

typedef struct {
    uint32_t number;
    double cell;
    bool is_wide;
    orr_point gravity;
    orr_component position;
    orr_component velocity;
    orr_grid *map;
    orr_bodies bodies;
} scene;

typedef union {
    float narrow[2];
    double wide[2];
} vector;

static void declare(orr_sim *sim) {
    scene *own = (scene *)orr_sim_game(sim)->context;
    orr_world *world = orr_sim_world(sim);
    const char *type = own->is_wide ? "f64" : "f32";
    const orr_field_desc *xy = ORR_FIELDS({"x", type}, {"y", type});
    own->position = orr_define(world, &(orr_component_desc){"Position", xy});
    own->velocity = orr_define(world, &(orr_component_desc){"Velocity", xy});
    own->map = orr_define_grid(sim, &(orr_grid_desc){"Map", WIDTH, HEIGHT, own->cell,
                                                     .fields = ORR_FIELDS({"wall", "bool"}),
                                                     .solid = "wall"});
    own->bodies = orr_define_bodies(
        sim, &(orr_bodies_desc){own->position, own->velocity, own->map, own->gravity});
}

static void set_at_random(const scene *own, orr_world *world, orr_entity entity,
                          orr_component component, double low, double high) {
    double x = orr_random_between(world, low, high) * own->cell;
    double y = orr_random_between(world, low, high) * own->cell;
    y = orr_random(world) < 0.2 ? 0 : y;
    vector value = own->is_wide ? (vector){.wide = {x, y}} : (vector){{(float)x, (float)y}};
    orr_set(world, entity, component, &value);
}

static void print_state(const scene *own, const orr_world *world, orr_entity entity) {
    for (int i = 0; i < 4; i++) {
        const void *value = orr_get(world, entity, i < 2 ? own->position : own->velocity);
        printf("%s%.17g", i ? ", " : "[",
               own->is_wide ? ((const double *)value)[i % 2] : ((const float *)value)[i % 2]);
    }
}

static void print_walls(const scene *own, orr_world *world) {
    for (int y = 0; y < HEIGHT; y++) {
        printf("%s\"", y ? ", " : "{\"rows\": [");
        for (int x = 0; x < WIDTH; x++) {
            bool is_wall = orr_random(world) < 0.25;
            orr_set_cell(own->map, x, y, 0, &is_wall);
            putchar(is_wall ? '#' : '.');
        }
        putchar('"');
    }
    printf("],\n \"cell\": %.17g, \"rate\": %g, \"gravity\": {\"x\": %.17g, \"y\": %.17g}, "
           "\"type\": \"%s\",\n",
           own->cell, orr_rate(world), own->gravity.x, own->gravity.y,
           own->is_wide ? "f64" : "f32");
}

static orr_entity spawn_body(const scene *own, orr_world *world) {
    orr_body_value body = orr_circle_body(0);
    double size = own->cell * (own->number % 7 == 6 ? 3 : 1);
    body.radius = own->number & 1 ? (float)(orr_random_between(world, 0, 0.5) * size) : 0;
    body.width = own->number & 2 ? (float)(orr_random(world) * size) : 0;
    body.height = own->number & 2 ? (float)(orr_random(world) * size) : 0;
    body.gravity = (float)orr_random_between(world, 0.5, 2);
    body.ghost = own->number % 13 == 12;
    printf(
        " \"body\": {\"radius\": %.17g, \"width\": %.17g, \"height\": %.17g, \"gravity\": %.17g, "
        "\"ghost\": %s},\n",
        body.radius, body.width, body.height, body.gravity, body.ghost ? "true" : "false");
    return orr_spawn_with(world, ORR_VALUES({own->bodies.body, &body}));
}

static void print_scene(uint32_t number) {
    scene own = {number, (const double[]){1, 16, 0.3}[number % 3], number % 5 >= 3};
    own.gravity.x = number % 8 == 7 ? -7 * own.cell : 0;
    own.gravity.y = number % 8 >= 4 ? 40 * own.cell : 0;
    orr_game game = {"slides", "1", declare, &own};
    orr_error error;
    orr_rehearsal *play = orr_create_rehearsal(&(orr_rehearsal_desc){&game, number + 1}, &error);
    ORR_ASSERT(play);
    orr_world *world = orr_rehearsal_world(play);
    print_walls(&own, world);
    orr_entity entity = spawn_body(&own, world);
    for (int move = 0; move < MOVES; move++) {
        if (move % 8 == 0) {
            set_at_random(&own, world, entity, own.position, -1, WIDTH);
        }
        if (move % 2 == 0) {
            // A circle also makes moves that are shorter than its radius.
            double usual = number % 4 == 1 ? 6 : 25;
            double speed = move % 6 == 4 ? 500 : usual;
            set_at_random(&own, world, entity, own.velocity, -speed, speed);
        }
        orr_sync(world);
        printf(move ? ",\n  [" : " \"moves\": [\n  [");
        print_state(&own, world, entity);
        printf("], ");
        orr_rehearse_ticks(play, 1);
        print_state(&own, world, entity);
        const orr_body_value *body = orr_get(world, entity, own.bodies.body);
        printf(", %s, %s]]", body->blocked ? "true" : "false", body->grounded ? "true" : "false");
    }
    printf("]}");
    ORR_ASSERT(orr_rehearsal_error_count(play) == 0);
    orr_destroy_rehearsal(play);
}

int main(int argc, char **argv) {
    uint32_t count = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 28;
    for (uint32_t number = 0; number < count; number++) {
        printf(number ? ",\n" : "[\n");
        print_scene(number);
    }
    printf("\n]\n");
    return 0;
}
