// What the server needs of a world, and a game does not.
#pragma once

#include <orrery/signal.h>

// Defines a component whose name starts with "orrery.", which orr_define refuses.
orr_component orr_define_internal(orr_world *world, const orr_component_desc *desc);

// Spawns an entity for the engine's own state. It is saved and hashed like any other, but only a
// query that names "orrery.Internal" matches it, and it does not count against `max_entities`.
orr_entity orr_spawn_internal(orr_world *world);
bool orr_is_internal(const orr_world *world, orr_entity entity);

// Told of each event that is not local, after its receivers, unless one of them stopped it.
void orr_watch_events(orr_world *world, void (*watch)(const orr_event *event, void *context),
                      void *context);
