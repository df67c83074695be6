// Calling a hook whose watcher is prepared for the entity's table.
#pragma once

#include "queries/columns.h"

ORR__INLINE void orr__call_hook(orr__watcher *watcher, void (*hook)(const orr_change *change),
                                orr_entity entity, uint32_t row) {
    orr_change *change = &watcher->change;
    orr_world *world = change->world;
    change->entity = entity;
    for (uint32_t i = 0, count = watcher->query->term_count; i < count; i++) {
        change->values[i] = watcher->columns[i] ? orr__cell(watcher->columns[i], row) : NULL;
    }
    for (uint32_t rest = watcher->pair_terms; ORR__UNLIKELY(rest); rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        change->values[i] = orr__term_pair_value(world, &watcher->query->terms[i], entity);
    }
    size_t position = world->scratch.position;
    hook(change);
    world->scratch.position = position;
}
