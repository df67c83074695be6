// Flow fields. One is a function of the grid and its goals, so it is never saved: its search is
// repaired or started again when either has changed, and spreads only as far as the cells that are
// asked about.
#include "finder.h"
#include "repair.h"
#include "steering.h"

#include <orrery/game.h>
#include <support/engine.h>
#include <support/storage.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint32_t cell;
    orr_entity entity;
    paths__point at;
} goal;

typedef ORR_ARRAY_OF(goal) goal_list;

struct orr_flow {
    orr_sim *sim;
    orr_component component;
    paths__terrain *terrain;
    double max_cost;
    paths__steerer steerer;

    orr_query *goal_query;  // or NULL
    goal_list goals;        // the entities that match it, by cell and then by id
    goal_list former_goals; // to compare them with
    uint64_t sync_stamp;    // of when they were listed

    uint32_t goal_field; // or ORR_NO_GRID_FIELD
    uint64_t field_version;

    paths__cells goal_cells; // those where the field is not 0, and then those of the entities
    size_t marked_count;     // of the first kind
    bool has_new_goals;      // that the search does not know of

    paths__search search;
    uint64_t terrain_revision; // that the search is for; 0 if it must start again
};

static int compare_goals(const void *a, const void *b) {
    const goal *first = a;
    const goal *second = b;
    if (first->cell != second->cell) {
        return first->cell < second->cell ? -1 : 1;
    }
    return (first->entity > second->entity) - (first->entity < second->entity);
}

static bool have_same_cells(const goal_list *a, const goal_list *b) {
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++) {
        same = a->items[i].cell == b->items[i].cell;
    }
    return same;
}

static bool list_entities(orr_flow *flow) {
    orr_world *world = orr_sim_world(flow->sim);
    if (!flow->goal_query || flow->sync_stamp == orr_sync_stamp(world)) {
        return true;
    }
    orr_entities matches = orr_matches(flow->goal_query);
    goal_list *goals = &flow->former_goals;
    if (!ORR_RESERVE(NULL, goals, (size_t)matches.count + 1)) {
        return false;
    }
    goals->count = 0;
    const paths__vector *position = &flow->steerer.position;
    for (uint32_t i = 0; i < matches.count; i++) {
        const void *value = orr_get(world, matches.ids[i], position->component);
        if (value) {
            paths__point at = paths__load_vector(position, value);
            uint32_t cell = paths__cell_under(flow->terrain->info, at.x, at.y);
            goals->items[goals->count++] = (goal){cell, matches.ids[i], at};
        }
    }
    qsort(goals->items, goals->count, sizeof *goals->items, compare_goals);
    flow->has_new_goals |= !have_same_cells(goals, &flow->goals);
    goal_list listed = *goals;
    flow->former_goals = flow->goals;
    flow->goals = listed;
    flow->sync_stamp = orr_sync_stamp(world);
    return true;
}

static bool list_marked_cells(orr_flow *flow) {
    const paths__terrain *terrain = flow->terrain;
    if (flow->goal_field == ORR_NO_GRID_FIELD ||
        flow->field_version == orr_grid_version(terrain->grid, flow->goal_field)) {
        return true;
    }
    const orr_grid_field *field = &terrain->info->fields[flow->goal_field];
    flow->has_new_goals = true;
    flow->goal_cells.count = 0;
    for (uint32_t cell = 0; cell < terrain->cell_count; cell++) {
        const char *value = (const char *)field->values + (size_t)cell * field->size;
        if (orr_load_number(field->form, value) != 0 && !ORR_PUSH(NULL, &flow->goal_cells, cell)) {
            return false;
        }
    }
    flow->marked_count = flow->goal_cells.count;
    flow->field_version = orr_grid_version(terrain->grid, flow->goal_field);
    return true;
}

static bool restart(orr_flow *flow) {
    if (!paths__start_search(&flow->search, flow->terrain, flow->max_cost)) {
        return false;
    }
    for (size_t i = 0; i < flow->goal_cells.count; i++) {
        paths__add_goal(&flow->search, flow->goal_cells.items[i]);
    }
    flow->terrain_revision = flow->terrain->revision;
    return true;
}

static bool update_search(orr_flow *flow) {
    bool has_same_terrain = flow->terrain_revision == flow->terrain->revision;
    if (has_same_terrain && !flow->has_new_goals) {
        return true;
    }
    paths__cells *cells = &flow->goal_cells;
    if (!ORR_RESERVE(NULL, cells, flow->marked_count + flow->goals.count)) {
        return false;
    }
    cells->count = flow->marked_count;
    for (size_t i = 0; i < flow->goals.count; i++) {
        cells->items[cells->count++] = flow->goals.items[i].cell;
    }
    flow->has_new_goals = false;
    return (has_same_terrain && paths__repair(&flow->search, cells)) || restart(flow);
}

static bool update(void *context) {
    orr_flow *flow = context;
    paths__update_terrain(flow->terrain);
    bool ready = list_entities(flow) && list_marked_cells(flow) && update_search(flow);
    return paths__check_memory(flow->sim, ready);
}

// The flow must be up to date.
static inline bool reaches(orr_flow *flow, uint32_t cell) {
    if (cell == PATHS__NO_CELL) {
        return false;
    }
    if (paths__is_settled(&flow->search, cell) ||
        (paths__is_open(flow->terrain, cell) && paths__settle(&flow->search, cell))) {
        return true;
    }
    if (flow->search.out_of_memory && flow->terrain_revision != 0) {
        flow->terrain_revision = 0;
        paths__check_memory(flow->sim, false);
    }
    return false;
}

