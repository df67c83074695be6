#include "world/world.h"

static size_t block_size(size_t column_count) {
    return column_count * (sizeof(orr__column) + sizeof(uint16_t));
}

static void free_table(orr_world *world, orr__table *table) {
    for (uint32_t i = 0; table->columns && i < table->column_count; i++) {
        const orr__column *column = &table->columns[i];
        const orr__component *component = orr__component_at(world, column->component);
        for (uint32_t row = 0; column->size && component->needs_drop && row < table->count; row++) {
            orr__drop_value(world, component, orr__cell(column, row), ORR_ALL_FIELDS);
        }
        orr_release(&world->allocator, column->values, column->capacity * column->size);
        orr_release(&world->allocator, column->marks, column->mark_capacity * sizeof(uint64_t));
        orr_release(&world->allocator, column->field_marks,
                    column->field_mark_capacity * sizeof(uint64_t));
        orr_release(&world->allocator, column->row_marks,
                    column->row_mark_capacity * sizeof(uint64_t));
    }
    orr_release(&world->allocator, table->columns, block_size(table->column_count));
    orr_release(&world->allocator, table->slots, table->slot_count * sizeof(orr__slot));
}

static void lay_out(const orr_world *world, orr__table *table) {
    uint32_t component_count = table->column_count - 1U;
    table->columns[0].size = sizeof(orr_entity);
    table->value_end = 1;
    table->bare = true;
    uint16_t next_tag = table->column_count;
    for (uint32_t i = 0; i < component_count; i++) {
        const orr__component *component = orr__component_at(world, table->components[i]);
        uint32_t size = component->info.options.relation ? 0 : component->size;
        uint16_t column = size ? table->value_end++ : --next_tag;
        table->columns[column].size = size;
        table->columns[column].component = component->number;
        table->slots[component->number].column = column;
        table->needs_drop |= component->needs_drop || component->info.options.relation;
        table->disabled |= component->number == ORR__DISABLED;
        table->internal |=
            component->hides && component->info.internal && component->number != ORR__DISABLED;
        table->hidden |= component->hides;
        table->has_bulky |= component->bulky;
        table->bare &= component->info.internal;
        for (orr_component base = component->number; base;
             base = orr__component_at(world, base)->info.options.base) {
            table->low_components |= orr__low_component(base);
        }
    }
}

bool orr__add_table(orr_world *world, const uint16_t *components, uint32_t count,
                    uint64_t signature) {
    orr__storage *storage = &world->storage;
    if (storage->tables.count == ORR__MAX_TABLES) {
        return ORR_FAIL(&world->error, ORR_FULL,
                        "a world has at most %d different combinations of components",
                        ORR__MAX_TABLES - ORR__FIRST_TABLE);
    }
    orr__table table = {
        .column_count = (uint16_t)(count + 1),
        .slot_count = count ? components[count - 1] + 1U : 1,
        .signature = signature,
    };
    table.columns = orr_allocate(&world->allocator, block_size(table.column_count));
    table.slots = orr_allocate(&world->allocator, table.slot_count * sizeof(orr__slot));
    if (!table.columns || !table.slots ||
        !ORR_RESERVE(&world->allocator, &storage->tables, storage->tables.count + 1)) {
        free_table(world, &table);
        return ORR_FAIL_MEMORY(&world->error);
    }
    table.components = (uint16_t *)(table.columns + table.column_count);
    for (uint32_t i = 0; i < count; i++) {
        table.components[i] = components[i];
    }
    lay_out(world, &table);
    storage->tables.items[storage->tables.count++] = table;
    return true;
}

static bool add_toggled_table(orr_world *world, const orr__table *from, const uint16_t *toggled,
                              uint32_t count, uint64_t signature) {
    uint64_t present[ORR_MAX_COMPONENTS / 64 + 1] = {0};
    for (uint32_t i = 0; i < count + from->column_count - 1U; i++) {
        uint16_t component = i < count ? toggled[i] : from->components[i - count];
        present[component / 64] ^= (uint64_t)1 << component % 64;
    }
    uint16_t components[ORR_MAX_COMPONENTS];
    uint32_t kept = 0;
    for (uint32_t word = 0; word < ORR_COUNT_OF(present); word++) {
        for (uint64_t rest = present[word]; rest; rest &= rest - 1) {
            components[kept++] = (uint16_t)(word * 64 + (uint32_t)__builtin_ctzll(rest));
        }
    }
    return orr__add_table(world, components, kept, signature);
}

static bool differs_by(const orr__table *from, const orr__table *to, const uint16_t *toggled,
                       uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!orr__column_of(from, toggled[i]) == !orr__column_of(to, toggled[i])) {
            return false;
        }
    }
    uint32_t shared = 0;
    for (uint32_t i = 1; i < from->column_count; i++) {
        shared += orr__column_of(to, from->columns[i].component) != 0;
    }
    return from->column_count + to->column_count - 2 * (shared + 1) == count;
}

// Signatures that collide take the following keys in turn.
static uint64_t key_after(uint64_t key) {
    return key + 1 ? key + 1 : 1;
}

// A missing edge only costs a lookup, so running out of memory here is no failure.
static void remember_edge(orr_world *world, orr__table *from, uint16_t component, uint32_t to) {
    if (component >= from->slot_count) {
        size_t old_size = from->slot_count * sizeof(orr__slot);
        size_t new_size = (component + 1U) * sizeof(orr__slot);
        orr__slot *slots = orr_reallocate(&world->allocator, from->slots, old_size, new_size);
        if (!slots) {
            return;
        }
        memset(slots + from->slot_count, 0, new_size - old_size);
        from->slots = slots;
        from->slot_count = component + 1U;
    }
    from->slots[component].edge = (uint16_t)to;
}

