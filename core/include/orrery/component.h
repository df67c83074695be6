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

// What a component may do for itself. None of these may call the world.
typedef struct {
    // Folds the next set of a round into what the earlier ones gave, in place of the fields'
    // merges.
    void (*merge)(void *folded, const void *next, void *context);

    // For a value that owns something. `retain` is called on each copy that the world takes, and
    // `reset` on each that it lets go: one removed, replaced, destroyed or never applied.
    void (*retain)(void *value, void *context);
    void (*reset)(void *value, void *context);

    // How an opaque value is saved. `encode` returns the size that it needs, and writes only if
    // that fits. `decode` starts from the defaults, and returns false for bytes that it cannot use.
    size_t (*encode)(const void *value, void *bytes, size_t capacity, void *context);
    bool (*decode)(void *value, const void *bytes, size_t size, void *context);

    void *context;
} orr_component_callbacks;

// Zero means the default. With a `size` but no `fields` a component is opaque: clients see a tag,
// and it must either be transient or have `encode` and `decode`.
typedef struct {
    const char *name;
    const orr_field_desc *fields; // NULL for a tag
    size_t size;                  // sizeof your struct, to have the fields checked against it
    const void *defaults;         // a whole value; zeros

    bool relation;
    bool exclusive; // at most one target
    bool cascade;   // holders die with their target
    bool one_frame; // removed by the system that `clears` it, else at the end of the tick
    bool counted;   // a tag that stays until removed as often as added; reads as {count: u32}
    bool transient; // its values are never saved or hashed: a load leaves the defaults
    bool spatial;   // its fields x, y and optionally z place the entity; one such in a world
    bool extent; // its x, y and optionally z are half the sides of a box about that place; one such
    orr_component base; // counts as this one in queries, and starts with the same fields
    bool merge_stored;  // a merge starts from the stored value, not from the round's first set
    orr_component_callbacks callbacks;

    orr_replicate replicate;
    double step; // clients get its floats rounded to a multiple of this; 1e-30 to 1e30

    const char *was; // its former name, for loading an image that lacks this one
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

// The entity that holds a component's own components, spawned when first asked for. It is internal,
// so ordinary queries do not match it.
orr_entity orr_component_entity(orr_world *world, orr_component component);
