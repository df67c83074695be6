// Runs one of the guide's examples in a new world, and fails if any call to that world does.
#include <orrery/ecs.h>

#include <stdio.h>
#include <stdlib.h>

void declare(orr_world *world);
void example(orr_world *world);

static void stop(const orr_error *error, void *context) {
    (void)context;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

int main(void) {
    orr_world *world = orr_create_world(&(orr_world_desc){.on_error = stop});
    declare(world);
    example(world);
    orr_validate(world);
    orr_destroy_world(world);
    return 0;
}
