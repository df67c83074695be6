// Saving, loading and comparing whole worlds.
#pragma once

#include <orrery/world.h>

// Returns false to stop the save.
typedef bool (*orr_write_fn)(void *context, const void *bytes, size_t size);

// Writes an image of all that is state. The command buffer must be empty.
orr_status orr_save(orr_world *world, orr_write_fn write, void *context);

// One way in which the world's declarations differ from an image's, and what a load did about it.
typedef struct {
    const char *name;    // of the component, signal, layer, system or prefab
    const char *field;   // NULL if it is about the whole
    uint64_t lost;       // how many saved values went, or are not what they were
    const char *message; // one line, which says all of that
} orr_difference;

// Zero means that a load which would lose anything is refused, by name.
typedef struct {
    // Other code saved the image, and this world's declarations win: its prefabs replace those of
    // the same name, and the components and signals that only the old game declared are dropped.
    // Otherwise they are defined from the image, as those that a transaction (an edit) or a tick
    // defined always are. If memory runs out as the prefabs are replaced, the load fails, and
    // stands.
    bool changed_game;

    bool may_drop; // the values of a field or component that is no longer declared may go
    bool lossy;    // that, and a value that does not fit is rounded, cut short or else defaulted

    // Told of each difference, once the load has succeeded. It must not change the world.
    void (*on_difference)(const orr_difference *difference, void *context);
    void *context;

    // The values of a field or component that is no longer declared stay in the world, hidden,
    // whatever the options above allow. Any load gives them back once they are declared again, and
    // only one that is `lossy`, and not this, forgets them.
    bool set_aside;

    bool keep_transient; // an entity that the image has too keeps its transient values
} orr_load_desc;

// Syncs, then replaces the state, with its tick, seed and rate. Components, fields and systems
// match by name, or else by `was`. A new field has its default, and a retyped one converts if each
// value fits. An image that is bad or refused leaves the world as it was. `desc` may be NULL.
orr_status orr_load_with(orr_world *world, const void *image, size_t size,
                         const orr_load_desc *desc);
orr_status orr_load(orr_world *world, const void *image, size_t size);

// Over logical values: the same for the same state on any machine.
uint64_t orr_hash(orr_world *world);
