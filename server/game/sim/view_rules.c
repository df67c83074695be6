// The view rules are kept in the world, as internal relations. This file changes and applies them.
#include "state.h"

#include <sim/grids.h>
#include <support/preview.h>
#include <support/storage.h>
#include <support/text.h>

#include <math.h>

// On a view: the name of the grid that limits it. It is defined on first use, so it is in no image
// or hash of a world that has no such view. A load may define it too, so it is found by name.
#define WALLS_COMPONENT "orrery.ViewWalls"

static orr_component define_relation(orr_world *world, const char *name) {
    return orr_define_internal(world, &(orr_component_desc){.name = name, .relation = true});
}

void sim__define_view_rules(orr_sim *sim) {
    orr_world *world = sim->world;
    orr_view_rules *rules = &sim->view_rules;
    // `around` is a field and no relation: if the view died with it, its player would see
    // everything.
    rules->shape = sim__define(sim, "orrery.View",
                               ORR_FIELDS({"around", "entity"}, {"radius", "f64"},
                                          {"margin", "f64"}, {"min", "f64[3]"}, {"max", "f64[3]"}),
                               sizeof(orr_view_shape));
    rules->view_of = orr_define_internal(
        world, &(orr_component_desc){
                   .name = "orrery.ViewOf", .relation = true, .exclusive = true, .cascade = true});
    rules->in_group = define_relation(world, "orrery.InGroup");
    rules->shows = define_relation(world, "orrery.Shows");
    rules->hides = define_relation(world, "orrery.Hides");
    rules->always_visible = sim__define(sim, "orrery.AlwaysVisible", NULL, 0);
}

const orr_view_rules *orr_sim_view_rules(const orr_sim *sim) {
    return &sim->view_rules;
}

void orr_watch_view_pairs(orr_sim *sim, orr_view_pair_fn watch, void *context) {
    sim->view_rules.watch_pairs = watch;
    sim->view_rules.watch_context = context;
}

static bool is_valid(const orr_view_desc *desc) {
    bool valid = desc->radius >= 0 && desc->margin >= 0 && isfinite(desc->radius + desc->margin) &&
                 desc->min.x <= desc->max.x && desc->min.y <= desc->max.y &&
                 desc->min.z <= desc->max.z;
    return valid && (desc->around || desc->radius == 0);
}

static bool check_walls(orr_sim *sim, const orr_view_desc *desc) {
    const char *fault = NULL;
    if (desc->walls->sim != sim) {
        fault = "it belongs to another world";
    } else if (desc->walls->info.solid_field == ORR_NO_GRID_FIELD) {
        fault = "it has no `solid` field";
    } else if (!desc->around) {
        fault = "a box has no point to look from, so the view needs `around`";
    }
    if (fault) {
        sim__fail(sim, ORR_BAD_ARGS, "grid \"%s\" cannot be a view's walls: %s",
                  desc->walls->info.name, fault);
    }
    return !fault;
}

static bool set_walls(orr_sim *sim, orr_entity view, const orr_grid *walls) {
    orr_string name = orr_text(walls->info.name);
    orr_component component =
        sim__define(sim, WALLS_COMPONENT, ORR_FIELDS({"grid", "string"}), sizeof name);
    return component && orr_set(sim->world, view, component, &name) == ORR_OK;
}

orr_entity orr_add_view(orr_sim *sim, const orr_view_desc *desc) {
    if (!is_valid(desc)) {
        sim__fail(sim, ORR_BAD_ARGS,
                  "a view needs `around` with a finite radius and margin of 0 or more, or a "
                  "box whose `min` is at most its `max`");
        return 0;
    }
    if (desc->walls && !check_walls(sim, desc)) {
        return 0;
    }
    orr_view_shape shape = {desc->around,
                            desc->radius,
                            desc->margin,
                            {desc->min.x, desc->min.y, desc->min.z},
                            {desc->max.x, desc->max.y, desc->max.z}};
    orr_entity view = orr_spawn_internal(sim->world);
    if (view && (orr_set(sim->world, view, sim->view_rules.shape, &shape) ||
                 orr_relate(sim->world, view, sim->view_rules.view_of, desc->viewer, NULL) ||
                 (desc->walls && !set_walls(sim, view, desc->walls)))) {
        orr_destroy(sim->world, view);
        return 0;
    }
    return view;
}