uint32_t orr__find_table(orr_world *world, uint32_t from, const uint16_t *toggled, uint32_t count) {
    orr__storage *storage = &world->storage;
    const orr__table *source = orr__table_at(world, from);
    uint64_t signature = source->signature;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t key = orr__component_at(world, toggled[i])->key;
        signature += orr__column_of(source, toggled[i]) ? -key : key;
    }
    uint64_t key = key_after(signature);
    uint32_t to = (uint32_t)orr_map_get(&storage->by_signature, key);
    while (to && !differs_by(source, orr__table_at(world, to), toggled, count)) {
        key = key_after(key);
        to = (uint32_t)orr_map_get(&storage->by_signature, key);
    }
    if (!to) {
        to = (uint32_t)storage->tables.count;
        if (!orr_map_reserve(&world->allocator, &storage->by_signature, to)) {
            return ORR_FAIL_MEMORY(&world->error);
        }
        if (!add_toggled_table(world, source, toggled, count, signature)) {
            return 0;
        }
        orr_map_put(&world->allocator, &storage->by_signature, key, to);
    }
    if (count == 1) {
        remember_edge(world, orr__table_at(world, from), toggled[0], to);
    }
    return to;
}

static bool reserve_marks(const orr_allocator *allocator, uint64_t **marks, size_t *capacity,
                          size_t wanted) {
    size_t count = *capacity;
    return wanted <= count || (orr_grow_array(allocator, marks, capacity, wanted, sizeof **marks) &&
                               orr_extend_array(*marks, &count, *capacity, sizeof **marks));
}

static bool reserve_column(orr_world *world, const orr__table *table, orr__column *column,
                           size_t rows) {
    const orr_allocator *allocator = &world->allocator;
    size_t chunks = (rows + ORR_CHUNK_ROWS - 1) / ORR_CHUNK_ROWS;
    const orr__component *component = orr__component_at(world, column->component);
    bool by_row = column->component ? component->bulky : table->has_bulky;
    return reserve_marks(allocator, &column->marks, &column->mark_capacity, chunks) &&
           reserve_marks(allocator, &column->row_marks, &column->row_mark_capacity,
                         by_row ? rows : 0) &&
           reserve_marks(allocator, &column->field_marks, &column->field_mark_capacity,
                         rows * component->field_mark_count) &&
           (column->size == 0 || rows <= column->capacity ||
            orr_grow_array(allocator, &column->values, &column->capacity, rows, column->size));
}

static bool reserve_values(orr_world *world, const orr__table *table, orr__column *column,
                           size_t rows) {
    size_t number = (size_t)(table - world->storage.tables.items);
    if (!ORR_EXTEND(&world->allocator, &world->storage.cells, (size_t)column->component + 1)) {
        return false;
    }
    orr__cells *cells = &world->storage.cells.items[column->component];
    if (!ORR_EXTEND(&world->allocator, cells, number + 1)) {
        return false;
    }
    bool reserved = reserve_column(world, table, column, rows);
    cells->items[number] = (orr__location){column->values, column->size, column->marks};
    return reserved;
}

bool orr__reserve_rows(orr_world *world, orr__table *table, size_t count) {
    if (count <= table->capacity) {
        return true;
    }
    size_t capacity = ORR_MAX(count, ORR_MAX((size_t)table->capacity * 2, 4));
    bool reserved = reserve_column(world, table, table->columns, capacity);
    table->entities = (orr_entity *)table->columns->values;
    for (uint32_t i = 1; reserved && i < table->column_count; i++) {
        reserved = i < table->value_end
                       ? reserve_values(world, table, &table->columns[i], capacity)
                       : reserve_column(world, table, &table->columns[i], capacity);
    }
    table->capacity = reserved ? (uint32_t)capacity : table->capacity;
    return reserved || ORR_FAIL_MEMORY(&world->error);
}

void orr__mark_rows_from(const orr__table *table, uint32_t first, uint64_t mark) {
    for (uint32_t row = first, count; row < table->count; row += count) {
        count = ORR_MIN(table->count - row, ORR_CHUNK_ROWS - row % ORR_CHUNK_ROWS);
        orr__mark_rows(&table->columns[0], row, count, mark);
    }
}

static void forget_signature(orr__storage *storage, uint32_t table) {
    uint64_t key = key_after(storage->tables.items[table].signature);
    while (orr_map_get(&storage->by_signature, key) != table) {
        key = key_after(key);
    }
    orr_map_remove(&storage->by_signature, key);
}

void orr__drop_tables_from(orr_world *world, size_t count) {
    orr__storage *storage = &world->storage;
    if (storage->tables.count <= count) {
        return;
    }
    while (storage->tables.count > count) {
        uint32_t last = (uint32_t)--storage->tables.count;
        if (last >= ORR__FIRST_TABLE) {
            forget_signature(storage, last);
        }
        free_table(world, &storage->tables.items[last]);
    }
    for (size_t i = 0; i < storage->cells.count; i++) {
        size_t *listed = &storage->cells.items[i].count;
        *listed = ORR_MIN(*listed, count);
    }
    for (size_t i = 0; i < count; i++) {
        const orr__table *table = &storage->tables.items[i];
        for (orr__slot *slot = table->slots; slot < table->slots + table->slot_count; slot++) {
            slot->edge = slot->edge < count ? slot->edge : 0;
        }
    }
}
