// An entity as the commands that have been queued so far will leave it, but for its destruction.
// Each costs as much as that entity has commands.
#pragma once

#include <support/space.h>

// False while a parallel system runs, as each of its threads then queues commands apart.
bool orr_can_preview(const orr_world *world);

// It has been spawned, and waits for the sync.
bool orr_is_unborn(const orr_world *world, orr_entity entity);

// It is alive, is not internal, and is enabled either now or by then.
bool orr_preview_enabled(const orr_world *world, orr_entity entity);

bool orr_preview_tag(const orr_world *world, orr_entity entity, orr_component tag);
bool orr_preview_pair(const orr_world *world, orr_entity holder, orr_component relation,
                      orr_entity target);

// Each is 0 if there is none.
orr_entity orr_preview_parent(const orr_world *world, orr_entity entity);
uint32_t orr_preview_owner(const orr_world *world, orr_entity entity);

// False if it has no place. What a system has written through a column counts too.
bool orr_preview_body(const orr_world *world, orr_entity entity, orr_body *body);
