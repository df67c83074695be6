// Systems: what a tick runs, with a sync after each.
#pragma once

#include <orrery/query.h>

// Zero means the default.
typedef struct {
    const char *name;
    const char *query; // NULL: `run` is called once, with an empty chunk
    void (*run)(orr_chunk *chunk);
    void *context;
    int32_t priority; // higher runs first; then in order of adding
} orr_system_desc;

orr_status orr_add_system(orr_world *world, const orr_system_desc *desc);
