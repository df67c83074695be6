// For code that keeps state in entities of its own and an index of them beside the world, as grids
// do. Hooks tell such an index what a sync applies, but not what is rolled back, dropped or loaded.
#pragma once

#include <orrery/query.h>
#include <support/writes.h>

// Defines a component whose entities match only the queries that name it. Unlike internal entities,
// they are sent to clients and listed by tools, and they count against `max_entities`.
orr_component orr_define_hiding(orr_world *world, const orr_component_desc *desc);

// Works as orr_spawn does, but the entity joins no layer, whoever is running.
orr_entity orr_spawn_outside_layers(orr_world *world);

// In a hook, returns the mark that tells what this sync has written so far: see <support/writes.h>.
uint64_t orr_mark_before_sync(const orr_world *world);

// Returns the items of a stored list of plain values, of which those in the splices may then be
// written at once, as through a column. That is far cheaper than an edit and its sync. The splices
// ascend, and each inserts as many items as it removes.
//
// It is allowed only if nothing could undo or overwrite the write, and if the index's own hook is
// the only watcher, which is then not called. Otherwise, or if the list is too short, it returns
// NULL with no error, and the caller must make an edit.
void *orr_write_in_place(orr_world *world, orr_entity entity, orr_component component,
                         uint32_t field, const orr_splice *splices, uint32_t splice_count);

// Replaces a plain value that an internal entity has, far more cheaply than a set and its sync. If
// a watcher or a queued command could tell the difference, it does nothing and returns false.
bool orr_overwrite(orr_world *world, orr_entity entity, orr_component component, const void *value);

// Returns memory that lasts as an orr_entities does, or NULL on failure.
void *orr_take_scratch(orr_world *world, size_t count, size_t item_size);

// Whether the entity is alive, is not doomed, and matches the filter, which may be NULL.
bool orr_is_present_match(const orr_world *world, const orr_query *filter, orr_entity entity);

// Moves such entities to the front, and returns how many they are.
uint32_t orr_keep_present_matches(const orr_world *world, const orr_query *filter,
                                  orr_entity *entities, uint32_t count);

// `watch` is called each time that the command buffer has been emptied, whether its commands were
// applied, rolled back or dropped, and after a load. It may only read the world. NULL ends the
// watch.
void orr_watch_settling(orr_world *world, void (*watch)(void *context), void *context);
