// Fields as a script declares them, for components, events, commands and joins:
//
//     { x = "f32", hp = { "u16", default = 100 } }      in order of name
//     { { "y", "f32" }, { "x", "f32" } }                in this order
#pragma once

#include "values/read.h"

// It points into the script's table and into its own scratch, so it lasts as long as those do.
typedef struct {
    orr_field_desc fields[ORR_MAX_FIELDS + 1];
    orr_arg_limit limits[ORR_MAX_FIELDS + 1];
    uint32_t limit_count;
    const orr_type *type; // as the core will lay it out; lasts as long as the script
    void *defaults;
    script__scratch scratch;
} script__fields;

// Reads the fields at `index`, and any `defaults` in the table at `options`. `base` may be NULL.
// The scratch takes one place on the stack.
void script__read_fields(lua_State *lua, int index, int options, const char *name,
                         const orr_type *base, script__fields *fields);

// Returns a type that lasts as long as the script.
const orr_type *script__lay_out(lua_State *lua, const char *name, const orr_field_desc *descs);

extern const char *const script__merges[]; // the names of orr_merge

// Pushes the members of the table at `index`, but for its first `item_count` items.
void script__push_options(lua_State *lua, int index, int item_count);
