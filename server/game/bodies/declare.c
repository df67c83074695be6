#include "system.h"

#include <support/engine.h>

#include <stdio.h>

#define CONTACTS "orrery.Contacts"

static bool is_float(const orr_field *field) {
    return field && field->shape == ORR_SINGLE &&
           (field->scalar == ORR_F32 || field->scalar == ORR_F64);
}

static bool find_axes(orr_sim *sim, orr_component component, const char *role, bodies__axes *axes) {
    const orr_component_info *info = orr_describe(orr_sim_world(sim), component);
    if (!info || info->signal || info->options.relation) {
        orr_fail(sim, "bodies need a component as their %s", role);
        return false;
    }
    const orr_type *type = info->type;
    *axes = (bodies__axes){type->size, orr_find_field(type, "x"), orr_find_field(type, "y")};
    if (!is_float(axes->x) || !is_float(axes->y)) {
        orr_fail(sim, "%s is the %s of bodies, so it needs fields x and y of f32 or f64",
                 type->name, role);
        return false;
    }
    return true;
}

static bool check_desc(orr_sim *sim, const orr_bodies_desc *desc) {
    const orr_world *world = orr_sim_world(sim);
    const orr_grid_info *grid = desc->walls ? orr_describe_grid(desc->walls) : NULL;
    if (orr_find_component(world, CONTACTS)) {
        orr_fail(sim, "bodies are declared twice");
    } else if (desc->position == desc->velocity) {
        orr_fail(sim, "the position and the velocity of bodies must be two components");
    } else if (!(fabs(desc->gravity.x) <= ORR_MAX_BODY_NUMBER &&
                 fabs(desc->gravity.y) <= ORR_MAX_BODY_NUMBER)) {
        orr_fail(sim, "the gravity of bodies must be from -1e30 to 1e30");
    } else if (grid && grid->torus) {
        orr_fail(sim, "grid %s is a torus, and the walls of bodies must be bounded", grid->name);
    } else {
        return true;
    }
    return false;
}

static bool define_components(bodies__system *system, orr_world *world, orr_replicate replicate) {
#define FIELD(name, type)                                                                          \
    { ORR_FIELD_OF(orr_body_value, name, type) }
    const orr_field_desc *fields =
        ORR_FIELDS(FIELD(radius, "f32"), FIELD(width, "f32"), FIELD(height, "f32"),
                   FIELD(mass, "f32"), FIELD(gravity, "f32"), FIELD(layer, "u32"),
                   FIELD(mask, "u32"), FIELD(sensor, "bool"), FIELD(contacts, "bool"),
                   FIELD(ghost, "bool"), FIELD(blocked, "bool"), FIELD(grounded, "bool"));
#undef FIELD
    orr_body_value defaults = orr_circle_body(0);
    orr_signal_desc began = {"ContactBegan", ORR_FIELDS({"entity", "entity"}, {"other", "entity"}),
                             sizeof(orr_contact), .local = true};
    orr_signal_desc ended = began;
    ended.name = "ContactEnded";
    orr_bodies *ids = &system->ids;
    ids->body = orr_define(world, &(orr_component_desc){"Body", fields, sizeof defaults, &defaults,
                                                        .replicate = replicate});
    ids->contact_began = ids->body ? orr_define_signal(world, &began) : 0;
    ids->contact_ended = ids->contact_began ? orr_define_signal(world, &ended) : 0;
    orr_component_desc contacts = {CONTACTS, ORR_FIELDS({"pairs", "entity[]"}),
                                   .replicate = ORR_REPLICATE_NONE};
    system->contacts = ids->contact_ended ? orr_define_internal(world, &contacts) : 0;
    return system->contacts != 0;
}

// The two prefixes go before the position and the velocity. The world frees the query.
static orr_query *make_query(orr_world *world, const orr_bodies_desc *desc, const char *position,
                             const char *velocity) {
    char text[2 * ORR_MAX_NAME_BYTES + 32];
    snprintf(text, sizeof text, "const Body, %s%s, %s%s", position,
             orr_describe(world, desc->position)->type->name, velocity,
             orr_describe(world, desc->velocity)->type->name);
    return orr_create_query(world, text);
}

static void set_scene(bodies__scene *scene, const orr_bodies_desc *desc) {
    if (desc->walls) {
        const orr_grid_info *grid = orr_describe_grid(desc->walls);
        scene->walls =
            (bodies__walls){grid->solid, (int32_t)grid->width, (int32_t)grid->height, grid->cell};
    }
    scene->gravity = (bodies__vector){desc->gravity.x, desc->gravity.y};
    double strength = sqrt(bodies__dot(scene->gravity, scene->gravity));
    if (strength > 0) {
        scene->walls.up =
            (bodies__vector){-desc->gravity.x / strength, -desc->gravity.y / strength};
    }
}

static void free_scene(void *scene) {
    bodies__free_scene(scene);
}

orr_bodies orr_define_bodies(orr_sim *sim, const orr_bodies_desc *desc) {
    orr_world *world = orr_sim_world(sim);
    bodies__system *system = orr_sim_memory(sim, sizeof *system);
    if (!system || !find_axes(sim, desc->position, "position", &system->position) ||
        !find_axes(sim, desc->velocity, "velocity", &system->velocity) || !check_desc(sim, desc) ||
        !define_components(system, world, desc->replicate) ||
        orr_on_sim_end(sim, free_scene, &system->scene) != ORR_OK) {
        return (orr_bodies){0};
    }
    system->sim = sim;
    set_scene(&system->scene, desc);
    system->moving = make_query(world, desc, "const ", "const ");
    system->still = make_query(world, desc, "const ", "!");
    system->moved = make_query(world, desc, "", "");
    orr_system_desc added = {
        .name = "bodies",
        .run = bodies__run,
        .context = system,
        .priority = desc->priority ? desc->priority : ORR_BODIES_PRIORITY,
        .group = desc->group,
        .phase = desc->phase,
    };
    bool has_queries = system->moving && system->still && system->moved;
    return has_queries && orr_add_system(world, &added) == ORR_OK ? system->ids : (orr_bodies){0};
}
