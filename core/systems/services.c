#include "world/world.h"

static orr__service *find_service(const orr_world *world, const char *name) {
    for (size_t i = 0; name && i < world->schedule.services.count; i++) {
        if (strcmp(world->schedule.services.items[i].name, name) == 0) {
            return &world->schedule.services.items[i];
        }
    }
    return NULL;
}

orr_status orr_provide(orr_world *world, const char *name, void *service) {
    if (!orr__check_serial(world, "provide a service")) {
        return orr__report(world);
    }
    orr__service *known = find_service(world, name);
    if (known) {
        known->pointer = service;
        return ORR_OK;
    }
    if (!orr__check_system_name(orr_text(name), &world->error)) {
        return orr__report(world);
    }
    orr__service fresh = {.pointer = service};
    memcpy(fresh.name, name, strlen(name) + 1);
    return orr__outcome(world, ORR_PUSH(&world->allocator, &world->schedule.services, fresh) ||
                                   ORR_FAIL_MEMORY(&world->error));
}

void *orr_service(const orr_world *world, const char *name) {
    const orr__service *known = find_service(world, name);
    return known ? known->pointer : NULL;
}
