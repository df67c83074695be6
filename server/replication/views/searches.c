#include "views/searches.h"

#include <sim/grids.h>
#include <sim/sim.h>
#include <support/storage.h>

#include <float.h>

#define MOST_FRAMES_PER_INDEX 64
#define MOST_VIEWS_PER_ENTITY 1.5 // If the average entity is in more, a join does not pay.

static double width_of(const orr_view_shape *shape) {
    double width = shape->around
                       ? 2 * shape->radius
                       : ORR_MIN(shape->max[0] - shape->min[0], shape->max[1] - shape->min[1]);
    return width > 0 ? ORR_MIN(width, DBL_MAX) : 0;
}

static bool list_areas(repl__searches *searches, orr_entity view) {
    orr_view_area area;
    uint32_t count = orr_locate_view(searches->sim, view, &area) ? 1 + area.has_margin : 0;
    if (!ORR_EXTEND(NULL, &searches->view_numbers, (size_t)orr_entity_index(view) + 1)) {
        return false;
    }
    searches->view_numbers.items[orr_entity_index(view)] = (uint32_t)searches->views.count;
    repl__joined_view joined = {view, (uint32_t)searches->areas.count, count, area.walls};
    return ORR_PUSH(NULL, &searches->views, joined) &&
           (count < 1 || ORR_PUSH(NULL, &searches->areas, area.inner)) &&
           (count < 2 || ORR_PUSH(NULL, &searches->areas, area.outer));
}

// Finds the narrowest view. Returns whether it has listed all their areas too.
static bool survey_views(repl__searches *searches, bool lists) {
    const orr_world *world = orr_sim_world(searches->sim);
    orr_component shape = orr_sim_view_rules(searches->sim)->shape;
    searches->narrowest = INFINITY;
    searches->areas.count = 0;
    searches->views.count = 0;
    for (uint32_t table = 0; table < orr_table_count(world); table++) {
        orr_table_view rows = orr_view_table(world, table);
        const orr_view_shape *shapes =
            rows.row_count ? orr_get(world, rows.entities[0], shape) : NULL;
        for (uint32_t row = 0; shapes && row < rows.row_count; row++) {
            searches->narrowest = ORR_MIN(searches->narrowest, width_of(&shapes[row]));
            lists = lists && list_areas(searches, rows.entities[row]);
        }
    }
    return lists;
}

// The index follows about as many moves as the square root of its size. A page that moves has one.
static bool has_too_many_moves(const repl__searches *searches) {
    const orr_world *world = orr_sim_world(searches->sim);
    const orr_replica *replica = orr_mirror_replica(searches->mirror);
    orr_component position = orr_spatial_component(world);
    const orr_track *track =
        position
            ? orr_find_track(replica, orr_text(orr_describe(world, position)->type->name), NULL)
            : NULL;
    size_t count = 0;
    for (size_t i = 0; track && i < track->active.count; i++) {
        count += track->pages.items[track->active.items[i]]->moving;
    }
    return count * count > orr_replica_count(replica);
}

// Only the index can follow small changes, so it is tried again, ever less often: the world may
// have come to rest.
static bool wants_join(repl__searches *searches, size_t found_count) {
    if (orr_is_indexed(orr_sim_world(searches->sim))) {
        searches->stale_count = 0;
        return false;
    }
    uint32_t count = searches->stale_count++;
    bool is_index_due = ((count & (count - 1)) == 0 || count % MOST_FRAMES_PER_INDEX == 0) &&
                        !has_too_many_moves(searches);
    size_t entity_count = orr_replica_count(orr_mirror_replica(searches->mirror));
    return !is_index_due && (double)found_count <= (double)entity_count * MOST_VIEWS_PER_ENTITY;
}

static const uint32_t *slots_by_row(const void *mirror, uint32_t table) {
    return orr_slots_by_row(mirror, table);
}

void repl__prepare_searches(repl__searches *searches, size_t player_count, size_t found_count) {
    orr_world *world = orr_sim_world(searches->sim);
    uint64_t frame_number = orr_mirror_replica(searches->mirror)->frame_number;
    if (searches->frame_number != frame_number) {
        searches->frame_number = frame_number;
        searches->is_joined =
            survey_views(searches, wants_join(searches, found_count)) &&
            orr_join_areas(world, searches->areas.items, (uint32_t)searches->areas.count,
                           (orr_row_labels){slots_by_row, searches->mirror}, &searches->join);
    }
    searches->is_indexed = !searches->is_joined && isfinite(searches->narrowest) &&
                           orr_ready_searches(world, searches->narrowest, player_count);
}

// NULL for an entity that is no view.
static const repl__joined_view *joined_view(const repl__searches *searches, orr_entity view) {
    uint32_t index = orr_entity_index(view);
    uint32_t number =
        index < searches->view_numbers.count ? searches->view_numbers.items[index] : 0;
    const repl__joined_view *views = searches->views.items;
    return number < searches->views.count && views[number].entity == view ? &views[number] : NULL;
}

bool repl__locate_view(const repl__searches *searches, orr_entity view, orr_view_area *area) {
    if (!searches->is_joined) {
        return orr_locate_view(searches->sim, view, area);
    }
    const repl__joined_view *joined = joined_view(searches, view);
    if (!joined || joined->area_count == 0) {
        return false;
    }
    const orr_area *areas = &searches->areas.items[joined->first_area];
    *area = (orr_view_area){areas[0], areas[joined->area_count - 1], joined->area_count > 1,
                            joined->walls};
    return true;
}

static bool copy_joined(const repl__searches *searches, uint32_t area, orr_indices *slots) {
    const uint32_t *starts = searches->join.starts.items;
    size_t count = starts[area + 1] - starts[area];
    if (!ORR_RESERVE(NULL, slots, count + 1)) {
        return false;
    }
    memcpy(slots->items, searches->join.labels.items + starts[area], count * sizeof *slots->items);
    slots->count = count;
    return true;
}

bool repl__search(const repl__searches *searches, orr_entity view, const orr_view_area *area,
                  bool outer, orr_indices *slots) {
    const orr_area *wanted = outer ? &area->outer : &area->inner;
    slots->count = 0;
    bool found =
        searches->is_joined
            ? copy_joined(searches, joined_view(searches, view)->first_area + outer, slots)
            : searches->is_indexed && orr_gather(orr_sim_world(searches->sim), wanted, slots);
    size_t first_index = searches->is_joined ? slots->count : 0;
    if (!found || !orr_gather_parts(searches->sim, wanted, slots)) {
        return false;
    }
    const uint32_t *slots_by_index = orr_slots_by_index(searches->mirror);
    for (size_t i = first_index; i < slots->count; i++) {
        slots->items[i] = slots_by_index[slots->items[i]];
    }
    return true;
}

void repl__free_searches(repl__searches *searches) {
    ORR_FREE_ARRAY(NULL, &searches->areas);
    ORR_FREE_ARRAY(NULL, &searches->views);
    ORR_FREE_ARRAY(NULL, &searches->view_numbers);
    orr_free_spatial_join(&searches->join);
}
