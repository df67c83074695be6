// The components that a world knows.
#pragma once

#include "types/type.h"

#include <support/map.h>

#include <orrery/component.h>

// The built-in components that follow the public ones.
enum {
    ORR__DISABLED = ORR_CHILD_OF + 1,
    ORR__INTERNAL,
    ORR__TIMER,
    ORR__INSTANCE_OF,
    ORR__IN_LAYER,
};

typedef struct {
    uint32_t size;
    bool plain;      // a set is no more than a copy of its bytes
    bool needs_drop; // a value cannot just be forgotten
    bool bulky;      // reading a whole chunk of it is costly, so its rows have marks of their own
    bool merges;
    bool opaque;
    bool hides;                    // its tables match only the queries that name it
    bool has_derived;              // some component has it as its base
    bool declared;                 // a game defined it during set-up, and will again before a load
    orr_field_mask pointer_fields; // its strings, lists and maps, which no column may write
    uint32_t field_mark_count;     // for each row: one for each of those, but none for a relation
    uint32_t relation;             // which of the storage's pair sets is its own
    orr_component number;
    uint64_t key;      // a hash of its name
    orr_entity entity; // holds its own components; 0 until asked for
    char was[ORR__MAX_TYPE_NAME_BYTES + 1];
    orr_component_info info;
} orr__component;

typedef struct {
    ORR_ARRAY_OF(orr__component *) all; // by number; 0 is a tag that nothing ever has
    uint32_t one_frame_count;
    orr_map by_key;
    orr_type_set types;
} orr__registry;

typedef enum {
    ORR__DEFINE_INTERNAL = 1, // the name may start with "orrery."
    ORR__DEFINE_SIGNAL = 2,
    ORR__DEFINE_HIDING = 4,
} orr__define_flags;

// Every private function that can fail leaves the reason in `world->error` and tells no one. The
// public call reports it, with orr__report.
bool orr__define_built_ins(orr_world *world);
orr_component orr__define(orr_world *world, const orr_component_desc *desc, unsigned flags);

// Works as orr__define does, with fields that name what is in `types`, and not the world's.
orr_component orr__define_in(orr_world *world, const orr_type_set *types,
                             const orr_component_desc *desc, unsigned flags);

orr_component orr__component_named(orr_world *world, orr_string name);

// Forgets the components numbered `count` and up, which nothing may hold.
void orr__undefine_from(orr_world *world, size_t count);
void orr__free_registry(orr_world *world);

// Returns whether `component` is `base`, or derives from it.
bool orr__is_a(const orr_world *world, orr_component component, orr_component base);

// Lets go of these fields of a value that the world owns. For a whole value it also calls `reset`.
void orr__drop_value(orr_world *world, const orr__component *component, void *value,
                     orr_field_mask fields);
