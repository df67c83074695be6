// All of a world's entities and values: what a load replaces.
#pragma once

#include "storage/ids.h"
#include "storage/lists.h"
#include "storage/pairs.h"
#include "storage/table.h"

// It is all zeros if the table lacks the component.
typedef struct {
    char *values;
    size_t size; // of one value
    uint64_t *marks;
} orr__location;

// Where one component's values are, by table. The tables have these pointers too, but by a longer
// chain of loads, which holds up a random get and a walk over many small tables.
typedef ORR_ARRAY_OF(orr__location) orr__cells;

typedef struct {
    orr__ids ids;
    ORR_ARRAY_OF(orr__cells) cells; // by component
    ORR_ARRAY_OF(orr__table) tables;
    orr_map by_signature;
    ORR_ARRAY_OF(orr__pairs) relations; // in order of definition
    orr_map names;                      // from a hash of a parent and a name to the child
    orr__list_logs list_logs;
} orr__storage;

// Fills a zeroed `world->storage` with what it needs before it can hold an entity.
bool orr__start_storage(orr_world *world);
void orr__free_storage(orr_world *world);

// Gives up the rows and pairs that a round reserved and will not use.
void orr__cancel_reservations(orr__storage *storage);
