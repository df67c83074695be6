// Declaring components and relations.
#pragma once

#include <orrery/world.h>

// Numbered from 1 in order of definition. 0 is no component.
typedef uint32_t orr_component;

enum {
    ORR_MAX_COMPONENTS = 4096
};

// Every world has these.
enum {
    ORR_OWNER = 1, // Owner {client: u32}
    ORR_NAME,      // Name {name: string}
    ORR_CHILD_OF,  // an exclusive relation that cascades
};

typedef struct {
    uint32_t client;
} orr_owner;

typedef enum {
    ORR_REPLICATE_ALL,
    ORR_REPLICATE_OWNER,
    ORR_REPLICATE_NONE,
} orr_replicate;

// Zero means the default.
typedef struct {
    const char *name;
    const orr_field_desc *fields; // NULL for a tag
    size_t size;                  // sizeof your struct, to have the fields checked against it
    const void *defaults;         // a whole value; zeros

    bool relation;
    bool exclusive;     // at most one target
    bool cascade;       // holders die with their target
    bool one_frame;     // removed at the end of the tick
    bool counted;       // a tag that stays until removed as often as added; reads as {count: u32}
    bool transient;     // never saved or hashed
    bool spatial;       // its fields x, y and optionally z place the entity; one such in a world
    orr_component base; // counts as this one in queries, and starts with the same fields

    orr_replicate replicate;
    double step; // clients get its floats rounded to a multiple of this; 1e-30 to 1e30
} orr_component_desc;

typedef struct {
    const orr_type *type;
    orr_component_desc options; // as declared, with its pointers into the world's own copies
    bool internal;              // the engine's own: its name starts with "orrery."
    bool signal;                // declared by orr_define_signal
} orr_component_info;

// Defining a component again is harmless if identical, and an error otherwise.
orr_component orr_define(orr_world *world, const orr_component_desc *desc);

// 0, and no error, if there is none of that name.
orr_component orr_find_component(const orr_world *world, const char *name);

// Components are numbered 1 to this.
uint32_t orr_component_count(const orr_world *world);

// NULL for an unknown component. Valid while the component exists.
const orr_component_info *orr_describe(const orr_world *world, orr_component component);
