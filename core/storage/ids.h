// Entity ids, and where each entity lives. An id is a generation above an index into the records.
#pragma once

#include <support/memory.h>

#include <orrery/type.h>

// Two tables that never have rows, so that a lookup needs no special case.
enum {
    ORR__DEAD,
    ORR__UNBORN, // spawned, and waiting for the sync
    ORR__FIRST_TABLE,
};

enum {
    ORR__MAX_INDEXES = 1 << 30,
    ORR__LAST_GENERATION = UINT16_MAX, // an index that dies with this one is retired
};

typedef struct {
    uint32_t row; // when dead, and still when unborn: the next free index
    uint16_t table;
    uint16_t generation;
    uint32_t pending : 29; // the entity's latest command in the buffer, or 0
    uint32_t doomed : 1;
    uint32_t targeted : 1; // a pair points at it, or once did
    uint32_t internal : 1;
} orr__record;

typedef struct {
    uint32_t first_free;
    uint32_t free_count;
    uint32_t counted; // the living, less the world entity and the internal ones
} orr__id_supply;

typedef struct {
    ORR_ARRAY_OF(orr__record) records; // index 0 is no entity
    orr__id_supply supply;
} orr__ids;

static inline orr_entity orr__entity_at(const orr__ids *ids, uint32_t index) {
    return (orr_entity)ids->records.items[index].generation << 32 | index;
}

// NULL unless the entity is alive.
static inline orr__record *orr__find_record(const orr__ids *ids, orr_entity entity) {
    if ((uint32_t)entity >= ids->records.count) {
        return NULL;
    }
    orr__record *record = &ids->records.items[(uint32_t)entity];
    return record->generation == entity >> 32 && record->table != ORR__DEAD ? record : NULL;
}

static inline void orr__set_pending(orr__record *record, size_t offset) {
    record->pending = offset & ((1U << 29) - 1);
}

// The records must have room. Returns the index.
static inline uint32_t orr__take_id(orr__ids *ids, uint32_t pending, bool internal) {
    orr__record fresh = {.table = ORR__UNBORN, .internal = internal};
    uint32_t index = ids->supply.first_free;
    if (index) {
        fresh.row = ids->records.items[index].row;
        fresh.generation = ids->records.items[index].generation;
        ids->supply.first_free = fresh.row;
        ids->supply.free_count--;
    } else {
        index = (uint32_t)ids->records.count++;
    }
    orr__set_pending(&fresh, pending);
    ids->records.items[index] = fresh;
    ids->supply.counted += !internal;
    return index;
}

static inline void orr__release_id(orr__ids *ids, uint32_t index) {
    orr__record *record = &ids->records.items[index];
    ids->supply.counted -= !record->internal;
    if (record->generation == ORR__LAST_GENERATION) {
        *record = (orr__record){.row = index, .generation = ORR__LAST_GENERATION};
        return;
    }
    *record = (orr__record){.row = ids->supply.first_free,
                            .generation = (uint16_t)(record->generation + 1)};
    ids->supply.first_free = index;
    ids->supply.free_count++;
}

// A retired index is dead, and its own next.
static inline bool orr__is_retired(const orr__ids *ids, uint32_t index) {
    return ids->records.items[index].table == ORR__DEAD && ids->records.items[index].row == index;
}
