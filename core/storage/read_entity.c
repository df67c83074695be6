// What an entity is and has, as of the last sync.
#include "world/world.h"

#include <support/engine.h>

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
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    if (!record) {
        return NULL;
    }
    const orr__table *table = orr__table_at(world, record->table);
    uint32_t column = orr__column_of(table, component);
    return column && column < table->value_end ? orr__cell(&table->columns[column], record->row)
                                               : NULL;
}
