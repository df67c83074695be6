// Finding a term's values in a table, for a walk or for a hook.
#pragma once

#include "world/world.h"

static inline uint32_t orr__term_column(const orr_world *world, const orr__table *table,
                                        orr_component component) {
    uint32_t column = orr__column_of(table, component);
    return column || !orr__component_at(world, component)->has_derived
               ? column
               : orr__derived_column(world, table, component);
}

// Returns the values from `row` on; for a relation, only the value of that row's pair, or NULL.
static inline char *orr__term_values(const orr_world *world, const orr__term *term,
                                     const orr__table *table, const orr__column *column,
                                     uint32_t row) {
    return ORR__LIKELY(column->size)
               ? orr__cell(column, row)
               : orr__term_pair_value(world, term, orr__entities_of(table)[row]);
}

// The hook's watcher must be prepared for the entity's table.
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
