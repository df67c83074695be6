#include "sites.h"

#include <orrery/edit.h>
#include <orrery/paths.h>
#include <orrery/random.h>
#include <orrery/relation.h>
#include <orrery/sight.h>
#include <orrery/space.h>
#include <support/numbers.h>
#include <support/preview.h>
#include <support/storage.h>

enum {
    MAX_LISTED_ENTITIES = 1 << 18 // in all the lists of one call
};

#define SITE(name)                                                                                 \
    translate__outcome translate__##name(__attribute__((unused)) orr_translation *machine,         \
                                         __attribute__((unused)) const translate__site *site,      \
                                         __attribute__((unused)) const orr_word *arguments,        \
                                         __attribute__((unused)) orr_word *results)

#define ENTITY ((orr_entity)arguments[0].integer)
#define X ((int32_t)arguments[0].integer)
#define Y ((int32_t)arguments[1].integer)
#define RADIUS ((uint32_t)arguments[2].integer)

static translate__outcome give_if(bool found, orr_word *results, orr_word word) {
    results[0] = word;
    return found ? TRANSLATE__FOUND : TRANSLATE__NOT_FOUND;
}

static translate__outcome give_flag(orr_word *results, bool flag) {
    return give_if(flag, results, (orr_word){flag});
}

static translate__outcome give_integer(orr_word *results, int64_t integer) {
    return give_if(true, results, (orr_word){integer});
}

static translate__outcome give_float(orr_word *results, double number) {
    return give_if(true, results, (orr_word){.number = number});
}

static translate__outcome give_cell(orr_word *results, bool found, int32_t x, int32_t y) {
    results[1].integer = y;
    return give_if(found, results, (orr_word){x});
}

// A pair's target may be a component, which Lua does not see as a number.
static bool is_component(orr_entity entity) {
    return entity > TRANSLATE__MAX_ENTITY;
}

static translate__outcome give_entity(orr_word *results, orr_entity entity) {
    return is_component(entity) ? TRANSLATE__FAILED
                                : give_if(entity != 0, results, (orr_word){(int64_t)entity});
}

static translate__outcome give_list(orr_translation *machine, orr_word *results,
                                    orr_entities list) {
    size_t start = machine->lists.count;
    size_t end = start + TRANSLATE__LIST_HEADER + list.count;
    if (end > MAX_LISTED_ENTITIES || !ORR_RESERVE(NULL, &machine->lists, end)) {
        return TRANSLATE__FAILED;
    }
    orr_entity *header = machine->lists.items + start;
    header[0] = list.count;
    header[1] = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        if (is_component(list.ids[i])) {
            return TRANSLATE__FAILED;
        }
        header[TRANSLATE__LIST_HEADER + i] = list.ids[i];
    }
    machine->lists.count = end;
    return give_integer(results, (int64_t)start);
}

SITE(list_count) {
    return give_integer(results, translate__list_at(machine, arguments[0]).count);
}

SITE(list_item) {
    orr_entities list = translate__list_at(machine, arguments[0]);
    int64_t position = arguments[1].integer;
    return give_entity(results,
                       position >= 1 && position <= list.count ? list.ids[position - 1] : 0);
}

// Another loop over the same list may have moved its place.
SITE(list_next) {
    orr_entities list = translate__list_at(machine, arguments[0]);
    orr_entity *given = &machine->lists.items[arguments[0].integer + 1];
    orr_entity last = (orr_entity)arguments[1].integer;
    if (arguments[1].integer < 0) {
        *given = 0;
    } else if (*given == 0 || list.ids[*given - 1] != last) {
        for (*given = 0; *given < list.count && list.ids[(*given)++] != last;) {
        }
    }
    return give_entity(results, *given < list.count ? list.ids[(*given)++] : 0);
}

static void note_use(const orr_translation *machine, const translate__site *site, orr_entity entity,
                     orr_field_mask read, orr_field_mask written) {
    if (machine->desc.on_use) {
        machine->desc.on_use(machine->desc.context, entity, site->component, read, written);
    }
}

SITE(read_stored) {
    note_use(machine, site, ENTITY, (orr_field_mask)1 << site->field, 0);
    results[0].pointer = orr_get(machine->world, ENTITY, site->component);
    return results[0].pointer ? TRANSLATE__FOUND : TRANSLATE__FAILED;
}

