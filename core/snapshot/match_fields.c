// Matching the fields of an image's component with those of the world's.
#include "snapshot/reader.h"

static const orr_field *heir_of_field(const orr__source *source, const char *name,
                                      const orr_type *type) {
    bool follows_renames = !(source->aside.fields_only && source->aside.exact);
    for (const orr_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (follows_renames && field->was && strcmp(field->was, name) == 0 &&
            !orr_find_field(source->type, field->name)) {
            return field;
        }
    }
    return orr_find_field(type, name);
}

void orr__match_fields(orr__source *source, const orr__component *component) {
    source->component = component;
    const orr_type *saved = source->type;
    const orr_type *type = component->info.type;
    bool restores = !source->desc.transient && !component->info.options.transient;
    source->decodes = restores && component->opaque && saved->field_count == 1 &&
                      strcmp(saved->fields->name, "encoded") == 0 &&
                      strcmp(saved->fields->type, "bytes") == 0;
    source->same_layout =
        restores && saved->field_count == type->field_count && saved->size == type->size;
    for (uint32_t i = 0; i < saved->field_count; i++) {
        const orr_field *heir =
            restores ? heir_of_field(source, saved->fields[i].name, type) : NULL;
        source->fates[i].heir = heir;
        source->same_layout = source->same_layout && heir && heir == &type->fields[i] &&
                              strcmp(heir->type, saved->fields[i].type) == 0;
    }
}

bool orr__was_saved(const orr__reader *reader, const char *name) {
    for (size_t i = 0; i < reader->sources.count; i++) {
        if (strcmp(reader->sources.items[i].desc.name, name) == 0) {
            return true;
        }
    }
    return false;
}
