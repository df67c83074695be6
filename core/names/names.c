#include "world/world.h"

#include <support/text.h>

#include <orrery/name.h>

#include <inttypes.h>

// A parent and a name, which together must be unique. Two that merely hash alike are refused too,
// so one key has one holder.
typedef struct {
    orr_entity parent;
    orr_string name;
} address;

// Returns 0 for no name.
static uint64_t key_of(address at) {
    uint64_t hash = orr__mix(at.parent + 1) + at.name.size;
    for (uint32_t done = 0; done < at.name.size; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, at.name.text + done, ORR_MIN(at.name.size - done, sizeof word));
        hash = orr__mix(hash + word);
    }
    return at.name.size ? hash | 1 : 0;
}

static address address_of(const orr_world *world, orr_entity entity) {
    const orr_string *name = orr_get(world, entity, ORR_NAME);
    return (address){orr_parent(world, entity), name ? *name : (orr_string){0}};
}

static bool same_address(address a, address b) {
    return a.parent == b.parent && orr_same_string(a.name, b.name);
}

static address address_after(const orr_world *world, orr__update update) {
    const orr__table *table = orr__table_at(world, update.table);
    if (!orr__column_of(table, ORR_NAME)) {
        return (address){0};
    }
    address at = address_of(world, orr__entity_at(&world->storage.ids, update.index));
    at.parent = orr__column_of(table, ORR_CHILD_OF) ? at.parent : 0;
    ORR__EACH_COMMAND(command, &world->queued, update.commands) {
        if (command->component == ORR_CHILD_OF && command->kind == ORR__RELATE) {
            at.parent = orr__target_of(command);
        } else if (command->component == ORR_NAME && (orr__fields_of(command) & 1)) {
            at.name = *(const orr_string *)orr__value_of(command);
        }
    }
    return at;
}

static bool refuse(orr_world *world, orr_status code, address at) {
    if (!at.parent) {
        return ORR_FAIL(&world->error, code,
                        "two entities without a parent cannot both be named \"%.*s\"",
                        ORR_QUOTED(at.name));
    }
    return ORR_FAIL(&world->error, code,
                    "two children of entity %" PRIu64 " cannot both be named \"%.*s\"", at.parent,
                    ORR_QUOTED(at.name));
}

static bool plan_holder(orr_world *world, uint64_t key, orr_entity holder) {
    orr__renames *renames = &world->renames;
    return !key ||
           ((orr_map_get(&renames->holders, key) ||
             ORR_PUSH(&world->allocator, &renames->keys, key)) &&
            orr_map_put(&world->allocator, &renames->holders, key, holder)) ||
           ORR_FAIL_MEMORY(&world->error);
}

static bool plan_losses(orr_world *world) {
    for (size_t i = 0; i < world->queued.destroys.count; i++) {
        orr_entity entity = world->queued.destroys.items[i];
        if (orr_has(world, entity, ORR_NAME) &&
            !plan_holder(world, key_of(address_of(world, entity)), ORR_ANY)) {
            return false;
        }
    }
    for (size_t i = 0; i < world->round.updates.count; i++) {
        orr__update update = world->round.updates.items[i];
        orr_entity entity = orr__entity_at(&world->storage.ids, update.index);
        if (!orr_has(world, entity, ORR_NAME)) {
            continue;
        }
        address before = address_of(world, entity);
        if (!same_address(before, address_after(world, update)) &&
            !plan_holder(world, key_of(before), ORR_ANY)) {
            return false;
        }
    }
    return true;
}

static bool plan_gains(orr_world *world) {
    for (size_t i = 0; i < world->round.updates.count; i++) {
        orr__update update = world->round.updates.items[i];
        address after = address_after(world, update);
        orr_entity entity = orr__entity_at(&world->storage.ids, update.index);
        if (after.name.size == 0 || same_address(after, address_of(world, entity))) {
            continue;
        }
        uint64_t key = key_of(after);
        orr_entity holder = orr_map_get(&world->renames.holders, key);
        holder = holder ? holder : orr_map_get(&world->storage.names, key);
        if (holder && holder != ORR_ANY) {
            return refuse(world, ORR_BAD_ARGS, after);
        }
        if (!plan_holder(world, key, entity)) {
            return false;
        }
    }
    return true;
}

