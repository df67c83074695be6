// Turning an image's values into the world's.
#include "snapshot/image.h"
#include "snapshot/reader.h"
#include "types/convert.h"
#include "types/type.h"

#include <inttypes.h>

// One saved value on its way.
typedef struct {
    orr__source *source;
    orr_entity holder;
    char *saved; // laid out as in the image
    char *value; // as in the world
} passage;

static bool refuse(orr_world *world, const passage *moving, const orr_field *from,
                   const orr_field *to) {
    char value[160];
    orr__print_items(value, sizeof value, from, orr_field_items(from, moving->saved));
    if (to) {
        orr_set_error(&world->error, ORR_BAD_ARGS,
                      "was %s and is now %s, which cannot hold entity %" PRIu64 "'s %s", from->type,
                      to->type, moving->holder, value);
    } else {
        orr_set_error(&world->error, ORR_BAD_ARGS,
                      "is no longer saved, so entity %" PRIu64
                      " would lose %s (if it was renamed, say so with `was`)",
                      moving->holder, value);
    }
    const orr_error reason = world->error;
    return ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\": field \"%s\" %s",
                    moving->source->component->info.type->name, to ? to->name : from->name,
                    reason.message);
}

// False only when out of memory.
static bool convert_field(orr_world *world, const passage *moving, const orr_field *from,
                          const orr_field *to, bool *whole) {
    orr_list items = orr_field_items(from, moving->saved);
    char *place = moving->value + to->offset;
    uint32_t count = to->count;
    *whole = items.count == 0;
    if (items.count > 0 && !orr__converts(to->scalar, from->scalar)) {
        return true;
    }
    if (to->shape == ORR_LIST) {
        count = items.count;
        place = orr__scratch_array(world, count, orr_scalar_size(to->scalar));
        if (!place) {
            return false;
        }
        memset(place, 0, (size_t)count * orr_scalar_size(to->scalar));
        memcpy(moving->value + to->offset, &(orr_list){place, count}, sizeof(orr_list));
    }
    *whole = orr__convert_items(to, place, count, from, items);
    return true;
}

static bool convert(orr__reader *reader, const passage *moving) {
    const orr_type *saved = moving->source->type;
    for (uint32_t i = 0; i < saved->field_count; i++) {
        orr__fate *fate = &moving->source->fates[i];
        const orr_field *from = &saved->fields[i];
        const orr_field *to = fate->heir;
        bool whole = false;
        if (!to && moving->source->is_split) {
            continue;
        }
        if (to && to->scalar == from->scalar && to->shape == from->shape &&
            to->size == from->size) {
            memcpy(moving->value + to->offset, moving->saved + from->offset, to->size);
            continue;
        }
        if (to && !convert_field(reader->world, moving, from, to, &whole)) {
            return false;
        }
        if (!whole && !(to ? reader->options.lossy : orr__may_drop(reader))) {
            return refuse(reader->world, moving, from, to);
        }
        fate->lost += !whole;
    }
    return true;
}

static bool own_copy(orr_world *world, const orr__component *component, void *place,
                     const void *value) {
    const orr_component_callbacks *callbacks = &component->info.options.callbacks;
    memcpy(place, component->info.type->defaults, component->size);
    if (!orr_copy_value(&world->heap, component->info.type, place, value, ORR_ALL_FIELDS)) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    if (callbacks->retain) {
        callbacks->retain(place, callbacks->context);
    }
    return true;
}

static bool same_field(const orr_field *field, const void *a, const void *b) {
    return orr_same_value(&(orr_type){.fields = field, .field_count = 1}, a, b);
}

// A field may have a value from both sources, if it was renamed with no `was` and has one now. A
// default gives way to the other value.
static bool combine_field(orr__reader *reader, const passage *moving, orr__fate *fate,
                          char *combined) {
    const orr_type *type = moving->source->component->info.type;
    const orr_field *field = fate->heir;
    if (same_field(field, moving->value, type->defaults) ||
        same_field(field, moving->value, combined)) {
        return true;
    }
    if (same_field(field, combined, type->defaults)) {
        memcpy(combined + field->offset, moving->value + field->offset, field->size);
        return true;
    }
    fate->lost++;
    return reader->options.lossy || ORR_FAIL(&reader->world->error, ORR_BAD_ARGS,
                                             "\"%s\": field \"%s\" of entity %" PRIu64
                                             " has one value now, and another that was set aside",
                                             type->name, field->name, moving->holder);
}

