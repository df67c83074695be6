// Carrying transient values over a load, from the storage that it replaces.
#include "snapshot/reader.h"

// The old storage takes the default, which it will free.
static void trade(orr_world *world, void *value, void *old_value, size_t size) {
    memcpy(world->spare_value.items, value, size);
    memcpy(value, old_value, size);
    memcpy(old_value, world->spare_value.items, size);
}

static void keep_column(orr_world *world, const orr__storage *old, const orr__table *table,
                        const orr__column *column) {
    for (uint32_t row = 0; row < table->count; row++) {
        const orr__record *record = orr__find_record(&old->ids, orr__entities_of(table)[row]);
        const orr__table *old_table = &old->tables.items[record ? record->table : ORR__DEAD];
        uint32_t number = orr__column_of(old_table, column->component);
        if (record && number) {
            trade(world, orr__cell(column, row),
                  orr__cell(&old_table->columns[number], record->row), column->size);
        }
    }
}

static void keep_pairs(orr_world *world, const orr__storage *old, const orr__pairs *pairs) {
    const orr__pairs *old_pairs = &old->relations.items[pairs->relation->relation];
    for (uint32_t node = 1; node < pairs->nodes.count; node++) {
        const orr__pair *pair = &pairs->nodes.items[node];
        uint32_t old_node = orr__find_record(&old->ids, pair->holder)
                                ? orr__find_pair(old_pairs, pair->holder, pair->target)
                                : 0;
        if (old_node) {
            trade(world, orr__pair_value(pairs, node), orr__pair_value(old_pairs, old_node),
                  pairs->relation->size);
        }
    }
}

void orr__keep_transient(orr_world *world, const orr__storage *old) {
    for (uint32_t i = ORR__FIRST_TABLE; i < world->storage.tables.count; i++) {
        const orr__table *table = orr__table_at(world, i);
        for (const orr__column *column = table->columns + 1;
             column < table->columns + table->value_end; column++) {
            if (orr_describe(world, column->component)->options.transient) {
                keep_column(world, old, table, column);
            }
        }
    }
    for (size_t i = 0; i < world->storage.relations.count; i++) {
        const orr__pairs *pairs = &world->storage.relations.items[i];
        if (pairs->relation->info.options.transient) {
            keep_pairs(world, old, pairs);
        }
    }
}
