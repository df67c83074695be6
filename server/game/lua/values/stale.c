#include "values/stale.h"

#include "calls/calls.h"

#include <support/preview.h>

static script__use *use_of(lua_State *lua, orr_component component, orr_entity entity) {
    script__state *script = script__of(lua);
    uint64_t serial = script__outermost_serial(lua);
    uint64_t hash = entity + (uint64_t)component * 97;
    script__use *use = &script->uses[hash % ORR_COUNT_OF(script->uses)];
    if (use->serial != serial || use->entity != entity || use->component != component) {
        *use = (script__use){serial, entity, component};
    }
    return use;
}

void script__note_read(lua_State *lua, const script__whole *whole, const orr_path *path) {
    if (whole->origin == SCRIPT__FROM_GET && !whole->target) {
        use_of(lua, whole->shape->component, whole->entity)->read |= script__fields_at(path);
    }
}

void script__note_edit(lua_State *lua, const script__whole *whole, const orr_path *path) {
    use_of(lua, whole->shape->component, whole->entity)->written |= script__fields_at(path);
}

void script__note_write(lua_State *lua, const script__whole *whole, const orr_path *path) {
    orr_component component = whole->shape->component;
    if (whole->origin == SCRIPT__FROM_TERM && whole->entity &&
        script__may_be_edited(lua, component) &&
        orr_queued_fields(script__world(lua), whole->entity, component) & script__fields_at(path) &&
        !script__has_warned(lua)) {
        script__warn(lua,
                     "this write to %s will be overwritten at the sync by a change that is already "
                     "queued: to keep both, use world:edit(entity, %s) here too",
                     orr_format_path(path, 1).text, whole->shape->type->name);
    }
}

// Sets that are merged lose nothing, and nor does one that follows a sync or a rollback.
static const orr_field *find_lost(const orr_world *world, const script__shape *shape,
                                  orr_entity entity, orr_field_mask fields) {
    const orr_component_desc *options = &orr_describe(world, shape->component)->options;
    if (options->counted || options->callbacks.merge) {
        return NULL;
    }
    for (uint32_t i = 0; i < shape->type->field_count; i++) {
        if (fields >> i & 1 && shape->type->fields[i].merge == ORR_MERGE_LAST &&
            orr_queued_fields(world, entity, shape->component) >> i & 1) {
            return &shape->type->fields[i];
        }
    }
    return NULL;
}

void script__note_set(lua_State *lua, const script__shape *shape, orr_entity entity,
                      orr_field_mask fields) {
    script__use *use = use_of(lua, shape->component, entity);
    orr_field_mask suspect = fields & use->written & use->read;
    use->written |= fields;
    if (!suspect || script__has_warned(lua)) {
        return;
    }
    const orr_field *lost = find_lost(script__world(lua), shape, entity, suspect);
    if (lost) {
        const char *name = shape->type->name;
        script__warn(lua,
                     "this set of %s.%s overwrites an earlier change that world:get does not show "
                     "until the sync: to keep both, use world:edit(entity, %s)",
                     name, lost->name, name);
    }
}

void script__note_use(lua_State *lua, orr_entity entity, orr_component component,
                      orr_field_mask read, orr_field_mask written) {
    script__use *use = use_of(lua, component, entity);
    use->read |= read;
    use->written |= written;
}