SITE(read_edit) {
    results[0].pointer = orr_reopen_edit(machine->world, ENTITY, site->component).value;
    return results[0].pointer ? TRANSLATE__FOUND : TRANSLATE__FAILED;
}

SITE(write_edit) {
    note_use(machine, site, ENTITY, 0, (orr_field_mask)1 << site->field);
    orr_part whole = orr_reopen_edit(machine->world, ENTITY, site->component);
    results[0].pointer = whole.value ? orr_write_part(orr_item_part(whole, site->field)) : NULL;
    return results[0].pointer ? TRANSLATE__FOUND : TRANSLATE__FAILED;
}

SITE(random) {
    return give_float(results, orr_random(machine->world));
}

SITE(random_integer) {
    int64_t low = arguments[0].integer;
    int64_t high = arguments[1].integer;
    return low > high ? TRANSLATE__FAILED
                      : give_integer(results, orr_random_int(machine->world, low, high));
}

SITE(random_between) {
    return give_float(results,
                      orr_random_between(machine->world, arguments[0].number, arguments[1].number));
}

SITE(random_normal) {
    return give_float(results, orr_random_normal(machine->world));
}

SITE(draw) {
    return give_float(results, orr_draw(machine->chunk->random_key, machine->entity,
                                        (uint32_t)arguments[0].integer));
}

SITE(alive) {
    return give_flag(results, orr_alive(machine->world, ENTITY));
}

SITE(doomed) {
    return give_flag(results, orr_doomed(machine->world, ENTITY));
}

SITE(enabled) {
    return give_flag(results, orr_enabled(machine->world, ENTITY));
}

SITE(has) {
    return give_flag(results, orr_has(machine->world, ENTITY, site->component));
}

SITE(is_match) {
    return give_flag(results, orr_is_match(site->filter, ENTITY));
}

SITE(get_component) {
    if (site->results[0] == ORR_LUA_HANDLE) {
        return give_if(orr_has(machine->world, ENTITY, site->component), results, arguments[0]);
    }
    const void *value = orr_get(machine->world, ENTITY, site->component);
    return give_if(value || orr_has(machine->world, ENTITY, site->component), results,
                   (orr_word){.pointer = value});
}

// An edit of a value that the function also has as an argument may earn a warning, which depends on
// the order of the two. After an exit the interpreter would find the edit made too early.
SITE(edit) {
    for (uint32_t i = 0; ENTITY == machine->entity && i < machine->written_count; i++) {
        if (machine->written[i] == site->component) {
            return TRANSLATE__FAILED;
        }
    }
    machine->edited |= translate__bit_of(site->component);
    bool found = orr_alive(machine->world, ENTITY) &&
                 orr_edit_part(machine->world, ENTITY, site->component).value;
    return give_if(found, results, arguments[0]);
}

// A command can change what an edit shows, in a way that an exit could not undo.
static bool may_be_edited(const orr_translation *machine, const translate__site *site) {
    return machine->edited & translate__bit_of(site->component);
}

// The interpreter warns of some sets that overwrite another of the same call. A world:each, which
// has `on_use`, is part of a longer call than the log shows.
static bool may_have_set(const orr_translation *machine, const translate__site *site,
                         orr_entity entity) {
    bool found = machine->desc.on_use != NULL;
    for (size_t i = 0; !found && i < machine->log.count; i++) {
        const translate__log_entry *entry = &machine->log.items[i];
        found = entry->site->kind == ORR_LOGGED_SET && entry->site->component == site->component &&
                (orr_entity)entry->arguments[0].integer == entity;
    }
    return found;
}

SITE(set_component) {
    orr_world *world = machine->world;
    if (may_be_edited(machine, site) ||
        (site->field > 0 && orr_queued_fields(world, ENTITY, site->component) & site->fields &&
         may_have_set(machine, site, ENTITY))) {
        return TRANSLATE__FAILED;
    }
    note_use(machine, site, ENTITY, 0, site->fields);
    if (site->fields == ORR_ALL_FIELDS) {
        orr_set(world, ENTITY, site->component, site->value);
    } else {
        orr_set_fields(world, ENTITY, site->component, site->value, site->fields);
    }
    return TRANSLATE__FOUND;
}

SITE(remove) {
    if (may_be_edited(machine, site)) {
        return TRANSLATE__FAILED;
    }
    orr_remove(machine->world, ENTITY, site->component);
    return TRANSLATE__FOUND;
}

