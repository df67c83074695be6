// Matching an image's components with the world's.
#include "components/options.h"
#include "snapshot/image.h"
#include "snapshot/reader.h"
#include "types/type.h"

// A description that the world would refuse from a caller is damage when it comes from an image.
static bool refuse_description(orr__reader *reader) {
    orr_error *error = &reader->world->error;
    return error->code == ORR_BAD_ARGS && orr__damaged(reader, error->message);
}

static bool read_fields(orr__reader *reader, orr_field_desc *fields) {
    uint32_t count = 0;
    if (!orr__read_count(reader, &count, 1, ORR_MAX_FIELDS)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint8_t merge = 0;
        fields[i].name = orr__read_name(reader);
        fields[i].type = fields[i].name ? orr__read_name(reader) : NULL;
        if (!fields[i].type || !ORR__READ(reader, &merge)) {
            return false;
        }
        fields[i].merge = merge;
    }
    return true;
}

static bool read_options(orr__reader *reader, orr_component_desc *desc, uint32_t *flags) {
    uint8_t replicate = 0;
    uint32_t base = 0;
    if (!ORR__READ(reader, flags) || !ORR__READ(reader, &replicate) ||
        !ORR__READ(reader, &desc->step) || !ORR__READ(reader, &base)) {
        return false;
    }
    if (base >= reader->sources.count || *flags >= 2 * ORR__IMAGE_HIDING) {
        return orr__damaged(reader, "a component has an unknown base or option");
    }
    bool *options[] = ORR__IMAGE_OPTIONS(desc);
    for (uint32_t i = 0; i < ORR_COUNT_OF(options); i++) {
        *options[i] = *flags >> i & 1;
    }
    desc->replicate = replicate;
    desc->base = base ? reader->sources.items[base - 1].component->number : 0;
    return true;
}

static bool same_layout(const orr_type *a, const orr_type *b) {
    for (uint32_t i = 0; i < a->field_count && i < b->field_count; i++) {
        if (strcmp(a->fields[i].name, b->fields[i].name) != 0 ||
            strcmp(a->fields[i].type, b->fields[i].type) != 0) {
            return false;
        }
    }
    return a->field_count == b->field_count && a->size == b->size;
}

static bool check_fields(const orr__source *source, orr_error *error) {
    const orr_type *type = source->component->info.type;
    if (source->component->opaque) {
        return (source->type->field_count == 1 &&
                strcmp(source->type->fields->type, "bytes") == 0) ||
               ORR_FAIL(error, ORR_BAD_ARGS, "it is opaque, and was not when it was saved");
    }
    for (const orr_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const orr_field *old = orr_find_field(source->type, field->name);
        if (old && (old->shape != field->shape || old->count != field->count ||
                    (old->scalar != field->scalar &&
                     !(orr__is_number(old->scalar) && orr__is_number(field->scalar))))) {
            return ORR_FAIL(error, ORR_BAD_ARGS,
                            "field \"%s\" was saved as %s, and cannot become %s", field->name,
                            old->type, field->type);
        }
    }
    return true;
}

static bool check_compatible(const orr__source *source, const orr_component_desc *saved,
                             uint32_t flags, orr_error *error) {
    const orr_component_info *info = &source->component->info;
    if (saved->relation != info->options.relation) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "it %s a relation when it was saved",
                        saved->relation ? "was" : "was not");
    }
    if (((flags & ORR__IMAGE_SIGNAL) != 0) != info->signal) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "it %s a signal when it was saved",
                        info->signal ? "was not" : "was");
    }
    return source->transient || info->options.transient || check_fields(source, error);
}

static bool match(orr__reader *reader, orr__source *source, orr_component_desc *desc,
                  uint32_t flags) {
    orr_world *world = reader->world;
    orr_component number = orr_find_component(world, desc->name);
    if (!number) {
        // A merge by function is the game's, and is not here.
        desc->merge_stored &= orr__merges(desc, source->type);
        number = orr__define(world, desc,
                             ORR__DEFINE_INTERNAL |
                                 (flags & ORR__IMAGE_SIGNAL ? ORR__DEFINE_SIGNAL : 0) |
                                 (flags & ORR__IMAGE_HIDING ? ORR__DEFINE_HIDING : 0));
        if (!number) {
            return false;
        }
    }
    for (const orr__source *other = reader->sources.items; other < source; other++) {
        if (other->component->number == number) {
            return orr__damaged(reader, "it describes a component twice");
        }
    }
    source->component = orr__component_at(world, number);
    source->same_layout = same_layout(source->type, source->component->info.type);
    return check_compatible(source, desc, flags, &world->error) ||
           ORR_FAIL_IN(&world->error, "\"%s\"", desc->name);
}

static bool read_component(orr__reader *reader, orr__source *source) {
    orr_world *world = reader->world;
    orr_field_desc fields[ORR_MAX_FIELDS + 1] = {0};
    orr_component_desc desc = {.name = orr__read_name(reader), .fields = fields};
    uint32_t flags = 0;
    if (!desc.name || !read_options(reader, &desc, &flags) || !ORR__READ(reader, &source->entity) ||
        !read_fields(reader, fields)) {
        return false;
    }
    source->transient = desc.transient;
    source->type = orr_create_type(&world->heap, desc.name, fields, NULL, &world->error);
    if (!source->type) {
        return refuse_description(reader);
    }
    void *defaults = orr__scratch_array(world, 1, source->type->size);
    desc.defaults = defaults;
    return defaults && orr__read_value(reader, source->type, defaults) &&
           match(reader, source, &desc, flags);
}

bool orr__read_schema(orr__reader *reader) {
    orr_world *world = reader->world;
    uint32_t count = 0;
    if (!orr__read_count(reader, &count, 1, ORR_MAX_COMPONENTS)) {
        return false;
    }
    size_t position = world->scratch.position;
    for (uint32_t i = 0; i < count; i++) {
        if (!ORR_PUSH(&world->heap, &reader->sources, (orr__source){0})) {
            return ORR_FAIL_MEMORY(&world->error);
        }
        if (!read_component(reader, &reader->sources.items[i])) {
            return false;
        }
        world->scratch.position = position;
    }
    return true;
}
