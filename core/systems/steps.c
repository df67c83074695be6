#include "world/world.h"

void orr_watch_steps(orr_world *world,
                     void (*watch)(orr_world *world, orr_step step, void *context), void *context) {
    world->steps.watch = watch;
    world->steps.context = context;
}

orr_step orr_running_step(const orr_world *world) {
    return world->steps.running;
}

orr_step orr__begin_step(orr_world *world, orr_step_kind kind, const char *name) {
    orr_step outer = world->steps.running;
    world->steps.running = (orr_step){kind, name};
    return outer;
}

void orr__end_step(orr_world *world, orr_step outer) {
    orr_step ended = world->steps.running;
    world->steps.running = outer;
    if (world->steps.watch) {
        world->steps.watch(world, ended, world->steps.context);
    }
}
