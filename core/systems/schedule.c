#include "layers/layer.h"
#include "world/world.h"

#include <support/text.h>

bool orr__check_system_name(orr_string name, orr_error *error) {
    char printable[ORR_MAX_NAME_BYTES];
    if (name.size > 0 && name.size <= sizeof printable) {
        orr_make_printable(memcpy(printable, name.text, name.size), name.size);
        if (memcmp(printable, name.text, name.size) == 0) {
            return true;
        }
    }
    return ORR_FAIL(error, ORR_BAD_ARGS, "a name is 1 to %d bytes of printable UTF-8",
                    ORR_MAX_NAME_BYTES);
}

orr__system *orr__find_system(const orr_world *world, const char *name) {
    for (orr__system *system = world->schedule.first; system && name; system = system->next) {
        if (system->status != ORR__REMOVED && strcmp(system->state.name, name) == 0) {
            return system;
        }
    }
    return NULL;
}

orr__system *orr__system_named(orr_world *world, const char *name, bool only_layers) {
    orr__system *found = orr__find_system(world, name);
    if (found && (found->layer || !only_layers)) {
        return found;
    }
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (const orr__system *system = world->schedule.first; system; system = system->next) {
        if (system->layer || !only_layers) {
            orr_consider(&suggestion, system->state.name);
        }
    }
    orr_set_error(&world->error, ORR_BAD_ARGS, "unknown %s \"%.*s\"%s",
                  only_layers ? "layer" : "system or group", ORR_QUOTED(suggestion.wanted),
                  suggestion.hint);
    return NULL;
}

bool orr__is_within(const orr__system *system, const orr__system *group) {
    while (system && system != group) {
        system = system->group;
    }
    return system == group;
}

bool orr__runs(const orr_world *world, const orr__system *system) {
    while (system && !system->state.disabled && system->status != ORR__REMOVED &&
           (!system->layer || orr__open_layer_entity(world, system))) {
        system = system->group;
    }
    return system == NULL;
}

static void insert(orr__schedule *schedule, orr__system *system) {
    orr__system *next = system->group ? system->group->next : schedule->first;
    while (next && orr__is_within(next, system->group) &&
           (next->group != system->group || next->desc.priority >= system->desc.priority)) {
        next = next->next;
    }
    system->next = next;
    system->previous = next ? next->previous : schedule->last;
    *(next ? &next->previous : &schedule->last) = system;
    *(system->previous ? &system->previous->next : &schedule->first) = system;
    schedule->count++;
}

static void free_system(orr_world *world, orr__system *system) {
    orr_remove_hook(world, system->watcher);
    orr_release_query(system->query);
    orr__free_tracker(world, &system->state.tracker);
    orr_release(&world->allocator, system, sizeof *system);
}

void orr__hold_systems(orr_world *world) {
    world->schedule.walking++;
}

void orr__release_systems(orr_world *world) {
    orr__schedule *schedule = &world->schedule;
    ORR_ASSERT(schedule->walking > 0);
    if (--schedule->walking > 0) {
        return;
    }
    for (orr__system *system = schedule->first, *next = NULL; system; system = next) {
        next = system->next;
        if (system->status == ORR__REMOVED) {
            *(next ? &next->previous : &schedule->last) = system->previous;
            *(system->previous ? &system->previous->next : &schedule->first) = next;
            free_system(world, system);
        }
    }
}

bool orr__fit_state(orr_world *world, const orr__system *system, orr__system_state *state) {
    orr__tracker *tracker = &state->tracker;
    bool lists = system->desc.react != NULL;
    bool flags = system->query && system->query->changed;
    if (tracker->lists == lists && tracker->flags == flags &&
        orr__tracker_fits(tracker, system->query)) {
        return orr__reserve_tracker(world, tracker, 0);
    }
    orr__free_tracker(world, tracker);
    *tracker = (orr__tracker){.lists = lists, .flags = flags};
    return !(lists || flags) || orr__note_matches(tracker, system->query);
}

// For a message: how the system visits its entities, or NULL if it does so in the usual way.
static const char *own_way(const orr_system_desc *desc) {
    return desc->order == ORR_RANDOM_ORDER ? "have a random order"
           : desc->immediate               ? "be immediate"
           : desc->parallel                ? "be parallel"
                                           : NULL;
}

