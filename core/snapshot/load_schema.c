// Reading an image's components.
#include "snapshot/image.h"
#include "snapshot/reader.h"
#include "types/type.h"

// A description that the world would refuse from a caller is damage when it comes from an image.
static bool refuse_description(orr__reader *reader) {
    orr_error *error = &reader->world->error;
    return error->code == ORR_BAD_ARGS && orr__damaged(reader, error->message);
}

static bool read_fields(orr__reader *reader, orr__source *source) {
    uint32_t count = 0;
    if (!orr__read_count(reader, &count, 1, ORR_MAX_FIELDS)) {
        return false;
    }
    orr_field_desc *fields = orr__scratch_array(reader->world, count + 1, sizeof *fields);
    source->fates = fields ? orr__scratch_array(reader->world, count, sizeof(orr__fate)) : NULL;
    if (!source->fates) {
        return false;
    }
    source->desc.fields = memset(fields, 0, (count + 1) * sizeof *fields);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t merge = 0;
        source->fates[i] = (orr__fate){0};
        fields[i].name = orr__read_name(reader);
        fields[i].type = fields[i].name ? orr__read_name(reader) : NULL;
        if (!fields[i].type || !ORR__READ(reader, &merge)) {
            return false;
        }
        fields[i].merge = merge;
    }
    return true;
}

static bool read_options(orr__reader *reader, orr__source *source) {
    orr_component_desc *desc = &source->desc;
    uint8_t replicate = 0;
    if (!ORR__READ(reader, &source->flags) || !ORR__READ(reader, &replicate) ||
        !ORR__READ(reader, &desc->step) || !ORR__READ(reader, &desc->base)) {
        return false;
    }
    if (desc->base >= reader->sources.count || source->flags >= 2 * ORR__IMAGE_DECLARED) {
        return orr__damaged(reader, "a component has an unknown base or option");
    }
    bool *options[] = ORR__IMAGE_OPTIONS(desc);
    for (uint32_t i = 0; i < ORR_COUNT_OF(options); i++) {
        *options[i] = source->flags >> i & 1;
    }
    desc->replicate = replicate;
    return true;
}

static bool read_component(orr__reader *reader, orr__source *source) {
    orr_world *world = reader->world;
    orr_component_desc *desc = &source->desc;
    desc->name = orr__read_name(reader);
    if (!desc->name || !read_options(reader, source) || !ORR__READ(reader, &source->entity) ||
        !read_fields(reader, source)) {
        return false;
    }
    source->type = orr_create_type(&world->heap, desc->name, desc->fields, NULL, &world->error);
    if (!source->type) {
        return refuse_description(reader);
    }
    for (const orr__source *other = reader->sources.items; other < source; other++) {
        if (strcmp(other->desc.name, desc->name) == 0) {
            return orr__damaged(reader, "it describes a component twice");
        }
    }
    void *defaults = orr__scratch_array(world, 1, source->type->size);
    desc->defaults = defaults;
    return defaults && orr__read_value(reader, source->type, defaults);
}

bool orr__read_schema(orr__reader *reader) {
    orr_world *world = reader->world;
    uint32_t count = 0;
    if (!orr__read_count(reader, &count, 1, ORR_MAX_COMPONENTS)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (!ORR_PUSH(&world->heap, &reader->sources, (orr__source){0})) {
            return ORR_FAIL_MEMORY(&world->error);
        }
        if (!read_component(reader, &reader->sources.items[i])) {
            return false;
        }
    }
    return true;
}
