// For a language binding whose interpreter cannot run on several threads: a serial system that
// tries each run in parallel first. The binding must see to it that both ways give the same result.
#pragma once

#include <orrery/system.h>

// Each function gets the system's context.
typedef struct {
    bool (*begin)(void *context, size_t match_count); // says whether to try this run
    void (*run)(orr_chunk *chunk);                    // as that of a parallel system
    void (*end)(void *context, bool was_abandoned);
} orr_speculation;

// The system must be able to be parallel. `speculation` must last as long as it does. No run is
// tried on one thread, or if the query has `changed`, `parent` or `each`.
orr_status orr_speculate(orr_world *world, const char *name, const orr_speculation *speculation);

// Drops all that the parallel run has done, and has the system's own `run` called instead.
void orr_abandon_speculation(const orr_chunk *chunk);
