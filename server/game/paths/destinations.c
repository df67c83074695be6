// Steering along paths. A path depends on where its entity was when it was found, so it is state:
// it is kept in the component, and a restored world goes on along the same one. A game may write
// anything there, so each cell is checked before it is used.
#include "finder.h"
#include "steering.h"

#include <orrery/game.h>

#include <stdio.h>

enum {
    DEFAULT_SEARCHES = 64,
    LOOKAHEAD_CELLS = 8, // An entity notices a new wall this far along its route.
    DRIFT_CELLS = 2,     // It may be pushed this far along its route, either way, and keep it.
    ROUTE_FIELD = 6,
};

typedef struct {
    paths__finder *finder;
    paths__map *map;
    double max_cost;
    orr_component component;
    uint32_t searches;
    uint32_t searches_left; // in this run
    paths__steerer steerer;
} navigator;

static bool is_move(const paths__terrain *terrain, uint32_t from, uint32_t to) {
    for (uint32_t bits = terrain->moves[from]; bits; bits &= bits - 1) {
        if (paths__neighbor(terrain, from, __builtin_ctz(bits)) == to) {
            return true;
        }
    }
    return false;
}

// Moves `next` on to the cell after the entity's. Returns false if the route no longer serves.
static bool follow_route(const paths__terrain *terrain, orr_path_follower *destination,
                         uint32_t cell, uint32_t goal) {
    const uint32_t *route = destination->route.items;
    uint32_t count = destination->route.count;
    if (destination->next >= count || route[count - 1] != goal) {
        return false;
    }
    uint32_t first = destination->next - ORR_MIN(destination->next, DRIFT_CELLS + 1);
    uint32_t end = ORR_MIN(count - 1, destination->next + DRIFT_CELLS);
    for (uint32_t i = first; i < end; i++) {
        if (route[i] == cell) {
            destination->next = i + 1;
        }
    }
    end = ORR_MIN(count, destination->next + LOOKAHEAD_CELLS);
    for (uint32_t i = destination->next; i < end; i++) {
        if (!is_move(terrain, cell, route[i])) {
            return false;
        }
        cell = route[i];
    }
    return true;
}

// Returns the cell to head for, or PATHS__NO_CELL. The route is stored at the system's sync.
static uint32_t plan_route(navigator *self, orr_entity entity, orr_path_follower *destination,
                           uint32_t cell, uint32_t goal) {
    if (self->searches_left == 0) {
        destination->progress = ORR_ROUTE_WAITING;
        return PATHS__NO_CELL;
    }

    // A search that fails is not counted, or entities that are blocked would starve those behind.
    paths__finder *finder = self->finder;
    bool found = paths__find_route(finder, self->map, self->max_cost, cell, goal);
    self->searches_left -= found;
    if (found && finder->route.count > ORR_MAX_ITEMS) {
        orr_fail(finder->sim, "a route of %zu cells is too long: a list has at most %d items",
                 finder->route.count, ORR_MAX_ITEMS);
        found = false;
    }
    if (found || destination->route.count > 0) {
        orr_path_follower planned = {
            .route = {finder->route.items, found ? (uint32_t)finder->route.count : 0}};
        orr_set_fields(orr_sim_world(finder->sim), entity, self->component, &planned,
                       (orr_field_mask)1 << ROUTE_FIELD);
    }
    destination->next = found;
    destination->progress = found ? ORR_ROUTE_MOVING : ORR_ROUTE_BLOCKED;
    return found ? finder->route.items[1] : PATHS__NO_CELL;
}

static paths__point steer(void *context, orr_entity entity, void *value, paths__point at,
                          double dt) {
    navigator *self = context;
    orr_path_follower *destination = value;
    const paths__terrain *terrain = &self->map->terrain;
    const orr_grid_info *info = terrain->info;
    paths__point rest = paths__offset(info, at, (paths__point){destination->x, destination->y});
    if (rest.x * rest.x + rest.y * rest.y <= destination->within * destination->within) {
        destination->progress = ORR_ROUTE_ARRIVED;
        return (paths__point){0};
    }
    uint32_t cell = paths__cell_under(info, at.x, at.y);
    uint32_t goal = paths__cell_under(info, destination->x, destination->y);
    if (!paths__is_open(terrain, cell) || !paths__is_open(terrain, goal)) {
        destination->progress = ORR_ROUTE_BLOCKED;
        return (paths__point){0};
    }
    destination->progress = ORR_ROUTE_MOVING;
    if (cell == goal) {
        return paths__head_along(rest, destination->speed, dt);
    }
    uint32_t next = follow_route(terrain, destination, cell, goal)
                        ? ((const uint32_t *)destination->route.items)[destination->next]
                        : plan_route(self, entity, destination, cell, goal);
    if (next == PATHS__NO_CELL) {
        return (paths__point){0};
    }
    paths__point offset = paths__offset(info, at, paths__cell_center(info, next));
    return paths__head_along(offset, destination->speed, dt);
}

static bool prepare(void *context) {
    navigator *self = context;
    paths__update_terrain(&self->map->terrain);
    self->searches_left = self->searches;
    return true;
}

static orr_component define_component(orr_sim *sim, const char *name, double cell,
                                      const char *owner) {
    orr_enum_desc progress = {"RouteProgress",
                              ORR_MEMBERS({"waiting"}, {"moving"}, {"arrived"}, {"blocked"})};
    orr_component_desc component = {
        .name = name,
        .fields = ORR_FIELDS({"x", "f64"}, {"y", "f64"}, {"speed", "f64"}, {"within", "f64"},
                             {"progress", "RouteProgress"}, {"next", "u32"}, {"route", "u32[]"}),
        .size = sizeof(orr_path_follower),
        .defaults = &(orr_path_follower){.speed = 1, .within = cell / 10},
    };
    return orr_define_enum(orr_sim_world(sim), &progress) == ORR_OK
               ? paths__define_component(sim, &component, owner)
               : 0;
}

orr_component orr_define_destinations(orr_sim *sim, const orr_destinations_desc *desc) {
    const char *name = desc->name ? desc->name : "Destination";
    char owner[ORR_MAX_NAME_BYTES + 16];
    snprintf(owner, sizeof owner, "destinations \"%.64s\"", name);
    paths__finder *finder = paths__open_finder(sim);
    paths__map *map = finder ? paths__open_map(finder, &desc->rules, owner) : NULL;
    navigator *self = map ? orr_sim_memory(sim, sizeof *self) : NULL;
    if (!self) {
        return 0;
    }
    *self = (navigator){
        .finder = finder,
        .map = map,
        .max_cost = desc->rules.max_cost,
        .component = define_component(sim, name, map->terrain.info->cell, owner),
        .searches = desc->searches ? desc->searches : DEFAULT_SEARCHES,
        .steerer = {.prepare = prepare, .steer = steer, .context = self, .writes = true},
    };
    bool defined = self->component &&
                   paths__add_steerer(sim, &self->steerer, &desc->steering, self->component, owner);
    return defined ? self->component : 0;
}
