#include "world/world.h"

bool orr__start_storage(orr_world *world) {
    orr__storage *storage = &world->storage;
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        const orr__component *component = orr__component_at(world, number);
        if (component->info.options.relation && component->relation == storage->relations.count &&
            !ORR_PUSH(&world->allocator, &storage->relations, orr__empty_pairs(component))) {
            return ORR_FAIL_MEMORY(&world->error);
        }
    }
    // ORR__DEAD and ORR__UNBORN are the first two tables.
    return (ORR_EXTEND(&world->allocator, &storage->ids.records, 1) ||
            ORR_FAIL_MEMORY(&world->error)) &&
           orr__add_table(world, NULL, 0, 0) && orr__add_table(world, NULL, 0, 0);
}

void orr__free_storage(orr_world *world) {
    orr__storage *storage = &world->storage;
    orr__free_list_logs(world);
    orr__drop_tables_from(world, 0);
    for (size_t i = 0; i < storage->relations.count; i++) {
        orr__free_pairs(world, &storage->relations.items[i]);
    }
    for (size_t i = 0; i < storage->cells.count; i++) {
        ORR_FREE_ARRAY(&world->allocator, &storage->cells.items[i]);
    }
    ORR_FREE_ARRAY(&world->allocator, &storage->cells);
    ORR_FREE_ARRAY(&world->allocator, &storage->relations);
    ORR_FREE_ARRAY(&world->allocator, &storage->tables);
    ORR_FREE_ARRAY(&world->allocator, &storage->ids.records);
    orr_map_free(&world->allocator, &storage->by_signature);
    orr_map_free(&world->allocator, &storage->names);
}

void orr__cancel_reservations(orr__storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        storage->tables.items[i].incoming = 0;
    }
    for (size_t i = 0; i < storage->relations.count; i++) {
        storage->relations.items[i].incoming = 0;
    }
}

bool orr_alive(const orr_world *world, orr_entity entity) {
    return orr__find_record(&world->storage.ids, entity) != NULL;
}

bool orr_doomed(const orr_world *world, orr_entity entity) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    return record && record->doomed;
}

bool orr_enabled(const orr_world *world, orr_entity entity) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    return record && !orr__table_at(world, record->table)->disabled;
}

bool orr_is_internal(const orr_world *world, orr_entity entity) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    return record && (record->internal || orr__table_at(world, record->table)->internal);
}

bool orr_has(const orr_world *world, orr_entity entity, orr_component component) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    return record && orr__column_of(orr__table_at(world, record->table), component);
}

const void *orr_get(const orr_world *world, orr_entity entity, orr_component component) {
    return orr__stored_value(world, entity, component);
}

orr_component orr_next_component(const orr_world *world, orr_entity entity, orr_component after) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    const orr__table *table = orr__table_at(world, record ? record->table : ORR__DEAD);
    for (uint32_t i = 0; i + 1 < table->column_count; i++) {
        orr_component component = table->components[i];
        if (component > after && !orr_describe(world, component)->internal) {
            return component;
        }
    }
    return 0;
}

uint32_t orr_index_count(const orr_world *world) {
    return (uint32_t)world->storage.ids.records.count;
}

orr_entity orr_newest_id(const orr_world *world, uint32_t index) {
    const orr__record *record = &world->storage.ids.records.items[index];
    orr_entity id = orr__entity_at(&world->storage.ids, index);
    if (record->table != ORR__DEAD || orr__is_retired(&world->storage.ids, index)) {
        return id;
    }
    return record->generation ? id - ((orr_entity)1 << 32) : 0; // a free record holds its next id
}

uint64_t orr_storage_epoch(const orr_world *world) {
    return world->epoch;
}

uint64_t orr_next_mark(orr_world *world) {
    return world->mark++;
}

uint32_t orr_table_count(const orr_world *world) {
    return (uint32_t)world->storage.tables.count - ORR__FIRST_TABLE;
}

orr_table_view orr_view_table(const orr_world *world, uint32_t table) {
    const orr__table *source = orr__table_at(world, table + ORR__FIRST_TABLE);
    return (orr_table_view){
        .entities = orr__entities_of(source),
        .marks = source->columns[0].marks,
        .row_marks = source->columns[0].row_marks,
        .row_count = source->count,
        .column_count = source->column_count - 1U,
        .disabled = source->disabled,
        .internal = source->internal,
    };
}

orr_column_view orr_view_column(const orr_world *world, uint32_t table, uint32_t column) {
    const orr__table *source = orr__table_at(world, table + ORR__FIRST_TABLE);
    const orr__column *found = &source->columns[orr__column_of(source, source->components[column])];
    return (orr_column_view){found->component, found->values, found->marks, found->row_marks};
}
