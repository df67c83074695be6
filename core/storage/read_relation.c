// Who points at whom, as of the last sync.
#include "world/world.h"

#include <support/pairs.h>

enum {
    FEW_ENDS = 64 // fit on the stack, so that their list is walked only once
};

orr_entity orr_component_target(orr_component component) {
    return ORR__COMPONENT_TARGET | component;
}

orr_component orr_target_component(orr_entity target) {
    return orr__is_component_target(target) ? (orr_component)target : 0;
}

// Returns NULL unless the holder is alive and has a pair of this relation.
static const orr__pairs *pairs_held(const orr_world *world, orr_entity holder,
                                    orr_component relation) {
    return orr_has(world, holder, relation) && orr_describe(world, relation)->options.relation
               ? orr__pairs_of(world, relation)
               : NULL;
}

static bool comes_before(const orr_world *world, orr_entity a, orr_entity b) {
    if (orr__is_component_target(a) && orr__is_component_target(b)) {
        return strcmp(orr__name_of(world, (orr_component)a),
                      orr__name_of(world, (orr_component)b)) < 0;
    }
    return a < b;
}

orr_entity orr_target(const orr_world *world, orr_entity holder, orr_component relation) {
    const orr__pairs *pairs = pairs_held(world, holder, relation);
    if (!pairs) {
        return 0;
    }
    orr_entity first = ORR_ANY;
    ORR__EACH_PAIR(node, pairs, ORR__BY_HOLDER, holder) {
        orr_entity target = pairs->nodes.items[node].target;
        first = comes_before(world, target, first) ? target : first;
    }
    return first;
}

bool orr_has_pair(const orr_world *world, orr_entity holder, orr_component relation,
                  orr_entity target) {
    const orr__pairs *pairs = pairs_held(world, holder, relation);
    return pairs && (target == ORR_ANY || orr__find_pair(pairs, holder, target));
}

const void *orr_get_pair(const orr_world *world, orr_entity holder, orr_component relation,
                         orr_entity target) {
    const orr__pairs *pairs = pairs_held(world, holder, relation);
    if (!pairs) {
        return NULL;
    }
    uint32_t node = orr__find_pair(
        pairs, holder, target == ORR_ANY ? orr_target(world, holder, relation) : target);
    return node ? orr__pair_value(pairs, node) : NULL;
}

// The far end of the next pair on the list of `end`. The cursor is the pair that was given last.
static orr_entity next_end(const orr__pairs *pairs, orr__side side, orr_entity end,
                           uint64_t *cursor) {
    const orr__pair *nodes = pairs->nodes.items;
    uint32_t node = *cursor ? nodes[*cursor].next[side] : orr__first_pair(pairs, side, end);
    while (node && (side == ORR__BY_HOLDER ? nodes[node].holder : nodes[node].target) != end) {
        node = nodes[node].next[side];
    }
    *cursor = node;
    return !node ? 0 : side == ORR__BY_HOLDER ? nodes[node].target : nodes[node].holder;
}

orr_entity orr_next_target(const orr_world *world, orr_entity holder, orr_component relation,
                           uint64_t *cursor) {
    return next_end(orr__pairs_of(world, relation), ORR__BY_HOLDER, holder, cursor);
}

orr_entity orr_next_holder(const orr_world *world, orr_component relation, orr_entity target,
                           uint64_t *cursor) {
    return next_end(orr__pairs_of(world, relation), ORR__BY_TARGET, target, cursor);
}

void orr_sort_entities(orr_entity *entities, size_t count) {
    orr__sort_words(entities, count);
}

// Stores the first `capacity` of the far ends that match, and returns how many there are in all.
ORR__INLINE uint32_t gather_ends(const orr__pairs *pairs, orr__side side, orr_entity end,
                                 const orr_query *filter, orr_entity *ids, uint32_t capacity) {
    uint32_t count = 0;
    ORR__EACH_PAIR(node, pairs, side, end) {
        const orr__pair *pair = &pairs->nodes.items[node];
        orr_entity far = side == ORR__BY_HOLDER ? pair->target : pair->holder;
        if (count < capacity) {
            ids[count] = far;
        }
        if ((side == ORR__BY_HOLDER ? pair->holder : pair->target) == end) {
            count += !filter || orr_is_match(filter, far);
        }
    }
    return count;
}

// Lists the far ends of the pairs on one list, by id. `filter` may be NULL.
static bool list_ends(orr_world *world, const orr__pairs *pairs, orr__side side, orr_entity end,
                      const orr_query *filter, orr_entities *list) {
    orr_entity few[FEW_ENDS];
    uint32_t count = gather_ends(pairs, side, end, filter, few, FEW_ENDS);
    orr_entity *ids = orr__scratch_array(world, count, sizeof *ids);
    if (!ids) {
        return false;
    }
    if (count > FEW_ENDS) {
        gather_ends(pairs, side, end, filter, ids, count);
    } else if (count > 0) {
        memcpy(ids, few, count * sizeof *ids);
    }
    orr__sort_words(ids, count);
    *list = (orr_entities){ids, count};
    return true;
}

bool orr__list_holders(orr_world *world, const orr__pairs *pairs, orr_entity target,
                       orr_entities *holders) {
    return list_ends(world, pairs, ORR__BY_TARGET, target, NULL, holders);
}

