// Finding a term's values in a table.
#pragma once

#include "world/world.h"

static inline uint32_t orr__term_column(const orr_world *world, const orr__table *table,
                                        orr_component component) {
    uint32_t column = orr__column_of(table, component);
    return column || !orr__component_at(world, component)->has_derived
               ? column
               : orr__derived_column(world, table, component);
}

// From `row` on; of a relation, the value of that row's pair alone, or NULL.
static inline char *orr__term_values(const orr_world *world, const orr__term *term,
                                     const orr__table *table, const orr__column *column,
                                     uint32_t row) {
    return ORR__LIKELY(column->size)
               ? orr__cell(column, row)
               : orr__term_pair_value(world, term, orr__entities_of(table)[row]);
}

static inline bool orr__term_has_values(const orr_world *world, const orr__term *term) {
    const orr__component *component = orr__component_at(world, term->component);
    const orr_component_desc *options = &component->info.options;
    return term->kind != ORR_WITHOUT && component->size > 0 &&
           (!options->relation || options->exclusive || term->target);
}
