#include "finder.h"

#include <sim/sim.h>
#include <support/engine.h>
#include <support/forms.h>
#include <support/text.h>

#include <stdlib.h>

bool paths__check_memory(orr_sim *sim, bool allocated) {
    if (!allocated) {
        orr_note_out_of_memory(sim);
        orr_fail(sim, "out of memory while finding a path");
    }
    return allocated;
}

static void free_map(paths__map *map) {
    paths__free_terrain(&map->terrain);
    paths__free_search(&map->search);
    free(map);
}

static void free_finder(void *context) {
    paths__finder *finder = context;
    while (finder->maps) {
        paths__map *map = finder->maps;
        finder->maps = map->next;
        free_map(map);
    }
    ORR_FREE_ARRAY(NULL, &finder->route);
    ORR_FREE_ARRAY(NULL, &finder->cells);
}

paths__finder *paths__open_finder(orr_sim *sim) {
    orr_world *world = orr_sim_world(sim);
    if (orr_refuse_if_lent(world)) {
        return NULL;
    }
    paths__finder *finder = orr_service(world, PATHS__SERVICE);
    if (finder) {
        return finder;
    }
    finder = orr_sim_memory(sim, sizeof *finder);
    if (!finder || orr_on_sim_end(sim, free_finder, finder) != ORR_OK) {
        return NULL;
    }
    finder->sim = sim;
    return orr_provide(world, PATHS__SERVICE, finder) == ORR_OK ? finder : NULL;
}

uint32_t paths__require_field(orr_sim *sim, const orr_grid *grid, const char *name,
                              const char *owner) {
    const orr_grid_info *info = orr_describe_grid(grid);
    uint32_t field = orr_find_grid_field(grid, name);
    if (field == ORR_NO_GRID_FIELD) {
        orr_suggestion suggestion = {.wanted = orr_text(name)};
        for (uint32_t i = 0; i < info->field_count; i++) {
            orr_consider(&suggestion, info->fields[i].name);
        }
        orr_fail(sim, "%s: the grid %s has no field \"%.80s\"%s", owner, info->name, name,
                 suggestion.hint);
    } else if (info->fields[field].scalar == ORR_ENTITY ||
               info->fields[field].form->kind == ORR_KIND_ENUM) {
        orr_fail(sim, "%s: %s.%s has the type %s, and must be a number or a bool", owner,
                 info->name, name, info->fields[field].type);
        return ORR_NO_GRID_FIELD;
    }
    return field;
}

static bool check_rules(orr_sim *sim, const orr_path_rules *rules, const char *owner) {
    if (!rules || !rules->grid) {
        orr_fail(sim, "%s needs a grid", owner);
        return false;
    }
    const orr_grid_info *info = orr_describe_grid(rules->grid);
    if ((uint64_t)info->width * info->height > ORR_MAX_PATH_GRID_CELLS) {
        orr_fail(sim, "%s: the grid %s is %u by %u, and one that is searched has at most %d cells",
                 owner, info->name, info->width, info->height, ORR_MAX_PATH_GRID_CELLS);
        return false;
    }
    if (!(rules->max_cost >= 0)) {
        orr_fail(sim, "%s: max_cost is %s, and must be above 0", owner,
                 orr_format_float(rules->max_cost, false).text);
        return false;
    }
    return true;
}

paths__map *paths__open_map(paths__finder *finder, const orr_path_rules *rules, const char *owner) {
    if (!check_rules(finder->sim, rules, owner)) {
        return NULL;
    }
    uint32_t cost_field = ORR_NO_GRID_FIELD;
    if (rules->cost) {
        cost_field = paths__require_field(finder->sim, rules->grid, rules->cost, owner);
        if (cost_field == ORR_NO_GRID_FIELD) {
            return NULL;
        }
    }
    for (paths__map *map = finder->maps; map; map = map->next) {
        if (map->terrain.grid == rules->grid && map->terrain.cost_field == cost_field &&
            map->terrain.no_diagonals == rules->no_diagonals) {
            return map;
        }
    }
    paths__map *map = calloc(1, sizeof *map);
    if (map && !paths__init_terrain(&map->terrain, rules->grid, cost_field, rules->no_diagonals)) {
        free_map(map);
        map = NULL;
    }
    if (!map) {
        paths__check_memory(finder->sim, false);
        return NULL;
    }
    map->next = finder->maps;
    finder->maps = map;
    return map;
}

bool paths__find_route(paths__finder *finder, paths__map *map, double max_cost, uint32_t start,
                       uint32_t goal) {
    paths__terrain *terrain = &map->terrain;
    paths__search *search = &map->search;
    finder->route.count = 0;
    if (!paths__is_open(terrain, start) || !paths__is_open(terrain, goal) ||
        !paths__check_memory(finder->sim, paths__start_search(search, terrain, max_cost))) {
        return false;
    }
    if (!paths__connect(search, start, goal)) {
        paths__check_memory(finder->sim, !search->out_of_memory);
        return false;
    }
    uint32_t cell = start;
    while (ORR_PUSH(NULL, &finder->route, cell)) {
        if (cell == goal) {
            return true;
        }
        cell = paths__neighbor(terrain, cell, paths__downhill(search, cell));
    }
    return paths__check_memory(finder->sim, false);
}

orr_cell_path orr_find_path(orr_sim *sim, const orr_path_rules *rules, orr_cell_xy from,
                            orr_cell_xy to) {
    paths__finder *finder = paths__open_finder(sim);
    paths__map *map = finder ? paths__open_map(finder, rules, "a path") : NULL;
    if (!map) {
        return (orr_cell_path){0};
    }
    paths__update_terrain(&map->terrain);
    const orr_grid_info *info = map->terrain.info;
    uint32_t start = paths__cell_number(info, from.x, from.y);
    uint32_t goal = paths__cell_number(info, to.x, to.y);
    if (!paths__find_route(finder, map, rules->max_cost, start, goal) ||
        !paths__check_memory(sim, ORR_RESERVE(NULL, &finder->cells, finder->route.count))) {
        return (orr_cell_path){0};
    }
    for (size_t i = 0; i < finder->route.count; i++) {
        finder->cells.items[i] = paths__cell_place(info, finder->route.items[i]);
    }
    return (orr_cell_path){finder->cells.items, (uint32_t)finder->route.count,
                           paths__cost_from(&map->search, start)};
}
