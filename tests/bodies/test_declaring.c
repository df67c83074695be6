// What orr_define_bodies refuses, and bodies whose numbers cannot be used. The rest of the
// behaviour is tested from Lua, in tests/lua/games/bodies.
#include <orrery/bodies.h>
#include <orrery/rehearsal.h>

#include <criterion/criterion.h>
#include <math.h>

typedef struct {
    double x;
    float y;
} mixed;

// Each test runs in a process of its own.
static const char *mistake = "";
static orr_bodies_desc desc;
static orr_bodies bodies;
static orr_error error;

static bool makes(const char *name) {
    return strcmp(mistake, name) == 0;
}

static void declare(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    const orr_field_desc *xy = ORR_FIELDS({"x", makes("integer") ? "i32" : "f64"}, {"y", "f32"});
    desc = (orr_bodies_desc){.gravity.y = makes("gravity") ? NAN : 0};
    desc.replicate = makes("audience") ? (orr_replicate)9 : ORR_REPLICATE_OWNER;
    desc.position = orr_define(world, &(orr_component_desc){"Position", xy});
    desc.velocity =
        orr_define(world, &(orr_component_desc){makes("same") ? "Position" : "Velocity", xy});
    desc.velocity = makes("none") ? 0 : desc.velocity;
    if (makes("torus")) {
        desc.walls = orr_define_grid(
            sim, &(orr_grid_desc){"Map", 4, 4, .torus = true, ORR_FIELDS({"wall", "bool"})});
    }
    if (makes("taken")) {
        orr_define(world, &(orr_component_desc){"Body"});
    }
    bodies = orr_define_bodies(sim, &desc);
    if (makes("twice")) {
        orr_define_bodies(sim, &desc);
    }
}

static void keep_error(const orr_error *reported, void *context) {
    (void)context;
    error = *reported;
}

static orr_rehearsal *start(void) {
    static const orr_game game = {"bodies", "1", declare};
    return orr_create_rehearsal(&(orr_rehearsal_desc){&game, .on_error = keep_error}, &error);
}

Test(declaring, each_mistake_is_named) {
    const char *cases[][2] = {
        {"integer", "Position is the position of bodies, so it needs fields x and y of f32 or f64"},
        {"gravity", "the gravity of bodies must be"},
        {"same", "must be two components"},
        {"none", "need a component as their velocity"},
        {"torus", "grid Map is a torus"},
        {"audience", "replicate is all, owner or none"},
        {"taken", "Body"},
        {"twice", "declared twice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        mistake = cases[i][0];
        cr_assert_null(start(), "%s", mistake);
        cr_assert(strstr(error.message, cases[i][1]), "%s", error.message);
    }
}

Test(declaring, body_is_sent_to_those_whom_the_game_names) {
    orr_rehearsal *play = start();
    const orr_component_info *info = orr_describe(orr_rehearsal_world(play), bodies.body);
    cr_expect_eq(info->options.replicate, ORR_REPLICATE_OWNER);
    orr_destroy_rehearsal(play);
}

Test(declaring, a_flawed_body_is_reported_and_stops_no_other) {
    orr_rehearsal *play = start();
    orr_world *world = orr_rehearsal_world(play);
    const struct {
        mixed position;
        mixed velocity;
        float radius;
        const char *message;
    } cases[] = {
        {{NAN}, {1}, 1, "its position"},
        {{0}, {1e31}, 1, "its velocity"},
        {{0}, {1}, -1, "its radius"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        orr_body_value body = orr_circle_body(cases[i].radius);
        orr_spawn_with(world,
                       ORR_VALUES({desc.position, &cases[i].position},
                                  {desc.velocity, &cases[i].velocity}, {bodies.body, &body}));
        orr_entity sound = orr_spawn_with(
            world, ORR_VALUES({desc.position}, {desc.velocity, &(mixed){0, 30}}, {bodies.body}));
        orr_rehearse_ticks(play, 1);
        cr_assert(strstr(error.message, cases[i].message), "%s", error.message);
        cr_assert_float_eq(((const mixed *)orr_get(world, sound, desc.position))->y, 1, 1e-6);
        orr_clear(world);
    }
    orr_destroy_rehearsal(play);
}

Test(declaring, too_many_contacts_are_an_error) {
    orr_rehearsal *play = start();
    orr_body_value body = orr_circle_body(1);
    body.sensor = true;
    orr_spawn_many(orr_rehearsal_world(play), 1000,
                   ORR_VALUES({desc.position}, {bodies.body, &body}), NULL);
    orr_rehearse_ticks(play, 1);
    cr_assert(strstr(error.message, "more than 16384 contacts"), "%s", error.message);
    orr_destroy_rehearsal(play);
}
