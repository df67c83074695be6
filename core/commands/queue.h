// Putting commands in the buffer. The pushes check only for room. The entity must be alive, or 0
// for a command that belongs to none, and the component must suit the command.
#pragma once

#include "world/world.h"

static inline uint32_t orr__words_for(orr__command_kind kind, size_t value_size) {
    size_t header = kind >= ORR__WRITE ? sizeof(orr__long_command) : sizeof(orr__command);
    return (uint32_t)((header + value_size + 7) / 8);
}

static inline bool orr__has_room(const orr_world *world, size_t words) {
    return world->queued.words.count + words <= world->queued.words.capacity;
}

// The command has no link yet.
ORR__INLINE orr__command orr__command_for(orr_entity entity, orr__command_kind kind,
                                          orr_component component, uint32_t words) {
    return (orr__command){
        .index = (uint32_t)entity,
        .generation = (uint16_t)(entity >> 32),
        .component = (uint16_t)component,
        .words = (uint16_t)words,
        .kind = (uint8_t)kind,
    };
}

// The buffer must have room. The caller fills in whatever follows the header.
ORR__INLINE orr__command *orr__append(orr_world *world, orr_entity entity, orr__command_kind kind,
                                      orr_component component, uint32_t words) {
    size_t offset = world->queued.words.count;
    orr__record *record = orr__record_of(world, entity);
    orr__command *command = orr__command_at(&world->queued, (uint32_t)offset);
    *command = orr__command_for(entity, kind, component, words);
    command->link = record->pending;
    if (entity) {
        orr__set_pending(record, offset);
    }
    world->queued.words.count = offset + words;
    return command;
}

// Returns NULL on failure. The other commands may move in memory. A long command starts with no
// target and no fields.
orr__command *orr__push(orr_world *world, orr_entity entity, orr__command_kind kind,
                        orr_component component, size_t value_size);

static inline uint32_t orr__offset_of(const orr_world *world, const orr__command *command) {
    return (uint32_t)((const uint64_t *)command - world->queued.words.items);
}

// Pushes a long command with its own copy of these fields. `value` must not be in the buffer.
orr__command *orr__push_value(orr_world *world, orr_entity entity, orr__command_kind kind,
                              const orr__component *component, orr_entity target, const void *value,
                              orr_field_mask fields);

// Pushes a command like `model`, which is no edit, and must stay where it is meanwhile.
orr__command *orr__push_copy(orr_world *world, orr_entity entity, const orr__command *model);

bool orr__push_unrelate(orr_world *world, orr_entity holder, orr_component relation,
                        orr_entity target);

// Takes away the component, whatever its count or pairs.
bool orr__push_erase(orr_world *world, orr_entity entity, const orr__component *component);

bool orr__doom(orr_world *world, orr_entity entity);

// Ends a public call that queues several commands, all or none of which must stay.
ORR__INLINE orr_status orr__outcome_since(orr_world *world, const orr__savepoint *savepoint,
                                          bool succeeded) {
    if (!succeeded) {
        orr__rewind_commands(world, savepoint);
    }
    return orr__outcome(world, succeeded);
}

// The next calls check everything, as their public forms do, but do not report a failure.
orr_entity orr__spawn(orr_world *world, bool internal);
bool orr__set(orr_world *world, orr_entity entity, orr_component component, const void *value,
              orr_field_mask fields);
bool orr__relate(orr_world *world, orr_entity holder, orr_component relation, orr_entity target,
                 const void *value, orr_field_mask fields);
