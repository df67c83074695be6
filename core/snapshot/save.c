#include "snapshot/writer.h"

#include <support/adopt.h>

static uint32_t flags_of(const orr__component *component) {
    const bool *options[] = ORR__IMAGE_OPTIONS(&component->info.options);
    uint32_t flags = (component->info.signal ? ORR__IMAGE_SIGNAL : 0) |
                     (component->hides ? ORR__IMAGE_HIDING : 0) |
                     (component->declared ? ORR__IMAGE_DECLARED : 0);
    for (uint32_t i = 0; i < ORR_COUNT_OF(options); i++) {
        flags |= (uint32_t)*options[i] << i;
    }
    return flags;
}

static void put_field(orr__writer *writer, const char *name, const char *type, orr_merge merge) {
    orr__put_name(writer, name);
    orr__put_name(writer, type);
    ORR__PUT(writer, uint8_t, merge);
}

static void put_fields(orr__writer *writer, const orr_type *type) {
    ORR__PUT(writer, uint32_t, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        put_field(writer, type->fields[i].name, type->fields[i].type, type->fields[i].merge);
    }
    orr__put_value(writer, type, type->defaults);
}

static void put_types(orr__writer *writer, const orr_type_set *types) {
    ORR__PUT(writer, uint32_t, types->count);
    for (size_t i = 0; i < types->count; i++) {
        const orr_form *form = types->items[i];
        orr__put_name(writer, form->name);
        ORR__PUT(writer, uint32_t, form->count);
        for (uint32_t j = 0; j < form->count; j++) {
            orr__put_name(writer, form->members[j].name);
        }
        if (form->type) {
            put_fields(writer, form->type);
        }
    }
}

static uint32_t version_needed_by(const orr_world *world) {
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        if (orr_has_nested_field(orr_describe(world, number)->type)) {
            return ORR__IMAGE_VERSION;
        }
    }
    return ORR__FLAT_IMAGE_VERSION;
}

static void put_component(orr__writer *writer, const orr__component *component, uint32_t version) {
    const orr_type *type = component->info.type;
    const orr_component_desc *options = &component->info.options;
    orr__put_name(writer, type->name);
    ORR__PUT(writer, uint32_t, flags_of(component));
    ORR__PUT(writer, uint8_t, options->replicate);
    ORR__PUT(writer, double, options->step);
    ORR__PUT(writer, uint32_t, options->base);
    ORR__PUT(writer, uint64_t, orr_alive(writer->world, component->entity) ? component->entity : 0);
    if (version != ORR__FLAT_IMAGE_VERSION) {
        put_types(writer, orr_types_used_by(type));
    }
    if (component->opaque) {
        ORR__PUT(writer, uint32_t, 1);
        put_field(writer, "encoded", "bytes", ORR_MERGE_LAST);
        ORR__PUT(writer, uint32_t, 0);
    } else {
        put_fields(writer, type);
    }
}

static void put_table(orr__writer *writer, const orr__table *table) {
    uint32_t component_count = table->column_count - 1U;
    ORR__PUT(writer, uint32_t, component_count);
    for (uint32_t i = 0; i < component_count; i++) {
        ORR__PUT(writer, uint32_t, table->components[i]);
    }
    orr__put_ids(writer, (orr_entities){orr__entities_of(table), table->count});
    for (uint32_t i = 0; i < component_count; i++) {
        orr__put_column(writer, table, table->components[i]);
    }
}

static void put_systems(orr__writer *writer, const orr__schedule *schedule) {
    ORR__PUT(writer, uint32_t, schedule->count + schedule->unclaimed.count);
    for (const orr__system *system = schedule->first; system; system = system->next) {
        if (system->status != ORR__REMOVED) {
            orr__put_system(writer, &system->state);
        }
    }
    for (size_t i = 0; i < schedule->unclaimed.count; i++) {
        orr__put_system(writer, &schedule->unclaimed.items[i]);
    }
}

static orr_status save(orr_world *world, orr_write_fn write, void *context, bool is_layout) {
    if (!orr__check_synced(world, "save") || !orr__start_systems(world)) {
        return orr__report(world);
    }
    orr__writer writer = {world, write, context, .is_layout = is_layout};
    uint32_t version = version_needed_by(world);
    ORR__PUT(&writer, uint32_t, ORR__IMAGE_MAGIC);
    ORR__PUT(&writer, uint32_t, version);
    orr__put_timeline(&writer);
    ORR__PUT(&writer, uint32_t, orr_component_count(world));
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        put_component(&writer, orr__component_at(world, number), version);
    }
    orr__put_dead_ids(&writer);
    ORR__PUT(&writer, uint32_t, orr_table_count(world));
    for (uint32_t i = ORR__FIRST_TABLE; i < world->storage.tables.count; i++) {
        put_table(&writer, orr__table_at(world, i));
    }
    put_systems(&writer, &world->schedule);
    return orr__outcome(world, orr__flush(&writer));
}

orr_status orr_save(orr_world *world, orr_write_fn write, void *context) {
    return save(world, write, context, false);
}

orr_status orr_save_layout(orr_world *world, orr_write_fn write, void *context) {
    return save(world, write, context, true);
}
