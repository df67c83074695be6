#include "world/world.h"

enum {
    MAX_PAIRS = 1 << 30
};

static uint64_t key_of(orr_entity holder, orr_entity target) {
    return holder << 32 | orr__head_number(target);
}

static bool is_indexed(const orr__pairs *pairs) {
    return !pairs->relation->info.options.exclusive;
}

uint32_t orr__find_pair(const orr__pairs *pairs, orr_entity holder, orr_entity target) {
    uint32_t node = is_indexed(pairs) ? (uint32_t)orr_map_get(&pairs->index, key_of(holder, target))
                                      : orr__first_pair(pairs, ORR__BY_HOLDER, holder);
    return node && pairs->nodes.items[node].target == target ? node : 0;
}

static bool reserve_head(const orr_allocator *allocator, orr__heads *heads, orr_entity end) {
    size_t page = orr__head_number(end) / ORR__HEADS_PER_PAGE;
    if (!ORR_EXTEND(allocator, heads, page + 1)) {
        return false;
    }
    if (!heads->items[page]) {
        heads->items[page] = orr_allocate(allocator, ORR__HEADS_PER_PAGE * sizeof(uint32_t));
    }
    return heads->items[page] != NULL;
}

bool orr__reserve_pair(orr_world *world, orr__pairs *pairs, orr_entity holder, orr_entity target) {
    const orr_allocator *allocator = &world->allocator;
    size_t count = (size_t)pairs->count + pairs->incoming + 1;
    if (count > MAX_PAIRS) {
        return ORR_FAIL(&world->error, ORR_FULL, "a relation has at most %d pairs", MAX_PAIRS);
    }
    if (!ORR_RESERVE(allocator, &pairs->nodes, count + 1) ||
        !ORR_RESERVE(allocator, &pairs->values, (count + 1) * pairs->relation->size) ||
        !reserve_head(allocator, &pairs->heads[ORR__BY_HOLDER], holder) ||
        !reserve_head(allocator, &pairs->heads[ORR__BY_TARGET], target) ||
        (is_indexed(pairs) && !orr_map_reserve(allocator, &pairs->index, count))) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    pairs->incoming++;
    return true;
}

static uint32_t *head_of(const orr__pairs *pairs, const orr__pair *pair, orr__side side) {
    uint32_t number = orr__head_number(side == ORR__BY_HOLDER ? pair->holder : pair->target);
    return &pairs->heads[side].items[number / ORR__HEADS_PER_PAGE][number % ORR__HEADS_PER_PAGE];
}

static void link_pair(const orr__pairs *pairs, uint32_t node, orr__side side) {
    orr__pair *pair = &pairs->nodes.items[node];
    uint32_t *head = head_of(pairs, pair, side);
    pair->next[side] = *head;
    pairs->nodes.items[*head].previous[side] = node;
    *head = node;
}

static void unlink_pair(const orr__pairs *pairs, const orr__pair *pair, orr__side side) {
    orr__pair *nodes = pairs->nodes.items;
    nodes[pair->next[side]].previous[side] = pair->previous[side];
    if (pair->previous[side]) {
        nodes[pair->previous[side]].next[side] = pair->next[side];
    } else {
        *head_of(pairs, pair, side) = pair->next[side];
    }
}

uint32_t orr__add_pair(orr_world *world, orr__pairs *pairs, orr_entity holder, orr_entity target) {
    uint32_t node = pairs->first_free;
    if (node) {
        pairs->first_free = pairs->nodes.items[node].next[0];
    } else {
        node = (uint32_t)pairs->nodes.count++;
    }
    pairs->nodes.items[node] = (orr__pair){holder, target};
    link_pair(pairs, node, ORR__BY_HOLDER);
    link_pair(pairs, node, ORR__BY_TARGET);
    if (is_indexed(pairs)) {
        orr_map_put(&world->allocator, &pairs->index, key_of(holder, target), node);
    }
    if (!orr__is_component_target(target)) {
        orr__record_of(world, target)->targeted = true;
    }
    pairs->incoming--;
    pairs->count++;
    return node;
}

void orr__remove_pair(orr_world *world, orr__pairs *pairs, uint32_t node) {
    orr__pair *pair = &pairs->nodes.items[node];
    if (pairs->relation->needs_drop) {
        orr__drop_value(world, pairs->relation, orr__pair_value(pairs, node), ORR_ALL_FIELDS);
    }
    unlink_pair(pairs, pair, ORR__BY_HOLDER);
    unlink_pair(pairs, pair, ORR__BY_TARGET);
    if (is_indexed(pairs)) {
        orr_map_remove(&pairs->index, key_of(pair->holder, pair->target));
    }
    *pair = (orr__pair){.next[0] = pairs->first_free};
    pairs->first_free = node;
    pairs->count--;
}

void orr__free_pairs(orr_world *world, orr__pairs *pairs) {
    const orr_allocator *allocator = &world->allocator;
    for (uint32_t node = 1; pairs->relation->needs_drop && node < pairs->nodes.count; node++) {
        if (pairs->nodes.items[node].holder) {
            orr__drop_value(world, pairs->relation, orr__pair_value(pairs, node), ORR_ALL_FIELDS);
        }
    }
    for (orr__heads *heads = pairs->heads; heads < pairs->heads + 2; heads++) {
        for (size_t page = 0; page < heads->count; page++) {
            orr_release(allocator, heads->items[page], ORR__HEADS_PER_PAGE * sizeof(uint32_t));
        }
        ORR_FREE_ARRAY(allocator, heads);
    }
    ORR_FREE_ARRAY(allocator, &pairs->nodes);
    ORR_FREE_ARRAY(allocator, &pairs->values);
    orr_map_free(allocator, &pairs->index);
}
