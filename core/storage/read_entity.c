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
    const orr__storage *storage = &world->storage;
    if (ORR__UNLIKELY((uint32_t)entity >= storage->ids.records.count ||
                      component >= storage->cells.count)) {
        return NULL;
    }
    const orr__record *record = orr__record_of(world, entity);
    const orr__cells *cells = &storage->cells.items[component];
    if (ORR__UNLIKELY(record->generation != entity >> 32 ||
                      record->table >= cells->by_table.count)) {
        return NULL;
    }
    const char *values = cells->by_table.items[record->table].values;
    return ORR__LIKELY(values) ? values + record->row * cells->size : NULL;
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