bool orr_read_flow(orr_flow *flow, orr_cell_xy cell, orr_flow_move *move) {
    uint32_t number = paths__cell_number(flow->terrain->info, cell.x, cell.y);
    if (orr_refuse_if_lent(orr_sim_world(flow->sim)) || !update(flow) || !reaches(flow, number)) {
        return false;
    }
    int direction = paths__downhill(&flow->search, number);
    *move = (orr_flow_move){.cost = paths__cost_from(&flow->search, number)};
    if (direction >= 0) {
        move->dx = paths__dx[direction];
        move->dy = paths__dy[direction];
    }
    return true;
}

// Where the entity with the lowest id in a goal's cell is, or else the middle of the cell.
static paths__point point_in_goal(const orr_flow *flow, uint32_t cell) {
    const goal *goals = flow->goals.items;
    size_t low = 0;
    for (size_t high = flow->goals.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (goals[middle].cell < cell) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool has_entity = low < flow->goals.count && goals[low].cell == cell;
    return has_entity ? goals[low].at : paths__cell_center(flow->terrain->info, cell);
}

static paths__point steer(void *context, orr_entity entity, void *value, paths__point at,
                          double dt) {
    (void)entity;
    orr_flow *flow = context;
    const orr_flow_follower *follower = value;
    const orr_grid_info *info = flow->terrain->info;
    uint32_t cell = paths__cell_under(info, at.x, at.y);
    if (!reaches(flow, cell)) {
        return (paths__point){0};
    }
    int direction = paths__downhill(&flow->search, cell);
    paths__point target =
        direction < 0 ? point_in_goal(flow, cell)
                      : paths__cell_center(info, paths__neighbor(flow->terrain, cell, direction));
    return paths__head_along(paths__offset(info, at, target), follower->speed, dt);
}

static void free_flow(void *context) {
    orr_flow *flow = context;
    ORR_FREE_ARRAY(NULL, &flow->goals);
    ORR_FREE_ARRAY(NULL, &flow->former_goals);
    ORR_FREE_ARRAY(NULL, &flow->goal_cells);
    paths__free_search(&flow->search);
}

static bool define_goals(orr_flow *flow, const orr_flow_desc *desc, const char *owner) {
    orr_sim *sim = flow->sim;
    if (!desc->goals && !desc->goal_field) {
        orr_fail(sim, "%s needs goals, which are a query, or a goal_field", owner);
        return false;
    }
    if (desc->goal_field) {
        flow->goal_field = paths__require_field(sim, desc->rules.grid, desc->goal_field, owner);
        if (flow->goal_field == ORR_NO_GRID_FIELD) {
            return false;
        }
    }
    if (!desc->goals) {
        return true;
    }
    flow->goal_query = orr_create_query(orr_sim_world(sim), desc->goals);
    return flow->goal_query && paths__find_vector(sim, desc->steering.position, "position", owner,
                                                  &flow->steerer.position);
}

orr_flow *orr_define_flow(orr_sim *sim, const orr_flow_desc *desc) {
    paths__finder *finder = paths__open_finder(sim);
    if (!finder) {
        return NULL;
    }
    char owner[ORR_MAX_NAME_BYTES + 16];
    snprintf(owner, sizeof owner, "flow \"%.64s\"", desc->name ? desc->name : "");
    if (finder->flow_count == ORR_MAX_FLOWS) {
        orr_fail(sim, "%s: a world has at most %d flows", owner, ORR_MAX_FLOWS);
        return NULL;
    }
    paths__map *map = paths__open_map(finder, &desc->rules, owner);
    orr_flow *flow = map ? orr_sim_memory(sim, sizeof *flow) : NULL;
    if (!flow || orr_on_sim_end(sim, free_flow, flow) != ORR_OK) {
        return NULL;
    }
    flow->sim = sim;
    flow->terrain = &map->terrain;
    flow->max_cost = desc->rules.max_cost;
    flow->steerer = (paths__steerer){.prepare = update, .steer = steer, .context = flow};
    flow->sync_stamp = UINT64_MAX;
    flow->goal_field = ORR_NO_GRID_FIELD;
    orr_component_desc component = {.name = desc->name,
                                    .fields = ORR_FIELDS({"speed", "f64"}),
                                    .defaults = &(orr_flow_follower){.speed = 1}};
    flow->component = paths__define_component(sim, &component, owner);
    if (!flow->component || !define_goals(flow, desc, owner) ||
        (desc->steering.velocity &&
         !paths__add_steerer(sim, &flow->steerer, &desc->steering, flow->component, owner))) {
        return NULL;
    }
    finder->flows[finder->flow_count++] = flow;
    return flow;
}

orr_component orr_flow_component(const orr_flow *flow) {
    return flow->component;
}

orr_flow *orr_find_flow(const orr_sim *sim, orr_component component) {
    const paths__finder *finder = orr_service(orr_sim_world(sim), PATHS__SERVICE);
    for (uint32_t i = 0; finder && i < finder->flow_count; i++) {
        if (finder->flows[i]->component == component) {
            return finder->flows[i];
        }
    }
    return NULL;
}
