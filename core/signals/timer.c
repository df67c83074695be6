#include "commands/queue.h"
#include "commands/round.h"
#include "layers/layer.h"

#include <inttypes.h>
#include <stdlib.h>

static orr_entity start(orr_world *world, orr_event event, uint64_t ticks) {
    orr__timer timer = {
        .due = world->timeline.tick + ORR_MIN(ticks, UINT64_MAX - world->timeline.tick),
        .order = world->timeline.timers_started,
        .about = event.about,
        .client = event.client,
    };
    orr_entity entity = orr__complete_event(world, &event) ? orr__spawn(world, true) : 0;
    if (!entity || !orr__set(world, entity, ORR__TIMER, &timer, ORR_ALL_FIELDS) ||
        !orr__set(world, entity, event.signal, event.args, ORR_ALL_FIELDS) ||
        (ticks > 0 && !orr__join_current_layer(world, entity))) {
        return 0;
    }
    if (ticks == 0) {
        orr__note_emission(world, &event); // its entity may be dead when it fires
    }
    world->timeline.timers_started++;
    world->signals.next_due = ORR_MIN(world->signals.next_due, timer.due);
    return entity;
}

orr_entity orr_start_timer(orr_world *world, const orr_event *event, uint64_t ticks) {
    orr__savepoint savepoint = orr__save_commands(world);
    orr_entity timer =
        orr__check_serial(world, "start a timer: emit a signal, and let its receiver do that")
            ? start(world, *event, ticks)
            : 0;
    if (!timer) {
        orr__rewind_commands(world, &savepoint);
        orr__report(world);
    }
    return timer;
}

orr_status orr_queue_event(orr_world *world, const orr_event *event) {
    if (orr__in_parallel(world)) {
        return orr__outcome(world, orr__defer_event(world, *event, true));
    }
    return orr_start_timer(world, event, 0) ? ORR_OK : world->error.code;
}

bool orr__is_timer(const orr_world *world, orr_entity entity) {
    const orr__record *record = orr__find_record(&world->storage.ids, entity);
    ORR__EACH_COMMAND(command, &world->queued, record && record->internal ? record->pending : 0U) {
        if (command->component == ORR__TIMER) {
            return true;
        }
    }
    return orr_has(world, entity, ORR__TIMER);
}

orr_status orr_cancel_timer(orr_world *world, orr_entity timer) {
    if (orr_alive(world, timer) && !orr__is_timer(world, timer)) {
        orr_set_error(&world->error, ORR_BAD_ARGS, "entity %" PRIu64 " is not a timer", timer);
        return orr__report(world);
    }
    return orr_destroy(world, timer);
}

uint64_t orr_ticks_left(const orr_world *world, orr_entity timer) {
    const orr__timer *found = orr_get(world, timer, ORR__TIMER);
    return found && found->due > world->timeline.tick ? found->due - world->timeline.tick : 0;
}

static int compare_due(const void *left, const void *right) {
    const orr__due_timer *a = left;
    const orr__due_timer *b = right;
    if (a->due != b->due) {
        return ORR__ORDER(a->due, b->due);
    }
    return a->order != b->order ? ORR__ORDER(a->order, b->order) : ORR__ORDER(a->timer, b->timer);
}

bool orr__list_due_timers(orr_world *world) {
    orr__signals *signals = &world->signals;
    uint64_t tick = world->timeline.tick;
    uint64_t next_due = UINT64_MAX;
    signals->due.count = 0;
    if (signals->next_due > tick) {
        return true;
    }
    for (uint32_t i = 0; i < world->storage.tables.count; i++) {
        const orr__table *table = orr__table_at(world, i);
        uint32_t column = table->internal ? orr__column_of(table, ORR__TIMER) : 0;
        const orr__timer *timers = (const orr__timer *)table->columns[column].values;
        for (uint32_t row = 0; column && row < table->count; row++) {
            orr__due_timer found = {timers[row].due, timers[row].order,
                                    orr__entities_of(table)[row]};
            if (found.due > tick) {
                next_due = ORR_MIN(next_due, found.due);
            } else if (!ORR_PUSH(&world->allocator, &signals->due, found)) {
                signals->due.count = 0;
                return ORR_FAIL_MEMORY(&world->error);
            }
        }
    }
    if (signals->due.count > 1) {
        qsort(signals->due.items, signals->due.count, sizeof *signals->due.items, compare_due);
    }
    signals->next_due = next_due;
    return true;
}

// A load may have dropped its signal.
static bool deliver_payload(orr_world *world, orr_entity entity, const orr__timer *timer) {
    const orr__table *table = orr__table_at(world, orr__record_of(world, entity)->table);
    for (uint32_t i = 1; i < table->column_count; i++) {
        orr_signal signal = table->columns[i].component;
        const orr_component_info *info = orr_describe(world, signal);
        if (info->signal) {
            const void *args =
                info->type->size ? orr_get(world, entity, signal) : info->type->defaults;
            orr_event event = {signal, args, timer->client, timer->about};
            return orr__deliver_and_sync(world, &event, orr__note_emission(world, &event));
        }
    }
    return orr__sync(world);
}

bool orr__fire_timer(orr_world *world, orr_entity timer) {
    const orr__timer *found = orr_get(world, timer, ORR__TIMER);
    if (!found) {
        return true;
    }
    bool fired = orr__doom(world, timer) && deliver_payload(world, timer, found);
    // A round that was refused for what the receivers queued must not leave it to fire again.
    if (!fired && !(orr__doom(world, timer) && orr__sync(world))) {
        world->signals.next_due = 0;
    }
    return fired;
}