static bool check_desc(orr_world *world, const orr_system_desc *desc) {
    if (!orr__check_system_name(orr_text(desc->name), &world->error)) {
        return false;
    }
    if (desc->was && !orr__check_system_name(orr_text(desc->was), &world->error)) {
        return ORR_FAIL_IN(&world->error, "was");
    }
    if (orr__find_system(world, desc->name)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "a system or group has that name already");
    }
    if (world->schedule.count == ORR_MAX_SYSTEMS) {
        return ORR_FAIL(&world->error, ORR_FULL, "a world has at most %d systems and groups",
                        ORR_MAX_SYSTEMS);
    }
    if ((unsigned)desc->phase > ORR_LATE) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "the phases are fixed, update and late");
    }
    if ((unsigned)desc->order > ORR_RANDOM_ORDER) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "the orders are stored and random");
    }
    if (desc->parallel && orr__takes_turns(desc)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "it cannot both be parallel and %s",
                        own_way(desc));
    }
    if ((desc->react || own_way(desc)) && !desc->query) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS, "to %s it needs a query",
                        desc->react ? "react" : own_way(desc));
    }
    return !desc->clears || (orr__check_component(world, desc->clears) &&
                             (orr_describe(world, desc->clears)->options.one_frame ||
                              ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\" is not one_frame",
                                       orr__name_of(world, desc->clears))));
}

orr_status orr_speculate(orr_world *world, const char *name, const orr_speculation *speculation) {
    orr__system *system = orr__system_named(world, name, false);
    if (system && (!system->query || orr__takes_turns(&system->desc))) {
        orr_set_error(&world->error, ORR_BAD_ARGS,
                      "system \"%s\": to be parallel it needs a query, and cannot have a random "
                      "order or be immediate",
                      name);
        system = NULL;
    }
    if (system) {
        system->speculation = speculation;
    }
    return orr__outcome(world, system != NULL);
}

static bool find_group(orr_world *world, const char *name, orr__system **group) {
    *group = orr__system_named(world, name, false);
    return *group && (((*group)->is_group && (*group)->status < ORR__STOPPING) ||
                      ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\" is not a group", name));
}

// Takes what a load left under the system's name.
static void claim_state(orr_world *world, orr__system *system) {
    orr__system_states *states = &world->schedule.unclaimed;
    for (size_t i = 0; i < states->count; i++) {
        if (strcmp(states->items[i].name, system->state.name) == 0) {
            system->state = states->items[i];
            states->items[i] = states->items[--states->count];
            return;
        }
    }
}

void orr__expire_unclaimed(orr_world *world) {
    for (size_t i = 0; i < world->schedule.unclaimed.count; i++) {
        orr__free_tracker(world, &world->schedule.unclaimed.items[i].tracker);
    }
}

static bool set_up(orr_world *world, orr__system *system, const orr_system_desc *desc) {
    system->desc = *desc;
    system->desc.name = system->desc.query = system->desc.group = system->desc.was = NULL;
    system->desc.every = ORR_MAX(desc->every, 1);
    system->key = orr__hash_name(desc->name);
    system->starts_disabled = system->state.disabled = desc->disabled;
    memcpy(system->state.name, desc->name, strlen(desc->name) + 1);
    if (desc->was) {
        memcpy(system->was, desc->was, strlen(desc->was));
    }
    if (desc->group && !find_group(world, desc->group, &system->group)) {
        return false;
    }
    system->query = desc->query ? orr__create_query(world, desc->query, true) : NULL;
    if (desc->query && !system->query) {
        return false;
    }
    if (own_way(desc) && system->query &&
        (system->query->parent_terms || system->query->each_term)) {
        return ORR_FAIL(&world->error, ORR_BAD_ARGS,
                        "\"parent\" and \"each\" visit in an order, so it cannot %s",
                        own_way(desc));
    }
    claim_state(world, system);
    if (!orr__fit_state(world, system, &system->state)) {
        return false;
    }
    orr__tracker *tracker = &system->state.tracker;
    if (tracker->lists || tracker->flags) {
        system->watcher = orr__add_watcher(world, system->query, &(orr_hook_desc){0}, tracker);
        return system->watcher != 0;
    }
    return true;
}

