// A layer is a group of systems with a tag, "orrery.Layer_NAME". The tag's entity lives while the
// layer is open, and all that the layer holds points at it with the cascading orrery.InLayer.
#pragma once

#include "systems/schedule.h"

#define ORR__LAYER_PREFIX "orrery.Layer_"

// Of a group that is a layer. 0 while it is closed.
orr_entity orr__open_layer_entity(const orr_world *world, const orr__system *group);

// The same, of the layer that holds a system.
orr_entity orr__layer_around(const orr_world *world, const orr__system *system);

// Puts an entity that is being spawned in `world->layer`, if there is one.
bool orr__join_current_layer(orr_world *world, orr_entity entity);
