// Runs: neighbours in the buffer that leave one table with commands of one shape, as a loop over a
// query makes them. A run is planned once and applied a column at a time.
//
// Its commands are short and name only plain components, so it has nothing to drop or to check.
#pragma once

#include "commands/buffer.h"

// Takes into a step, which is just planned and not folded, the entities that follow it alike.
// `first` is the offset of its first command, `from` its table, and `end` the end of the buffer.
void orr__extend_run(orr_world *world, orr__step *step, uint32_t first, uint32_t from,
                     uint32_t end);

// Tells no watcher.
void orr__apply_run(orr_world *world, const orr__step *step);

// For a run that stays in its table, and whose first entity has applied and been announced. If it
// sets one component, which one hook listens to, goes on for as long as that holds. Returns how
// many of its entities have then applied.
uint32_t orr__apply_hooked_sets(orr_world *world, const orr__step *run);

// The step of a run's entity number `nth` alone.
static inline orr__step orr__step_in_run(const orr__buffer *buffer, const orr__step *run,
                                         uint32_t nth) {
    if (nth == 0) {
        return (orr__step){run->index, run->commands, run->table, 1};
    }
    uint32_t commands = run->commands + nth * run->stride;
    return (orr__step){orr__command_at(buffer, commands)->index, commands, run->table, 1};
}
