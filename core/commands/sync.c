// The ways to apply the queued commands: a sync, and a transaction's commit.
#include "commands/round.h"

#include <support/indexes.h>
#include <support/storage.h>

static bool plan_or_drop(orr_world *world, uint32_t rounds_done) {
    if (rounds_done == ORR_MAX_ROUNDS) {
        orr_set_error(&world->error, ORR_MISUSE,
                      "hooks were still queuing commands after %d rounds: does one set what it "
                      "watches? The rest was dropped",
                      ORR_MAX_ROUNDS);
    } else if (orr__plan_round(world)) {
        return true;
    }
    orr__drop_commands(world);
    orr__tell_of_settling(world);
    return false;
}

bool orr__finish_sync(orr_world *world) {
    bool synced = true;
    orr_entity layer = world->layer;
    world->layer = 0; // a hook belongs to no layer, whoever's sync calls it
    world->syncing = true;
    world->sync_count++;
    orr__expire_unclaimed(world);
    orr__publish_writes(world);
    for (uint32_t round = 1; synced; round++) {
        orr__apply_round(world);
        world->sync_count++;
        if (orr__is_empty(&world->queued)) {
            break;
        }
        synced = plan_or_drop(world, round);
    }
    orr__publish_writes(world);
    world->mark++; // until the next sync, only a write through a column leaves this mark
    world->syncing = false;
    world->layer = layer;
    world->scratch.position = 0;
    orr__tell_of_settling(world);
    return synced;
}

bool orr__sync(orr_world *world) {
    world->sync_count++;
    world->scratch.position = 0;
    if (world->space.places.written) {
        orr__publish_writes(world);
    }
    return orr__is_empty(&world->queued) || (plan_or_drop(world, 0) && orr__finish_sync(world));
}

bool orr_overwrite(orr_world *world, orr_entity entity, orr_component component,
                   const void *value) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    const orr__table *table = orr__table_at(world, record ? record->table : ORR__DEAD);
    const orr__column *column = &table->columns[orr__column_of(table, component)];
    bool is_watched =
        table->watcher_count > 0 || world->watchers.indexed_tables != world->storage.tables.count;
    if (column == table->columns || !table->internal || is_watched ||
        !orr__component_at(world, component)->plain || !orr__is_empty(&world->queued) ||
        !orr__is_idle(world)) {
        return false;
    }
    orr__mark(column, record->row, world->mark);
    orr__copy_bytes(orr__cell(column, record->row), value, column->size);
    orr__expire_unclaimed(world);
    return true;
}

uint64_t orr_sync_stamp(const orr_world *world) {
    return world->sync_count + world->epoch;
}

orr_status orr_sync(orr_world *world) {
    return orr__outcome(world, orr__check_idle(world, "sync") && orr__sync(world));
}

uint64_t orr_mark_before_sync(const orr_world *world) {
    return world->mark - 1;
}

void orr_watch_settling(orr_world *world, void (*watch)(void *context), void *context) {
    world->watch_settling = watch;
    world->settling_context = context;
}

static bool queue_clearing(orr_world *world) {
    const orr__ids *ids = &world->storage.ids;
    for (uint32_t index = ORR_WORLD_ENTITY + 1; index < ids->records.count; index++) {
        orr_entity entity = orr__entity_at(ids, index);
        if ((!orr_is_internal(world, entity) || orr__is_timer(world, entity)) &&
            !orr__doom(world, entity)) {
            return false;
        }
    }
    for (orr_component number = 1; number <= orr_component_count(world); number++) {
        const orr__component *component = orr__component_at(world, number);
        if (!component->info.internal && !orr__push_erase(world, ORR_WORLD_ENTITY, component)) {
            return false;
        }
    }
    return true;
}

orr_status orr_clear(orr_world *world) {
    orr__savepoint savepoint = orr__save_commands(world);
    bool queued = orr__check_idle(world, "clear the world") && queue_clearing(world);
    orr_status status = orr__outcome_since(world, &savepoint, queued);
    return queued ? orr_sync(world) : status;
}

orr_status orr_begin(orr_world *world) {
    if (!orr__check_idle(world, "begin a transaction") || !orr__sync(world)) {
        return orr__report(world);
    }
    world->transaction = (orr__transaction){
        .open = true,
        .commands = orr__save_commands(world),
        .generator = world->counters.generator,
        .timers_started = world->counters.timers_started,
        .component_count = world->components.all.count,
        .type_count = world->components.types.count,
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
    orr__end_switches(world, false);
    world->counters.generator = transaction->generator;
    world->counters.timers_started = transaction->timers_started;
    if (world->components.all.count > transaction->component_count) {
        orr__forget_terms_from(world, transaction->component_count);
        orr__undefine_from(world, transaction->component_count);
    }
    orr__forget_types_from(&world->components.types, transaction->type_count);
    orr__tell_of_settling(world);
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
    orr__end_switches(world, true);
    orr__outcome(world, orr__finish_sync(world));
    orr__release_held_events(world);
    return ORR_OK;
}
