// Relations: pairs of a holder and a target, with or without data.
#pragma once

#include <orrery/entity.h>

// As a target: every one.
#define ORR_ANY (~(orr_entity)0)

// A component as a target, and back. orr_target_component gives 0 for an entity.
orr_entity orr_component_target(orr_component component);
orr_component orr_target_component(orr_entity target);

// Buffered, like orr_set and orr_set_fields.
orr_status orr_relate(orr_world *world, orr_entity holder, orr_component relation,
                      orr_entity target, const void *value);
orr_status orr_relate_fields(orr_world *world, orr_entity holder, orr_component relation,
                             orr_entity target, const void *value, orr_field_mask fields);
orr_status orr_unrelate(orr_world *world, orr_entity holder, orr_component relation,
                        orr_entity target);

bool orr_has_pair(const orr_world *world, orr_entity holder, orr_component relation,
                  orr_entity target);

// NULL if absent or without data. ORR_ANY gives the first of orr_targets. Valid until the next
// sync.
const void *orr_get_pair(const orr_world *world, orr_entity holder, orr_component relation,
                         orr_entity target);

// Entities by id, then components by name.
orr_entities orr_targets(orr_world *world, orr_entity holder, orr_component relation);

// Who points at `target`, by id.
orr_entities orr_holders(orr_world *world, orr_component relation, orr_entity target);

// The first of orr_targets, or 0: all there is to know of an exclusive relation.
orr_entity orr_target(const orr_world *world, orr_entity holder, orr_component relation);

// The target, its target and so on, nearest first. A cycle is followed once round.
orr_entities orr_ancestors(orr_world *world, orr_entity entity, orr_component relation);

// Its holders, their holders and so on, each once: breadth first, and siblings by id.
orr_entities orr_descendants(orr_world *world, orr_entity entity, orr_component relation);

static inline orr_entity orr_parent(const orr_world *world, orr_entity child) {
    return orr_target(world, child, ORR_CHILD_OF);
}

static inline orr_entities orr_children(orr_world *world, orr_entity parent) {
    return orr_holders(world, ORR_CHILD_OF, parent);
}