bool orr__list_targets(orr_world *world, const orr__pairs *pairs, orr_entity holder,
                       orr_entities *targets) {
    if (!list_ends(world, pairs, ORR__BY_HOLDER, holder, NULL, targets)) {
        return false;
    }
    // The components, which are few and come last, go by name.
    orr_entity *ids = (orr_entity *)targets->ids;
    for (uint32_t i = 1; i < targets->count; i++) {
        orr_entity target = ids[i];
        uint32_t at = i;
        for (; at > 0 && comes_before(world, target, ids[at - 1]); at--) {
            ids[at] = ids[at - 1];
        }
        ids[at] = target;
    }
    return true;
}

// No component matches a filter, so with one the order by id is all that there is.
orr_entities orr_targets_matching(orr_world *world, orr_entity holder, orr_component relation,
                                  const orr_query *filter) {
    orr_entities targets = {0};
    bool listed = orr__check_relation(world, relation);
    if (listed && orr_alive(world, holder)) {
        const orr__pairs *pairs = orr__pairs_of(world, relation);
        listed = filter ? list_ends(world, pairs, ORR__BY_HOLDER, holder, filter, &targets)
                        : orr__list_targets(world, pairs, holder, &targets);
    }
    orr__outcome(world, listed);
    return targets;
}

orr_entities orr_targets(orr_world *world, orr_entity holder, orr_component relation) {
    return orr_targets_matching(world, holder, relation, NULL);
}

static bool list_all_holders(orr_world *world, const orr__pairs *pairs, const orr_query *filter,
                             orr_entities *holders) {
    orr_entity *ids = orr__scratch_array(world, pairs->count, sizeof *ids);
    if (!ids) {
        return false;
    }
    uint32_t count = 0;
    for (uint32_t node = 1; node < pairs->nodes.count; node++) {
        const orr__pair *pair = &pairs->nodes.items[node];
        if (pair->holder && !pair->previous[ORR__BY_HOLDER]) {
            ids[count++] = pair->holder;
        }
    }
    count = filter ? orr__keep_matches(filter, ids, count) : count;
    orr__sort_words(ids, count);
    *holders = (orr_entities){ids, count};
    return true;
}

orr_entities orr_holders_matching(orr_world *world, orr_component relation, orr_entity target,
                                  const orr_query *filter) {
    orr_entities holders = {0};
    bool listed = orr__check_relation(world, relation);
    if (listed) {
        const orr__pairs *pairs = orr__pairs_of(world, relation);
        listed = target == ORR_ANY
                     ? list_all_holders(world, pairs, filter, &holders)
                     : list_ends(world, pairs, ORR__BY_TARGET, target, filter, &holders);
    }
    orr__outcome(world, listed);
    return holders;
}

orr_entities orr_holders(orr_world *world, orr_component relation, orr_entity target) {
    return orr_holders_matching(world, relation, target, NULL);
}

// A breadth-first search along one relation. A cycle is followed once round.
typedef struct {
    orr_world *world;
    ORR_ARRAY_OF(orr_entity) found; // its own queue
    orr_map seen;
} search;

static bool visit(search *walk, orr_entity entity) {
    const orr_allocator *heap = &walk->world->heap;
    return !entity || orr_map_get(&walk->seen, entity) ||
           (orr_map_put(heap, &walk->seen, entity, 1) && ORR_PUSH(heap, &walk->found, entity)) ||
           ORR_FAIL_MEMORY(&walk->world->error);
}

static bool visit_holders(search *walk, orr_component relation, orr_entity target) {
    orr_world *world = walk->world;
    size_t position = world->scratch.position;
    orr_entities holders = {0};
    bool visited = orr__list_holders(world, orr__pairs_of(world, relation), target, &holders);
    for (uint32_t i = 0; visited && i < holders.count; i++) {
        visited = visit(walk, holders.ids[i]);
    }
    world->scratch.position = position;
    return visited;
}

static orr_entities list_reached(orr_world *world, orr_entity start, orr_component relation,
                                 bool upward) {
    search walk = {world};
    bool visited =
        !orr__is_lent(world) && orr__check_relation(world, relation) && visit(&walk, start);
    for (size_t next = 0; visited && next < walk.found.count; next++) {
        orr_entity at = walk.found.items[next];
        visited = upward ? visit(&walk, orr_target(world, at, relation))
                         : visit_holders(&walk, relation, at);
    }
    orr_entity *ids = visited ? orr__scratch_array(world, walk.found.count, sizeof *ids) : NULL;
    orr_entities reached = {ids};
    for (size_t i = 1; ids && i < walk.found.count; i++) {
        ids[reached.count++] = walk.found.items[i];
    }
    ORR_FREE_ARRAY(&world->heap, &walk.found);
    orr_map_free(&world->heap, &walk.seen);
    orr__outcome(world, ids != NULL);
    return reached;
}

orr_entities orr_ancestors(orr_world *world, orr_entity entity, orr_component relation) {
    return list_reached(world, entity, relation, true);
}

orr_entities orr_descendants(orr_world *world, orr_entity entity, orr_component relation) {
    return list_reached(world, entity, relation, false);
}
