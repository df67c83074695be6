#include "commands/round.h"
#include "world/world.h"

orr_status orr_begin(orr_world *world) {
    if (!orr__check_idle(world, "begin a transaction") || !orr__sync(world)) {
        return orr__report(world);
    }
    world->transaction = (orr__transaction){
        .open = true,
        .commands = orr__save_commands(world),
        .generator = world->timeline.generator,
        .timers_started = world->timeline.timers_started,
        .component_count = world->components.all.count,
    };
    return ORR_OK;
}

void orr_rollback(orr_world *world) {
    orr__transaction *transaction = &world->transaction;
    if (!transaction->open) {
        return;
    }
    transaction->open = false;
    orr__rewind_commands(world, &transaction->commands);
    orr__drop_held_events(world);
    orr__settle_switches(world, false);
    world->timeline.generator = transaction->generator;
    world->timeline.timers_started = transaction->timers_started;
    if (world->components.all.count > transaction->component_count) {
        orr__forget_terms_from(world, transaction->component_count);
        orr__undefine_from(world, transaction->component_count);
    }
}

orr_status orr_commit(orr_world *world) {
    if (!world->transaction.open || world->iterating) {
        orr_set_error(&world->error, ORR_MISUSE, "cannot commit %s",
                      world->iterating ? "inside an iteration" : "without a transaction");
        return orr__report(world);
    }
    if (!orr__plan_round(world)) {
        orr_rollback(world);
        return orr__report(world);
    }
    world->transaction.open = false;
    orr__settle_switches(world, true);
    orr__outcome(world, orr__finish_sync(world));
    orr__release_held_events(world);
    return ORR_OK;
}
