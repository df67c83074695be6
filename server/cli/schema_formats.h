// A schema as source code, on standard output.
#pragma once

#include <protocol/schema.h>

typedef struct {
    const char *name;
    const orr_schema *schema;
    const msgpack_object *as_sent;
    const orr_type *input; // or NULL
} declared_game;

typedef bool (*schema_printer)(const declared_game *game, orr_error *error);

bool cli__print_typescript(const declared_game *game, orr_error *error);
bool cli__print_header(const declared_game *game, orr_error *error);