SITE(destroy) {
    orr_destroy(machine->world, ENTITY);
    return TRANSLATE__FOUND;
}

SITE(disable) {
    orr_disable(machine->world, ENTITY);
    return TRANSLATE__FOUND;
}

SITE(enable) {
    orr_enable(machine->world, ENTITY);
    return TRANSLATE__FOUND;
}

SITE(copy) {
    if (machine->edited) {
        return TRANSLATE__FAILED;
    }
    orr_entity copy = orr_copy(machine->world, ENTITY);
    machine->desc.on_spawn(machine->desc.context, machine->entity, copy);
    return give_entity(results, copy);
}

SITE(target) {
    return give_entity(results, orr_target(machine->world, ENTITY, site->component));
}

SITE(targets) {
    return give_list(machine, results,
                     orr_targets_matching(machine->world, ENTITY, site->component, site->filter));
}

SITE(select) {
    return give_list(machine, results, orr_matches((orr_query *)site->filter));
}

SITE(count) {
    return give_integer(results, orr_count((orr_query *)site->filter));
}

SITE(near) {
    orr_point center = {arguments[0].number, arguments[1].number, arguments[2].number};
    return give_list(machine, results,
                     orr_near_matching(machine->world, center, arguments[3].number, site->filter));
}

SITE(line_of_sight) {
    orr_point from = {arguments[0].number, arguments[1].number};
    orr_point to = {arguments[2].number, arguments[3].number};
    return give_flag(results, orr_line_of_sight(site->object, from, to));
}

// A bool that is false must be told from a cell outside the grid, which is nil.
SITE(cell) {
    const orr_form *form = site->form;
    const void *value = orr_cell(site->object, X, Y, site->field);
    if (!value) {
        return form->kind == ORR_KIND_BOOL ? TRANSLATE__FAILED : TRANSLATE__NOT_FOUND;
    }
    switch (form->kind) {
    case ORR_KIND_BOOL:
        return give_flag(results, *(const bool *)value);
    case ORR_KIND_FLOAT:
        return give_float(results, orr_load_number(form, value));
    case ORR_KIND_ENUM:
        return give_integer(results, orr_member_index(form, value));
    default:
        return give_integer(results, (int64_t)orr_load_integer(form, value));
    }
}

SITE(set_cell) {
    orr_set_cell(site->object, X, Y, site->field, site->value);
    return TRANSLATE__FOUND;
}

SITE(is_solid) {
    return give_flag(results, orr_is_solid(site->object, X, Y));
}

SITE(flow) {
    orr_flow_move move = {0};
    bool found = orr_read_flow(site->object, (orr_cell_xy){X, Y}, &move);
    machine->last_flow = site->object;
    machine->last_flow_stamp = orr_sync_stamp(machine->world);
    results[2].number = move.cost;
    return give_cell(results, found, move.dx, move.dy);
}

SITE(occupants) {
    return give_list(machine, results, orr_occupants(site->object, X, Y, site->filter));
}

static orr_neighborhood neighborhood(const translate__site *site, uint32_t radius) {
    return (orr_neighborhood){radius, site->choice.four, site->choice.center, site->choice.with};
}

SITE(neighbors) {
    orr_neighborhood around = neighborhood(site, RADIUS);
    return give_list(machine, results, orr_neighbors(site->object, X, Y, &around));
}

SITE(count_neighbors) {
    orr_neighborhood around = neighborhood(site, RADIUS);
    return give_integer(results, orr_count_neighbors(site->object, X, Y, &around));
}

SITE(random_neighbor_cell) {
    orr_cell_choice choice = site->choice;
    choice.radius = RADIUS;
    int32_t x = X;
    int32_t y = Y;
    bool found = orr_random_neighbor_cell(site->object, &x, &y, &choice);
    return give_cell(results, found, x, y);
}

SITE(place) {
    if (may_be_edited(machine, site)) {
        return TRANSLATE__FAILED;
    }
    orr_place(site->object, ENTITY, (int32_t)arguments[1].integer, (int32_t)arguments[2].integer);
    return TRANSLATE__FOUND;
}

SITE(random_empty_cell) {
    int32_t x = 0;
    int32_t y = 0;
    bool found = orr_random_empty_cell(site->object, &x, &y);
    return give_cell(results, found, x, y);
}
