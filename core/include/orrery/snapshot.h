// Saving, loading and comparing whole worlds.
#pragma once

#include <orrery/world.h>

// Returns false to stop the save.
typedef bool (*orr_write_fn)(void *context, const void *bytes, size_t size);

// Writes an image of all that is state. The command buffer must be empty.
orr_status orr_save(orr_world *world, orr_write_fn write, void *context);

// Syncs, then replaces the state, with its tick, seed and rate. Components and fields match by
// name, and those that the world lacks are defined from the image. A bad image leaves the world as
// it was.
orr_status orr_load(orr_world *world, const void *image, size_t size);

// Over logical values: the same for the same state on any machine.
uint64_t orr_hash(orr_world *world);
