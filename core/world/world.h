// What a world is made of. Each part is explained in its own header.
#pragma once

#include "commands/buffer.h"
#include "components/registry.h"
#include "memory/pool.h"
#include "memory/scratch.h"
#include "memory/words.h"
#include "names/names.h"
#include "parallel/parallel.h"
#include "prefabs/prefab.h"
#include "queries/query.h"
#include "reactions/watchers.h"
#include "signals/signal.h"
#include "space/index.h"
#include "storage/storage.h"
#include "systems/schedule.h"

#include <support/errors.h>

// The world's state, apart from its entities and systems.
typedef struct {
    uint64_t tick;
    uint64_t seed;
    uint64_t generator;
    double rate_hz;
    uint64_t timers_started;
} orr__counters;

// What a rollback puts back.
typedef struct {
    bool open;
    orr__savepoint commands;
    uint64_t generator;
    uint64_t timers_started;
    size_t component_count;
    size_t type_count;
} orr__transaction;

struct orr_world {
    orr__storage storage;
    orr__registry components;
    orr__buffer queued;
    orr__round round;
    orr__open_sets open_sets;
    orr__queries queries;
    orr__watchers watchers;
    orr__schedule schedule;
    orr__stages stages;
    orr__signals signals;
    orr__space space;
    orr__renames renames;
    orr__prefabs prefabs;
    orr__transaction transaction;
    orr__counters counters;
    orr__parallel parallel;
    void (*watch_settling)(void *context);
    void *settling_context;

    uint64_t mark;
    uint64_t epoch;
    uint64_t sync_count;
    uint32_t iterating; // how many walks over rows are under way
    bool syncing;
    orr_entity layer; // the layer that takes what is spawned, or 0

    orr_allocator allocator;
    orr_allocator heap; // the pool: for strings, lists and other small things
    orr__pool pool;
    orr__scratch scratch;
    ORR_ARRAY_OF(char) spare_value; // has room for any component

    orr_world_desc options;
    orr_error error;
};

// Tells `on_error` of `world->error` and returns its code. Every public call fails this way.
orr_status orr__report(orr_world *world);

static inline orr_status orr__outcome(orr_world *world, bool succeeded) {
    return succeeded ? ORR_OK : orr__report(world);
}

static inline void orr__tell_of_settling(const orr_world *world) {
    if (world->watch_settling) {
        world->watch_settling(world->settling_context);
    }
}

// Returns NULL, and sets `world->error`, when out of memory.
void *orr__scratch_array(orr_world *world, size_t count, size_t item_size);

// Each returns false, and sets `world->error`, unless the world has such a thing.
bool orr__check_entity(orr_world *world, orr_entity entity);
bool orr__check_component(orr_world *world, orr_component component);
bool orr__check_relation(orr_world *world, orr_component relation);

static inline bool orr__in_parallel(const orr_world *world) {
    return ORR__UNLIKELY(world->parallel.role != ORR__SERIAL);
}

// A lent world fails a call without setting its error, since many threads may be calling at once.
static inline bool orr__is_lent(const orr_world *world) {
    return ORR__UNLIKELY(world->parallel.role == ORR__LENT);
}

// Returns false inside a parallel system. `action` is a verb for the message.
static inline bool orr__check_serial(orr_world *world, const char *action) {
    return !orr__in_parallel(world) || orr__refuse_in_parallel(world, action);
}

// Works as orr__check_serial does, and also reports the failure.
static inline bool orr__require_serial(orr_world *world, const char *action) {
    return orr__outcome(world, orr__check_serial(world, action)) == ORR_OK;
}

static inline bool orr__is_idle(const orr_world *world) {
    return !world->syncing && !world->transaction.open && !orr__in_parallel(world) &&
           world->iterating == 0;
}

// Returns false while rows must stay where they are.
bool orr__check_idle(orr_world *world, const char *action);

// Returns false unless the world is idle, and no commands wait.
bool orr__check_synced(orr_world *world, const char *action);

// Returns false inside a hook, a transaction or a parallel system.
bool orr__check_declaring(orr_world *world, const char *action);

static inline bool orr__is_component(const orr_world *world, orr_component component) {
    return component != 0 && component < world->components.all.count;
}

static inline orr__component *orr__component_at(const orr_world *world, orr_component component) {
    return world->components.all.items[component];
}

static inline const char *orr__name_of(const orr_world *world, orr_component component) {
    return orr__component_at(world, component)->info.type->name;
}

static inline orr__table *orr__table_at(const orr_world *world, uint32_t table) {
    return &world->storage.tables.items[table];
}

// Uses only the index, so the entity must be known to be alive.
static inline orr__record *orr__record_of(const orr_world *world, orr_entity entity) {
    return &world->storage.ids.records.items[(uint32_t)entity];
}

static inline orr__pairs *orr__pairs_of(const orr_world *world, orr_component relation) {
    return &world->storage.relations.items[orr__component_at(world, relation)->relation];
}

// orr_get, for the calls that cannot afford another. In a large world it waits for memory twice,
// and the fewer its instructions, the more calls the processor can overlap.
ORR__INLINE const void *orr__stored_value(const orr_world *world, orr_entity entity,
                                          orr_component component) {
    const orr__storage *storage = &world->storage;
    if (ORR__UNLIKELY((uint32_t)entity >= storage->ids.records.count ||
                      component >= storage->cells.count)) {
        return NULL;
    }
    const orr__record *record = orr__record_of(world, entity);
    const orr__cells *cells = &storage->cells.items[component];
    // A wrong generation leaves bits above the table's number, so one test serves for both.
    uint32_t stored = record->table | (uint32_t)record->generation << 16;
    uint64_t table = stored ^ (entity >> 32 << 16);
    if (ORR__UNLIKELY(table >= cells->count)) {
        return NULL;
    }
    const orr__location *at = &cells->items[table];
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an absent column gives NULL, with no branch
    return (const void *)((uintptr_t)at->values + record->row * at->size);
}