static orr_status add(orr_world *world, const orr_system_desc *desc, bool is_group) {
    bool allowed = orr__check_declaring(world, "add a system") && check_desc(world, desc);
    orr__system *system = allowed ? orr_allocate(&world->allocator, sizeof *system) : NULL;
    if (system && set_up(world, system, desc)) {
        system->is_group = is_group;
        insert(&world->schedule, system);
        return ORR_OK;
    }
    if (system) {
        free_system(world, system);
    } else if (allowed) {
        (void)ORR_FAIL_MEMORY(&world->error);
    }
    orr_prefix_error(&world->error, "%s \"%.*s\"", is_group ? "group" : "system",
                     ORR_QUOTED(orr_text(desc->name)));
    return orr__report(world);
}

orr_status orr_add_system(orr_world *world, const orr_system_desc *desc) {
    return add(world, desc, false);
}

orr_status orr_add_group(orr_world *world, const orr_group_desc *desc) {
    orr_system_desc group = {
        .name = desc->name,
        .group = desc->group,
        .priority = desc->priority,
        .disabled = desc->disabled,
        .was = desc->was,
    };
    return add(world, &group, true);
}

orr_status orr_remove_system(orr_world *world, const char *name) {
    orr__system *system =
        orr__check_idle(world, "remove a system") ? orr__system_named(world, name, false) : NULL;
    return orr__outcome(world, system && orr__stop_systems(world, system));
}

orr_status orr_enable_system(orr_world *world, const char *name, bool enabled) {
    orr__system *found = orr__check_serial(world, "enable or disable a system")
                             ? orr__system_named(world, name, false)
                             : NULL;
    if (!found) {
        return orr__report(world);
    }
    if (world->transaction.open && !world->schedule.switched) {
        world->schedule.switched = true;
        for (orr__system *system = world->schedule.first; system; system = system->next) {
            system->disabled_at_begin = system->state.disabled;
        }
    }
    found->state.disabled = !enabled;
    return ORR_OK;
}

void orr__end_switches(orr_world *world, bool keep) {
    if (world->schedule.switched && !keep) {
        for (orr__system *system = world->schedule.first; system; system = system->next) {
            system->state.disabled = system->disabled_at_begin;
        }
    }
    world->schedule.switched = false;
}

bool orr_system_enabled(const orr_world *world, const char *name) {
    const orr__system *system = orr__find_system(world, name);
    return system && orr__runs(world, system);
}

uint32_t orr_system_count(const orr_world *world) {
    return world->schedule.count;
}

orr_system_info orr_describe_system(const orr_world *world, uint32_t number) {
    for (const orr__system *system = world->schedule.first; system; system = system->next) {
        if (system->status != ORR__REMOVED && number-- == 0) {
            return (orr_system_info){
                .name = system->state.name,
                .group = system->group ? system->group->state.name : NULL,
                .is_group = system->is_group,
                .enabled = orr__runs(world, system),
                .phase = system->desc.phase,
                .runs = system->runs,
                .last_ns = system->last_ns,
                .total_ns = system->total_ns,
            };
        }
    }
    return (orr_system_info){0};
}

void orr__free_states(orr_world *world, orr__system_states *states) {
    for (size_t i = 0; i < states->count; i++) {
        orr__free_tracker(world, &states->items[i].tracker);
    }
    ORR_FREE_ARRAY(&world->allocator, states);
}

void orr__free_schedule(orr_world *world) {
    while (world->schedule.first) {
        orr__outcome(world, orr__stop_systems(world, NULL));
    }
    ORR_ASSERT(world->schedule.count == 0 && !world->schedule.last);
    orr__free_states(world, &world->schedule.unclaimed);
    ORR_FREE_ARRAY(&world->allocator, &world->schedule.services);
    ORR_FREE_ARRAY(&world->allocator, &world->schedule.turns.order);
    ORR_FREE_ARRAY(&world->allocator, &world->schedule.turns.before);
}

static orr__service *find_service(const orr_world *world, const char *name) {
    for (size_t i = 0; name && i < world->schedule.services.count; i++) {
        if (strcmp(world->schedule.services.items[i].name, name) == 0) {
            return &world->schedule.services.items[i];
        }
    }
    return NULL;
}

orr_status orr_provide(orr_world *world, const char *name, void *service) {
    orr__service *known = find_service(world, name);
    if (!orr__check_serial(world, "provide a service") ||
        !orr__check_system_name(orr_text(name), &world->error)) {
        return orr__report(world);
    }
    if (known) {
        known->pointer = service;
        return ORR_OK;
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