bool orr__plan_renames(orr_world *world) {
    orr_map *names = &world->storage.names;
    // A name is a string, so a buffer that owns no memory gives none.
    if (names->count == 0 && !world->queued.needs_drop) {
        return true;
    }
    return plan_losses(world) && plan_gains(world) &&
           (orr_map_reserve(&world->allocator, names, names->count + world->renames.keys.count) ||
            ORR_FAIL_MEMORY(&world->error));
}

void orr__apply_renames(orr_world *world) {
    const orr__renames *renames = &world->renames;
    for (size_t i = 0; i < renames->keys.count; i++) {
        uint64_t key = renames->keys.items[i];
        orr_entity holder = orr_map_get(&renames->holders, key);
        if (holder == ORR_ANY) {
            orr_map_remove(&world->storage.names, key);
        } else {
            orr_map_put(&world->allocator, &world->storage.names, key, holder);
        }
    }
    orr__drop_renames(world);
}

void orr__drop_renames(orr_world *world) {
    orr__renames *renames = &world->renames;
    while (renames->keys.count > 0) {
        orr_map_remove(&renames->holders, renames->keys.items[--renames->keys.count]);
    }
}

// Stops at the first entity with a name for which `visit` is false.
static bool each_named(orr_world *world,
                       bool (*visit)(orr_world *world, orr_entity entity, address at),
                       size_t *count) {
    for (uint32_t i = 0; i < world->storage.tables.count; i++) {
        const orr__table *table = orr__table_at(world, i);
        for (uint32_t row = 0; orr__column_of(table, ORR_NAME) && row < table->count; row++) {
            orr_entity entity = orr__entities_of(table)[row];
            address at = address_of(world, entity);
            *count += at.name.size > 0;
            if (at.name.size > 0 && !visit(world, entity, at)) {
                return false;
            }
        }
    }
    return true;
}

static bool index_name(orr_world *world, orr_entity entity, address at) {
    if (orr_map_get(&world->storage.names, key_of(at))) {
        return refuse(world, ORR_DAMAGED, at);
    }
    return orr_map_put(&world->allocator, &world->storage.names, key_of(at), entity) ||
           ORR_FAIL_MEMORY(&world->error);
}

bool orr__index_names(orr_world *world) {
    return each_named(world, index_name, &(size_t){0});
}

static bool is_indexed(orr_world *world, orr_entity entity, address at) {
    return orr_map_get(&world->storage.names, key_of(at)) == entity;
}

bool orr__validate_names(orr_world *world) {
    size_t count = 0;
    return (each_named(world, is_indexed, &count) && count == world->storage.names.count) ||
           ORR_FAIL(&world->error, ORR_DAMAGED,
                    "the index of names differs from the entities: was a Name written through a "
                    "column?");
}

void orr__free_renames(orr_world *world) {
    orr_map_free(&world->allocator, &world->renames.holders);
    ORR_FREE_ARRAY(&world->allocator, &world->renames.keys);
}

orr_status orr_set_name(orr_world *world, orr_entity entity, const char *name) {
    orr_string text = orr_text(name);
    return orr_set(world, entity, ORR_NAME, &text);
}

const char *orr_name(const orr_world *world, orr_entity entity) {
    const orr_string *name = orr_get(world, entity, ORR_NAME);
    return name && name->size ? name->text : "";
}

// A hook asks in the middle of a round, when the holder may be the old one or the new.
static orr_entity find(const orr_world *world, address at) {
    uint64_t key = key_of(at);
    const orr_map *maps[] = {&world->storage.names, &world->renames.holders};
    for (size_t i = 0; key && i < ORR_COUNT_OF(maps); i++) {
        orr_entity holder = orr_map_get(maps[i], key);
        if (same_address(address_of(world, holder), at)) {
            return holder;
        }
    }
    return 0;
}

orr_entity orr_find_child(const orr_world *world, orr_entity parent, const char *name) {
    return find(world, (address){parent, orr_text(name)});
}

orr_entity orr_lookup_from(const orr_world *world, orr_entity parent, const char *path) {
    for (const char *rest = path ? path : "";; rest++) {
        size_t size = strcspn(rest, "/");
        parent = find(world, (address){parent, {rest, (uint32_t)size}});
        rest += size;
        if (!parent || !*rest) {
            return parent;
        }
    }
}