orr_status orr_remove_view(orr_sim *sim, orr_entity view) {
    return orr_destroy(sim->world, view);
}

static orr_status set_pair(orr_sim *sim, orr_entity holder, orr_component relation,
                           orr_entity target, bool related) {
    return related ? orr_relate(sim->world, holder, relation, target, NULL)
                   : orr_unrelate(sim->world, holder, relation, target);
}

static orr_status set_watched_pair(orr_sim *sim, orr_entity viewer, orr_component relation,
                                   orr_entity entity, bool related) {
    const orr_view_rules *rules = &sim->view_rules;
    orr_status status = set_pair(sim, viewer, relation, entity, related);
    if (status == ORR_OK && related && rules->watch_pairs && orr_can_preview(sim->world)) {
        rules->watch_pairs(viewer, entity, rules->watch_context);
    }
    return status;
}

orr_status orr_set_in_group(orr_sim *sim, orr_entity player, orr_entity group, bool member) {
    return set_pair(sim, player, sim->view_rules.in_group, group, member);
}

orr_status orr_set_shown(orr_sim *sim, orr_entity viewer, orr_entity entity, bool shown) {
    return set_watched_pair(sim, viewer, sim->view_rules.shows, entity, shown);
}

orr_status orr_set_hidden(orr_sim *sim, orr_entity player, orr_entity entity, bool hidden) {
    return set_watched_pair(sim, player, sim->view_rules.hides, entity, hidden);
}

orr_status orr_set_always_visible(orr_sim *sim, orr_entity entity, bool visible) {
    return visible ? orr_set(sim->world, entity, sim->view_rules.always_visible, NULL)
                   : orr_remove(sim->world, entity, sim->view_rules.always_visible);
}

void sim__drop_view_rules(orr_sim *sim, orr_entity player) {
    const orr_view_rules *rules = &sim->view_rules;
    orr_entities views = orr_holders(sim->world, rules->view_of, player);
    for (uint32_t i = 0; i < views.count; i++) {
        orr_destroy(sim->world, views.ids[i]);
    }
    orr_remove(sim->world, player, rules->in_group);
    orr_remove(sim->world, player, rules->shows);
    orr_remove(sim->world, player, rules->hides);
}

bool orr_is_narrowed(const orr_sim *sim, orr_entity player) {
    return orr_has(sim->world, player, sim->view_rules.in_group) ||
           orr_next_holder(sim->world, sim->view_rules.view_of, player, &(uint64_t){0});
}

orr_player_rules orr_rules_of_player(const orr_sim *sim, uint32_t client) {
    orr_entity player = orr_is_present(sim, client) ? orr_player_of(sim, client) : 0;
    return (orr_player_rules){client, player, orr_is_narrowed(sim, player),
                              orr_has(sim->world, player, sim->view_rules.hides)};
}

// After the player, the cursor is that of its groups, plus 1.
orr_entity orr_next_viewer(const orr_sim *sim, orr_entity player, uint64_t *cursor) {
    orr_entity viewer = player;
    if (*cursor > 0) {
        --*cursor;
        viewer = orr_next_target(sim->world, player, sim->view_rules.in_group, cursor);
    }
    ++*cursor;
    return viewer;
}

// A grid's former name counts only if no grid has that name now.
static const orr_grid *find_grid(const orr_sim *sim, orr_string name) {
    const orr_grid *renamed = NULL;
    for (uint32_t i = 0; i < sim->grids.count; i++) {
        const orr_grid *grid = sim->grids.all[i];
        if (orr_string_is(name, grid->info.name)) {
            return grid;
        }
        const char *was = orr_describe(sim->world, grid->component)->options.was;
        if (was && was[0] && orr_string_is(name, was)) {
            renamed = grid;
        }
    }
    return renamed;
}

