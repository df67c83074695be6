// Reading an image, which may hold anything: nothing is believed before the bytes for it are seen.
#pragma once

#include "snapshot/image.h"
#include "types/restore.h"
#include "world/world.h"

#include <orrery/snapshot.h>

// What became of one of the image's fields.
typedef struct {
    const orr_field *heir; // the world's field that takes its values; NULL if they are dropped
    uint64_t lost;
    bool same_form;
    bool has_parts_aside; // a copy is set aside, since its heir lacks a field or a member
    bool regains_parts;   // it is such a copy, and its heir has some of them again
    bool needs_members;   // see orr__regains_narrowed_field
} orr__fate;

// What the name of a component that was set aside says. See aside.c.
typedef struct {
    const char *owner; // the name that it had; NULL for any other component
    bool fields_only;
    bool parts_only; // implies `fields_only`
    bool exact;      // no `was` takes it back
} orr__aside;

// What a source's values do in the table that is being read.
typedef enum {
    ORR__FILLS,
    ORR__PATCHES, // an earlier source has filled its component
    ORR__SKIPS,   // it has only fields of a component that the table's entities have lost
} orr__source_role;

// One of the image's components, and the world's that takes its values.
typedef struct orr__source {
    orr_type *type;          // as the image describes it
    orr_component_desc desc; // as the image describes it, so `base` is the image's number
    uint32_t flags;
    orr_entity entity;

    const orr__component *component; // NULL if it is dropped
    orr__fate *fates;                // by field
    bool carried;                    // the load defined it
    bool same_layout;
    bool decodes;   // opaque then and now
    uint64_t count; // of values read
    uint64_t lost_pairs;

    orr__aside aside;
    struct orr__source *rest; // reads the same bytes, and sets some fields aside
    bool is_split;            // a field with no heir is some other source's to keep
    bool stays_aside;         // its `component` is one that is set aside
    bool returns;             // it was set aside, and is declared again
    orr__source_role role;
} orr__source;

typedef struct {
    orr_world *world;
    orr_load_desc options;
    const char *start;
    const char *at;
    const char *end;
    ORR_ARRAY_OF(orr__source) sources; // by the image's number, less 1
    uint32_t declared_count;           // of the components that the world had before
    uint32_t version;
    bool is_layout;
} orr__reader;

static inline bool orr__has_values(const orr__reader *reader, const orr__source *source) {
    return !reader->is_layout && !source->desc.transient;
}

static inline bool orr__may_drop(const orr__reader *reader) {
    return reader->options.may_drop || reader->options.lossy;
}

// Sets the error, with the reader's position, and returns false.
bool orr__damaged(orr__reader *reader, const char *what);

// NULL if the image ends first. Not aligned.
const char *orr__take(orr__reader *reader, size_t size);
bool orr__read(orr__reader *reader, void *place, size_t size);
#define ORR__READ(reader, place) orr__read(reader, place, sizeof *(place))

// Reads a count, and checks that the image is long enough for so many items of at least this size.
bool orr__read_count(orr__reader *reader, uint32_t *count, size_t item_size, uint32_t most);

// Copies at most `most` bytes to scratch memory, with a NUL after them. NULL on failure.
const char *orr__read_text(orr__reader *reader, uint32_t most);

static inline const char *orr__read_name(orr__reader *reader) {
    return orr__read_text(reader, ORR__MAX_TYPE_NAME_BYTES);
}

size_t orr__least_image_bytes(const orr_form *form);

orr__converter orr__scratch_converter(orr_world *world, unsigned allowed);

// Reads a component's enums, structs, fields and defaults.
bool orr__read_type(orr__reader *reader, orr__source *source);

// Declares the enums and structs of a saved type that the world lacks, and fits the defaults in
// `desc` to those that it has.
bool orr__carry_types(orr_world *world, const orr_type *saved, orr_component_desc *desc);

// The forms that a field of a source with only parts has had. The field must have an heir.
orr__lineage orr__lineage_of(const orr__reader *reader, const orr__source *source, uint32_t field);

// What the value points at is in the image or in scratch memory.
bool orr__read_value(orr__reader *reader, const orr_type *type, void *value);

// Reads the components into scratch memory, and finds the world's component for each, or defines
// one.
bool orr__load_schema(orr__reader *reader);

// Gives a source its component, and each of its fields an heir if there is one.
void orr__match_fields(orr__source *source, const orr__component *component);

// Whether the image of an orr__reader has a component of this name.
bool orr__was_saved(const void *context, const char *name);

// Call it once the other sources are matched. It gives back what is declared again, and sets aside
// the rest.
bool orr__match_aside(orr__reader *reader, orr__source *source);
orr__aside orr__parse_aside(const char *name);

// Fills a place for each holder with a value that the world owns; `values` is NULL for a tag, and
// for a component that is dropped. After a failure, no value is left to drop. A source that
// patches changes the values that are there instead.
bool orr__load_values(orr__reader *reader, orr__source *source, char *values, orr_entities holders);

// Reads the ids and the tables into a storage that has just been started.
bool orr__load_storage(orr__reader *reader);

// Takes the transient values of the entities that both storages have.
void orr__keep_transient(orr_world *world, const orr__storage *old);

// Tells `on_difference` of one difference.
ORR_PRINTF(3, 4)
void orr__tell(const orr_load_desc *options, orr_difference difference, const char *format, ...);

// Tells `on_difference` of every difference between the image's components and the world's.
void orr__tell_of_components(const orr__reader *reader);