static bool patch(orr__reader *reader, const passage *moving, void *place) {
    orr_world *world = reader->world;
    const orr__source *source = moving->source;
    size_t size = source->component->size;
    char *combined = orr__scratch_array(world, 2, size);
    if (!combined) {
        return false;
    }
    memcpy(combined, place, size);
    for (uint32_t i = 0; i < source->type->field_count; i++) {
        if (source->fates[i].heir && !combine_field(reader, moving, &source->fates[i], combined)) {
            return false;
        }
    }
    char *owned = combined + size;
    if (!own_copy(world, source->component, owned, combined)) {
        return false;
    }
    orr__drop_value(world, source->component, place, ORR_ALL_FIELDS);
    memcpy(place, owned, size);
    return true;
}

static bool decode(orr__reader *reader, const passage *moving, void *place) {
    const orr__component *component = moving->source->component;
    const orr_type *type = component->info.type;
    const orr_component_callbacks *callbacks = &component->info.options.callbacks;
    const orr_string *encoded = (const orr_string *)moving->saved;
    memcpy(place, type->defaults, type->size);
    if (callbacks->decode(place, encoded->text, encoded->size, callbacks->context)) {
        return true;
    }
    moving->source->fates->lost++;
    return reader->options.lossy ? own_copy(reader->world, component, place, type->defaults)
                                 : ORR_FAIL(&reader->world->error, ORR_DAMAGED,
                                            "entity %" PRIu64 "'s saved \"%s\" cannot be decoded",
                                            moving->holder, type->name);
}

static bool load_value(orr__reader *reader, orr__source *source, orr_entity holder, void *place) {
    orr_world *world = reader->world;
    bool was_saved = orr__has_values(reader, source);
    passage moving = {source, holder, orr__scratch_array(world, 1, source->type->size)};
    if (!moving.saved || (was_saved && !orr__read_value(reader, source->type, moving.saved))) {
        return false;
    }
    if (source->role == ORR__SKIPS) {
        return true;
    }
    if (!source->component) {
        return orr__may_drop(reader) ||
               ORR_FAIL(&world->error, ORR_BAD_ARGS,
                        "\"%s\" is no longer declared, so entity %" PRIu64
                        " would lose it (if it was renamed, say so with `was`)",
                        source->desc.name, holder);
    }
    if (source->decodes && place && source->role == ORR__FILLS) {
        return decode(reader, &moving, place);
    }
    const orr_type *type = source->component->info.type;
    moving.value = orr__scratch_array(world, 1, type->size);
    if (!moving.value) {
        return false;
    }
    memcpy(moving.value, type->defaults, type->size);
    if (was_saved && !convert(reader, &moving)) {
        return false;
    }
    return !place ||
           (source->role == ORR__PATCHES ? patch(reader, &moving, place)
                                         : own_copy(world, source->component, place, moving.value));
}

static bool loads_as_it_is(const orr__source *source) {
    for (uint32_t i = 0; i < source->type->field_count; i++) {
        if (source->type->fields[i].scalar == ORR_BOOL) {
            return false;
        }
    }
    return source->role == ORR__FILLS && source->same_layout && orr__is_dense(source->type) &&
           !source->component->info.options.callbacks.retain;
}

bool orr__load_values(orr__reader *reader, orr__source *source, char *values,
                      orr_entities holders) {
    orr_world *world = reader->world;
    size_t size = values ? source->component->size : 0;
    source->count += holders.count;
    if (!reader->is_layout && loads_as_it_is(source) && size == source->type->size) {
        return orr__read(reader, values, holders.count * size);
    }
    size_t position = world->scratch.position;
    for (size_t i = 0; i < holders.count; i++) {
        bool loaded = load_value(reader, source, holders.ids[i], size ? values + i * size : NULL);
        world->scratch.position = position;
        if (!loaded) {
            while (size && source->role == ORR__FILLS && i-- > 0) {
                orr__drop_value(world, source->component, values + i * size, ORR_ALL_FIELDS);
            }
            return false;
        }
    }
    return true;
}