// False if the game no longer declares the view's grid. Such a view is empty, and so leaks nothing.
static bool find_walls(const orr_sim *sim, orr_entity view, const orr_grid **walls) {
    orr_component component = orr_find_component(sim->world, WALLS_COMPONENT);
    const void *value = component ? orr_get(sim->world, view, component) : NULL;
    if (!value) {
        return true;
    }
    // An image may have defined the component, with any fields.
    const orr_type *type = orr_describe(sim->world, component)->type;
    bool is_name = type->field_count == 1 && type->fields[0].form->kind == ORR_KIND_STRING;
    *walls = is_name ? find_grid(sim, *(const orr_string *)value) : NULL;
    return *walls != NULL;
}

bool orr_locate_view(const orr_sim *sim, orr_entity view, orr_view_area *area) {
    const orr_view_shape *shape = orr_get(sim->world, view, sim->view_rules.shape);
    area->has_margin = false;
    area->walls = NULL;
    if (shape && !shape->around) {
        bool possible = orr_make_box(sim->world, shape->min, shape->max, &area->inner);
        area->outer = area->inner;
        return possible;
    }
    double center[3];
    if (!shape || !orr_locate(sim->world, shape->around, center) ||
        !find_walls(sim, view, &area->walls)) {
        return false;
    }
    area->has_margin = shape->margin > 0;
    double reach = shape->radius + (area->has_margin ? shape->margin : 0);
    return orr_make_ball(sim->world, center, shape->radius, &area->inner) &&
           orr_make_ball(sim->world, center, reach, &area->outer);
}

bool orr_is_entity_in_sight(const orr_sim *sim, const orr_view_area *area, orr_entity entity) {
    double position[3];
    return !area->walls || !orr_locate(sim->world, entity, position) ||
           orr_is_in_sight(area, position);
}

static bool is_in_view_of(const orr_sim *sim, orr_entity viewer, const orr_body *body) {
    ORR_EACH_RELATED(view, orr_next_holder, sim->world, sim->view_rules.view_of, viewer) {
        orr_view_area area;
        if (orr_locate_view(sim, view, &area) &&
            orr_touches(&area.inner, body->center, body->half) &&
            orr_is_entity_in_sight(sim, &area, body->entity)) {
            return true;
        }
    }
    return false;
}

// `body` is NULL if the entity has no position.
static bool is_granted(const orr_sim *sim, orr_entity player, orr_entity entity,
                       const orr_body *body) {
    ORR_EACH_RELATED(viewer, orr_next_viewer, sim, player) {
        if (orr_has_pair(sim->world, viewer, sim->view_rules.shows, entity) ||
            (body && is_in_view_of(sim, viewer, body))) {
            return true;
        }
    }
    const orr_owner *owner = orr_get(sim->world, entity, ORR_OWNER);
    return owner && owner->client == sim__present_client(sim, player);
}

static bool is_sent(const orr_world *world, orr_entity entity) {
    return orr_enabled(world, entity) && !orr_is_internal(world, entity);
}

static orr_view_facts find_facts(const orr_sim *sim, orr_entity player, orr_entity entity) {
    orr_world *world = sim->world;
    orr_entities ancestors = orr_ancestors(world, entity, ORR_CHILD_OF);
    orr_view_facts facts = {0};
    for (uint32_t i = 0; is_sent(world, entity); i++) {
        orr_body body;
        bool placed = orr_find_body(world, entity, &body) || orr_find_part_body(sim, entity, &body);
        orr_exposure exposure =
            orr_exposure_of(placed, orr_has(world, entity, ORR_CHILD_OF),
                            orr_has(world, entity, sim->view_rules.always_visible));
        facts.everywhere |= exposure.everywhere;
        facts.granted |= is_granted(sim, player, entity, placed ? &body : NULL);
        facts.hidden |= orr_has_pair(world, player, sim->view_rules.hides, entity);
        entity = exposure.follows_parent && i < ancestors.count ? ancestors.ids[i] : 0;
    }
    return facts;
}

bool orr_sees(orr_sim *sim, orr_entity player, orr_entity entity) {
    if (orr_refuse_if_lent(sim->world) || !sim__present_client(sim, player) ||
        !is_sent(sim->world, entity)) {
        return false;
    }
    size_t scratch = orr_scratch_position(sim->world);
    orr_view_facts facts = find_facts(sim, player, entity);
    orr_rewind_scratch(sim->world, scratch);
    return orr_is_seen(orr_is_narrowed(sim, player), facts);
}
