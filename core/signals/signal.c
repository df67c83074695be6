#include "world/world.h"

#include <support/engine.h>
#include <support/values.h>

orr_signal orr_define_signal(orr_world *world, const orr_signal_desc *desc) {
    orr_component_desc component = {
        .name = desc->name,
        .fields = desc->fields,
        .size = desc->size,
        .defaults = desc->defaults,
        .replicate = desc->local ? ORR_REPLICATE_NONE : ORR_REPLICATE_ALL,
    };
    orr_signal signal = orr__define(world, &component, ORR__DEFINE_SIGNAL);
    orr__outcome(world, signal != 0);
    return signal;
}

void orr_watch_events(orr_world *world, void (*watch)(const orr_event *event, void *context),
                      void *context) {
    world->signals.watch = watch;
    world->signals.watch_context = context;
}

static void deliver(orr_world *world, const orr_event *event) {
    bool local = orr_describe(world, event->signal)->options.replicate == ORR_REPLICATE_NONE;
    if (world->signals.watch && !local) {
        world->signals.watch(event, world->signals.watch_context);
    }
}

static void free_arguments(orr_world *world, const orr_event *event) {
    const orr_type *type = orr_describe(world, event->signal)->type;
    orr_free_value(&world->heap, type, (void *)event->args, ORR_ALL_FIELDS);
    orr_release(&world->heap, (void *)event->args, type->size + 1U);
}

static bool hold(orr_world *world, const orr_type *type, orr_event event) {
    const void *arguments = event.args;
    void *copy = orr_allocate(&world->heap, type->size + 1U);
    if (!copy) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    event.args = copy;
    if (!orr_copy_value(&world->heap, type, copy, arguments, ORR_ALL_FIELDS) ||
        !ORR_PUSH(&world->allocator, &world->signals.held, event)) {
        free_arguments(world, &event);
        return ORR_FAIL_MEMORY(&world->error);
    }
    return true;
}

orr_status orr_emit(orr_world *world, const orr_event *event) {
    const orr_component_info *info = orr_describe(world, event->signal);
    if (!info || !info->signal) {
        orr_set_error(&world->error, ORR_BAD_ARGS, "%u is not a signal", event->signal);
        return orr__report(world);
    }
    orr_event whole = *event;
    whole.args = event->args ? event->args : info->type->defaults;
    if (!orr_check_value(info->type, whole.args, ORR_ALL_FIELDS, &world->error)) {
        return orr__report(world);
    }
    if (world->transaction.open) {
        return orr__outcome(world, hold(world, info->type, whole));
    }
    deliver(world, &whole);
    return ORR_OK;
}

void orr__release_held_events(orr_world *world) {
    for (size_t i = 0; i < world->signals.held.count; i++) {
        deliver(world, &world->signals.held.items[i]);
    }
    orr__drop_held_events(world);
}

void orr__drop_held_events(orr_world *world) {
    for (size_t i = 0; i < world->signals.held.count; i++) {
        free_arguments(world, &world->signals.held.items[i]);
    }
    world->signals.held.count = 0;
}

void orr__free_signals(orr_world *world) {
    ORR_FREE_ARRAY(&world->allocator, &world->signals.held);
}
