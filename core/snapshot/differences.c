// Telling what a load made of declarations that had changed.
#include "layers/layer.h"
#include "snapshot/image.h"
#include "snapshot/reader.h"

#include <inttypes.h>
#include <stdio.h>

void orr__tell(const orr_load_desc *options, orr_difference difference, const char *format, ...) {
    orr_error text;
    va_list arguments;
    va_start(arguments, format);
    orr_set_error_list(&text, ORR_OK, format, arguments);
    va_end(arguments);
    if (difference.lost > 0) {
        size_t used = strlen(text.message);
        snprintf(text.message + used, sizeof text.message - used, " (%" PRIu64 " %s lost)",
                 difference.lost, difference.lost == 1 ? "value" : "values");
    }
    difference.message = text.message;
    if (options->on_difference) {
        options->on_difference(&difference, options->context);
    }
}

static void tell_of_saved_field(const orr_load_desc *options, const char *name,
                                const orr_field *saved, const orr__fate *fate) {
    const orr_field *heir = fate->heir;
    if (!heir) {
        orr__tell(options, (orr_difference){name, saved->name, fate->lost},
                  "\"%s\": field \"%s\" is dropped", name, saved->name);
        return;
    }
    if (strcmp(saved->name, heir->name) != 0) {
        orr__tell(options, (orr_difference){name, heir->name}, "\"%s\": field \"%s\" was \"%s\"",
                  name, heir->name, saved->name);
    }
    if (strcmp(saved->type, heir->type) != 0) {
        orr__tell(options, (orr_difference){name, heir->name, fate->lost},
                  "\"%s\": field \"%s\" was %s and is now %s", name, heir->name, saved->type,
                  heir->type);
    }
}

static void tell_of_fields(const orr_load_desc *options, const orr__source *source) {
    const orr_type *type = source->component->info.type;
    orr_field_mask inherited = 0;
    for (uint32_t i = 0; i < source->type->field_count; i++) {
        const orr__fate *fate = &source->fates[i];
        inherited |= fate->heir ? (orr_field_mask)1 << (fate->heir - type->fields) : 0;
        tell_of_saved_field(options, type->name, &source->type->fields[i], fate);
    }
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!(inherited >> i & 1)) {
            orr__tell(options, (orr_difference){type->name, type->fields[i].name},
                      "\"%s\": field \"%s\" is new, and has its default", type->name,
                      type->fields[i].name);
        }
    }
}

static void tell_of_carried(const orr_load_desc *options, const orr__source *source) {
    const char *name = source->desc.name;
    if (source->flags & ORR__IMAGE_DECLARED) {
        orr__tell(options, (orr_difference){name}, "\"%s\" is not declared, and is kept as data",
                  name);
    } else if (source->entity && strncmp(name, ORR__LAYER_PREFIX, strlen(ORR__LAYER_PREFIX)) == 0) {
        name += strlen(ORR__LAYER_PREFIX);
        orr__tell(options, (orr_difference){name},
                  "layer \"%s\" is not declared, and its entities are kept", name);
    }
}

static void tell_of_component(const orr_load_desc *options, const orr__source *source) {
    if (!source->component) {
        orr__tell(options, (orr_difference){source->desc.name, NULL, source->count},
                  "\"%s\" is dropped", source->desc.name);
        return;
    }
    const char *name = source->component->info.type->name;
    if (strcmp(name, source->desc.name) != 0 && !source->component->info.internal) {
        orr__tell(options, (orr_difference){name}, "\"%s\" was \"%s\"", name, source->desc.name);
    }
    if (source->lost_pairs > 0) {
        orr__tell(options, (orr_difference){name, NULL, source->lost_pairs},
                  "\"%s\" is now exclusive, and keeps each holder's first target", name);
    }
    if (source->carried) {
        tell_of_carried(options, source);
    } else if (source->decodes && source->fates->lost > 0) {
        orr__tell(options, (orr_difference){name, NULL, source->fates->lost},
                  "\"%s\" has its default where it could not be decoded", name);
    } else if (!source->decodes && !source->desc.transient) {
        tell_of_fields(options, source);
    }
}

void orr__tell_of_components(const orr__reader *reader) {
    for (size_t i = 0; i < reader->sources.count; i++) {
        tell_of_component(&reader->options, &reader->sources.items[i]);
    }
}
