// Names, and paths through ChildOf such as "tank/turret/muzzle".
//
// A name is the built-in component Name; an empty one is none. No two children of one parent have
// the same, nor two entities without a parent: a round that would break that is refused whole.
#pragma once

#include <orrery/entity.h>

// Buffered, like orr_set.
orr_status orr_set_name(orr_world *world, orr_entity entity, const char *name);

// "" if it has none. Valid until the next sync.
const char *orr_name(const orr_world *world, orr_entity entity);

// These find disabled entities too, and give 0 and no error if there is none. A `parent` of 0 means
// the top. Only orr_find_child can find a name with a `/` in it.
orr_entity orr_find_child(const orr_world *world, orr_entity parent, const char *name);
orr_entity orr_lookup_from(const orr_world *world, orr_entity parent, const char *path);

static inline orr_entity orr_lookup(const orr_world *world, const char *path) {
    return orr_lookup_from(world, 0, path);
}
