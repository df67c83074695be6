#include "world/world.h"

#include <support/indexes.h>

#include <inttypes.h>

enum {
    DEFAULT_RATE_HZ = 30,
    DEFAULT_MAX_ENTITIES = 1 << 28,
};

static bool spawn_world_entity(orr_world *world) {
    orr__ids *ids = &world->storage.ids;
    size_t room = (size_t)ORR_MIN(world->options.entity_hint, world->options.max_entities) + 2;
    uint32_t empty = orr__find_table(world, ORR__UNBORN, NULL, 0);
    if (!empty || !orr__reserve_rows(world, orr__table_at(world, empty), 1) ||
        !ORR_RESERVE(&world->allocator, &ids->records, room)) {
        return false;
    }
    ids->records.items[ids->records.count++] = (orr__record){.table = (uint16_t)empty};
    orr__table *table = orr__table_at(world, empty);
    orr__entities_of(table)[table->count++] = ORR_WORLD_ENTITY;
    orr__mark_rows_from(table, 0, world->mark);
    return true;
}

orr_world *orr_create_world(const orr_world_desc *desc) {
    orr_world_desc options = desc ? *desc : (orr_world_desc){0};
    options.max_entities = options.max_entities ? options.max_entities : DEFAULT_MAX_ENTITIES;
    options.allocator = options.allocator.resize ? options.allocator : orr__default_allocator();
    orr_world *world = orr_allocate(&options.allocator, sizeof *world);
    if (!world) {
        return NULL;
    }
    world->options = options;
    world->allocator = options.allocator;
    world->pool.source = options.allocator;
    world->heap = orr__pool_allocator(&world->pool);
    world->counters = (orr__counters){
        .seed = options.seed,
        .generator = orr__mix(options.seed),
        .rate_hz = orr__is_rate(options.rate_hz) ? options.rate_hz : DEFAULT_RATE_HZ,
    };
    world->mark = 1;
    world->epoch = 1;
    world->queued.words.count = ORR__FIRST_COMMAND;
    world->round.commands.words.count = ORR__FIRST_COMMAND;
    if (!orr__define_built_ins(world) || !orr__start_storage(world) || !spawn_world_entity(world)) {
        orr_destroy_world(world);
        return NULL;
    }
    return world;
}

void orr_destroy_world(orr_world *world) {
    if (!world || !orr__require_serial(world, "destroy the world")) {
        return;
    }
    orr_rollback(world);
    orr__free_schedule(world);
    orr__free_parallel_job(world);
    orr__free_signals(world);
    orr__free_space(world);
    orr__free_renames(world);
    orr__free_prefabs(world);
    orr__free_watchers(world);
    orr__free_queries(world);
    orr__free_commands(world);
    orr__free_storage(world);
    orr__free_registry(world);
    orr__free_pool(&world->pool);
    orr__free_scratch(&world->allocator, &world->scratch);
    ORR_FREE_ARRAY(&world->allocator, &world->spare_value);
    orr_allocator allocator = world->allocator;
    orr_release(&allocator, world, sizeof *world);
}

const orr_error *orr_last_error(const orr_world *world) {
    return &world->error;
}

orr_status orr__report(orr_world *world) {
    if (orr__in_parallel(world)) {
        return orr__defer_report(world);
    }
    orr_status code = world->error.code;
    if (world->options.on_error) {
        world->options.on_error(&world->error, world->options.context);
    }
    return code;
}

uint64_t orr_current_tick(const orr_world *world) {
    return world->counters.tick;
}

double orr_rate(const orr_world *world) {
    return world->counters.rate_hz;
}

uint64_t orr_seed(const orr_world *world) {
    return world->counters.seed;
}

orr_world_counts orr_count_world(const orr_world *world) {
    orr_world_counts counts = {
        .entities = world->storage.ids.supply.counted,
        .tables = orr_table_count(world),
        .query_caches = (uint32_t)world->queries.caches.count,
    };
    for (size_t i = 0; i < world->storage.relations.count; i++) {
        counts.pairs += world->storage.relations.items[i].count;
    }
    return counts;
}

void *orr__scratch_array(orr_world *world, size_t count, size_t item_size) {
    if (orr__is_lent(world)) {
        return NULL;
    }
    void *items = orr__take_scratch(&world->allocator, &world->scratch, count * item_size);
    if (!items) {
        (void)ORR_FAIL_MEMORY(&world->error);
    }
    return items;
}

void *orr_take_scratch(orr_world *world, size_t count, size_t item_size) {
    void *items = orr__scratch_array(world, count, item_size);
    orr__outcome(world, items != NULL);
    return items;
}

size_t orr_scratch_position(const orr_world *world) {
    return world->scratch.position;
}

void orr_rewind_scratch(orr_world *world, size_t position) {
    world->scratch.position = ORR_MIN(world->scratch.position, position);
}

bool orr__check_entity(orr_world *world, orr_entity entity) {
    return orr_alive(world, entity) ||
           ORR_FAIL(&world->error, ORR_NO_ENTITY, "entity %" PRIu64 " is dead, or never lived",
                    entity);
}

bool orr__check_component(orr_world *world, orr_component component) {
    return orr__is_component(world, component) ||
           ORR_FAIL(&world->error, ORR_BAD_ARGS, "%u is not a component of this world", component);
}

bool orr__check_relation(orr_world *world, orr_component relation) {
    return orr__check_component(world, relation) &&
           (orr__component_at(world, relation)->info.options.relation ||
            ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\" is not a relation",
                     orr__name_of(world, relation)));
}

bool orr__check_declaring(orr_world *world, const char *action) {
    if (world->syncing || world->transaction.open) {
        return ORR_FAIL(&world->error, ORR_MISUSE, "cannot %s inside a %s", action,
                        world->syncing ? "hook" : "transaction");
    }
    return orr__check_serial(world, action);
}

bool orr__check_idle(orr_world *world, const char *action) {
    return orr__is_idle(world) ||
           (orr__check_declaring(world, action) &&
            ORR_FAIL(&world->error, ORR_MISUSE, "cannot %s inside %s", action,
                     world->signals.depth ? "a receiver" : "an iteration"));
}

bool orr__check_synced(orr_world *world, const char *action) {
    return orr__check_idle(world, action) &&
           (orr__is_empty(&world->queued) ||
            ORR_FAIL(&world->error, ORR_MISUSE, "cannot %s while commands wait: sync first",
                     action));
}
