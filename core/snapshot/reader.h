// Reading an image, which may hold anything: nothing is believed before the bytes for it are seen.
#pragma once

#include "world/world.h"

// One of the image's components, and the world's that goes by its name.
typedef struct {
    orr_type *type; // as the image describes it
    const orr__component *component;
    orr_entity entity;
    bool transient;
    bool same_layout;
} orr__source;

typedef struct {
    orr_world *world;
    const char *start;
    const char *at;
    const char *end;
    ORR_ARRAY_OF(orr__source) sources; // by the image's number, less 1
} orr__reader;

// Always false.
bool orr__damaged(orr__reader *reader, const char *what);

// NULL if the image ends first. Not aligned.
const char *orr__take(orr__reader *reader, size_t size);
bool orr__read(orr__reader *reader, void *place, size_t size);
#define ORR__READ(reader, place) orr__read(reader, place, sizeof *(place))

// Also checks that the image is long enough for so many items of at least this size.
bool orr__read_count(orr__reader *reader, uint32_t *count, size_t item_size, uint32_t most);

// In scratch memory, with a NUL after it. NULL on failure.
const char *orr__read_name(orr__reader *reader);

// What the value points at is in the image or in scratch memory.
bool orr__read_value(orr__reader *reader, const orr_type *type, void *value);

// Reads the components, and defines those that the world lacks.
bool orr__read_schema(orr__reader *reader);

// Fills `count` places with values that the world owns. After a failure, none is left to drop.
bool orr__load_values(orr__reader *reader, const orr__source *source, char *values, size_t count);

// Reads the ids and the tables into a storage that has just been started.
bool orr__load_storage(orr__reader *reader);
