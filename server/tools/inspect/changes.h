// Where two unpacked values differ.
#pragma once

#include "values.h"

// The way to a part of a value. The whole value's is NULL.
typedef struct value_path {
    const struct value_path *outer;
    const msgpack_object *key; // NULL for an item of a list
    uint32_t index;
} value_path;

// Either side is NULL if it is absent.
typedef void (*change_visitor)(void *context, const value_path *path, const msgpack_object *a,
                               const msgpack_object *b);

// Visits the smallest parts that differ. An item that was inserted or removed is one change, and
// does not make those after it differ. False when out of memory.
bool tools__each_change(const value_path *path, const msgpack_object *a, const msgpack_object *b,
                        change_visitor visit, void *context);

// Prints `slots[3].count`, with a dot before it if it `continues` a name.
void tools__print_path(FILE *out, const value_path *path, bool continues);

// `["slots", 3, "count"]`, or NULL when out of memory.
json_t *tools__path_json(const value_path *path);
