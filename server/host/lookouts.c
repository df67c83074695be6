#include "lookouts.h"

#include <support/storage.h>

#include <math.h>

static bool add_views(host__lookouts *lookouts, orr_sim *sim, uint32_t client, orr_entities views) {
    const orr_world *world = orr_sim_world(sim);
    bool added = true;
    for (uint32_t i = 0; added && i < views.count; i++) {
        const orr_view_shape *shape = orr_get(world, views.ids[i], orr_sim_view_rules(sim)->shape);
        host__lookout view = {client};
        if (shape && (!shape->around || orr_locate(world, shape->around, view.center))) {
            view.shape = *shape;
            added = ORR_PUSH(NULL, &lookouts->views, view);
        }
    }
    return added;
}

static bool add_player(host__lookouts *lookouts, orr_entity entity, host__onlooker player) {
    uint64_t place = orr_map_get(&lookouts->places, entity);
    if (place) {
        lookouts->players.items[place - 1] = player;
        return true;
    }
    return ORR_PUSH(NULL, &lookouts->players, player) &&
           orr_map_put(NULL, &lookouts->places, entity, lookouts->players.count);
}

static bool survey_player(host__lookouts *lookouts, orr_sim *sim, uint32_t client) {
    orr_world *world = orr_sim_world(sim);
    const orr_view_rules *rules = orr_sim_view_rules(sim);
    orr_entity entity = orr_player_of(sim, client);
    orr_entities views = orr_holders(world, rules->view_of, entity);
    orr_entities groups = orr_targets(world, entity, rules->in_group);
    host__onlooker player = {client, views.count + groups.count > 0,
                             orr_has(world, entity, rules->hides)};
    bool added = add_player(lookouts, entity, player) && add_views(lookouts, sim, client, views);
    for (uint32_t i = 0; added && i < groups.count; i++) {
        added = add_views(lookouts, sim, client, orr_holders(world, rules->view_of, groups.ids[i]));
    }
    return added;
}

bool host__survey(host__lookouts *lookouts, orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    orr_component spatial = orr_spatial_component(world);
    lookouts->has_z = spatial && orr_find_field(orr_describe(world, spatial)->type, "z");
    size_t scratch = orr_scratch_position(world);
    bool surveyed = true;
    for (uint32_t client = 0; surveyed && (client = orr_next_present_client(sim, client)) != 0;) {
        surveyed = survey_player(lookouts, sim, client);
        orr_rewind_scratch(world, scratch);
    }
    return surveyed;
}

const host__onlooker *host__onlooker_of(const host__lookouts *lookouts, orr_entity player) {
    uint64_t place = orr_map_get(&lookouts->places, player);
    return place ? &lookouts->players.items[place - 1] : NULL;
}

static bool touches_box(const orr_view_shape *box, const orr_body *body, int axis_count) {
    bool touches = true;
    for (int axis = 0; axis < axis_count; axis++) {
        touches &= body->center[axis] + body->half[axis] >= box->min[axis] &&
                   body->center[axis] - body->half[axis] <= box->max[axis];
    }
    return touches;
}

host__nearness host__nearness_of(const host__lookouts *lookouts, const host__lookout *view,
                                 const orr_body *body) {
    if (!view->shape.around) {
        return touches_box(&view->shape, body, lookouts->has_z ? 3 : 2) ? IN_VIEW : OUT_OF_VIEW;
    }
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double gap = fabs(body->center[axis] - view->center[axis]) - body->half[axis];
        squared += gap < 0 ? 0 : gap * gap;
    }
    double reach = view->shape.radius + view->shape.margin;
    if (squared <= view->shape.radius * view->shape.radius) {
        return IN_VIEW;
    }
    return squared <= reach * reach ? IN_MARGIN : OUT_OF_VIEW;
}

void host__reach_of(const host__lookout *view, double *least_x, double *most_x) {
    const orr_view_shape *shape = &view->shape;
    double reach = (shape->radius + shape->margin) * (1 + 1e-9); // as a square may round down
    *least_x = shape->around ? view->center[0] - reach : shape->min[0];
    *most_x = shape->around ? view->center[0] + reach : shape->max[0];
}

void host__free_lookouts(host__lookouts *lookouts) {
    ORR_FREE_ARRAY(NULL, &lookouts->players);
    ORR_FREE_ARRAY(NULL, &lookouts->views);
    orr_map_free(NULL, &lookouts->places);
}
