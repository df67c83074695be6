// The index of names. A round's plan works out what it will change there, and may refuse the round.
#pragma once

#include <support/map.h>

#include <orrery/world.h>

typedef struct {
    orr_map holders;             // from a key to its next holder, or to ORR_ANY for none
    ORR_ARRAY_OF(uint64_t) keys; // those of `holders`
} orr__renames;

// After the steps are planned. Then they are either applied, after the round, or dropped.
bool orr__plan_renames(orr_world *world);
void orr__apply_renames(orr_world *world);
void orr__drop_renames(orr_world *world);

// Of a storage that has just been loaded.
bool orr__index_names(orr_world *world);

bool orr__validate_names(orr_world *world);
void orr__free_renames(orr_world *world);
