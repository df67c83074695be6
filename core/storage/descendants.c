#include "world/world.h"

typedef struct {
    orr_world *world;
    ORR_ARRAY_OF(orr_entity) found; // its own breadth-first queue
    orr_map seen;
} search;

static bool visit(search *walk, orr_entity entity) {
    const orr_allocator *heap = &walk->world->heap;
    return orr_map_get(&walk->seen, entity) ||
           (orr_map_put(heap, &walk->seen, entity, 1) && ORR_PUSH(heap, &walk->found, entity)) ||
           ORR_FAIL_MEMORY(&walk->world->error);
}

static bool visit_all(search *walk, const orr__pairs *pairs) {
    size_t position = walk->world->scratch.position;
    bool visited = true;
    for (size_t next = 0; visited && next < walk->found.count; next++) {
        orr_entities holders = {0};
        visited = orr__list_holders(walk->world, pairs, walk->found.items[next], &holders);
        for (uint32_t i = 0; visited && i < holders.count; i++) {
            visited = visit(walk, holders.ids[i]);
        }
        walk->world->scratch.position = position;
    }
    return visited;
}

orr_entities orr_descendants(orr_world *world, orr_entity entity, orr_component relation) {
    search walk = {world};
    bool visited = !orr__is_lent(world) && orr__check_relation(world, relation) &&
                   (!entity || visit(&walk, entity)) &&
                   visit_all(&walk, orr__pairs_of(world, relation));
    orr_entity *ids = visited ? orr__scratch_array(world, walk.found.count, sizeof *ids) : NULL;
    orr_entities descendants = {ids};
    for (size_t i = 1; ids && i < walk.found.count; i++) {
        ids[descendants.count++] = walk.found.items[i];
    }
    ORR_FREE_ARRAY(&world->heap, &walk.found);
    orr_map_free(&world->heap, &walk.seen);
    orr__outcome(world, ids != NULL);
    return descendants;
}
