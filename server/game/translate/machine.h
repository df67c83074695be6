// The two ways to run a program over rows of the machine's chunk. Each starts at the machine's row.
// It leaves that at `end` and returns true, or else at the row whose call has exited.
#pragma once

#include "program.h"

#include <orrery/relation.h>

bool translate__run_rows(orr_translation *machine, uint32_t end);
bool translate__run_in_lanes(orr_translation *machine, uint32_t end);

// Whether the second can pay for this program. False too if memory runs out.
bool translate__suits_lanes(const orr_translation *program);

static inline bool translate__is_present(const orr_world *world, const orr_lua_parameter *term,
                                         orr_entity entity) {
    if (term->source != ORR_FROM_SELF) {
        entity = term->source == ORR_FROM_PARENT ? orr_parent(world, entity) : ORR_WORLD_ENTITY;
    }
    return term->target ? orr_has_pair(world, entity, term->component, term->target)
                        : orr_has(world, entity, term->component);
}
