#include "commands/round.h"

#include <orrery/edit.h>
#include <support/values.h>

enum {
    OPEN_SET_BYTES = 4096, // taken at once for the values of open sets
    MOST_PASSED_COMMANDS = 32,
};

static orr_field_mask bit(uint32_t field) {
    return (orr_field_mask)1 << field;
}

#define EACH_FIELD(field, mask)                                                                    \
    for (uint64_t rest = (mask), field; rest && ((field) = (uint64_t)__builtin_ctzll(rest), true); \
         rest &= rest - 1)

static orr_list *list_in(const orr__edit *edit, size_t field) {
    return (orr_list *)(edit->value + edit->component->info.type->fields[field].offset);
}

static orr__list_place place_of(const orr__edit *edit, size_t field) {
    return (orr__list_place){edit->entity, edit->component->number, (uint32_t)field};
}

// A string has the layout of a list.
void orr__hold_pointers(orr__edit *edit) {
    EACH_FIELD(field, edit->is_exposed ? edit->component->pointer_fields : 0) {
        memcpy(&edit->fields[field].held, list_in(edit, field), sizeof(orr_list));
    }
}

// Returns a field that the caller had assigned, or NULL.
static const orr_field *restore_pointers(orr__edit *edit) {
    const orr_field *assigned = NULL;
    EACH_FIELD(field, edit->is_exposed ? edit->component->pointer_fields : 0) {
        const orr_list *held = &edit->fields[field].held;
        if (memcmp(list_in(edit, field), held, offsetof(orr_list, count) + sizeof held->count) !=
            0) {
            memcpy(list_in(edit, field), held, sizeof *held);
            assigned = &edit->component->info.type->fields[field];
        }
    }
    return assigned;
}

bool orr__check_pointers(orr_world *world, orr__edit *edit) {
    const orr_field *assigned = restore_pointers(edit);
    return !assigned ||
           ORR_FAIL(&world->error, ORR_MISUSE,
                    "%s.%s was assigned through the pointer from orr_edit: change a string, a list "
                    "or a map with orr_set_part",
                    edit->component->info.type->name, assigned->name);
}

bool orr__own_field(orr_world *world, orr__edit *edit, uint32_t field) {
    const orr_field *declared = &edit->component->info.type->fields[field];
    if (edit->owned & bit(field) || !(declared->form->holds & ORR_OWNING_KINDS)) {
        return true;
    }
    char *bytes = edit->value + declared->offset;
    const char *stored = orr_get(world, edit->entity, edit->component->number);
    size_t position = world->scratch.position;
    void *copy = orr__scratch_array(world, 1, declared->size);
    bool is_long = declared->form->kind & ORR_LIST_KINDS &&
                   list_in(edit, field)->count >= ORR_LEAST_TRACKED_ITEMS;
    // In a hook, the list may be one that the round has yet to store.
    bool is_stored =
        is_long && stored && list_in(edit, field)->items == orr_field_items(declared, stored).items;
    bool copied = copy && (is_stored ? orr__copy_stored_list(world, place_of(edit, field), copy)
                                     : orr_copy_part(&world->heap, declared->form, copy, bytes) ||
                                           ORR_FAIL_MEMORY(&world->error));
    if (copied) {
        memcpy(bytes, copy, declared->size);
        edit->owned |= bit(field);
        edit->fields[field].is_tracked = is_long;
        orr__hold_pointers(edit);
    }
    world->scratch.position = position;
    return copied;
}

bool orr__expose_edit(orr_world *world, orr__edit *edit) {
    const orr__component *component = edit->component;
    for (uint32_t i = 0; i < component->info.type->field_count; i++) {
        if (!(component->pointer_fields & bit(i)) && !orr__own_field(world, edit, i)) {
            return false;
        }
    }
    edit->owned |= ~component->pointer_fields;
    edit->written |= ~component->pointer_fields;
    edit->is_exposed = true;
    orr__hold_pointers(edit);
    return true;
}

static void drop_fields(orr_world *world, orr__edit *edit, orr_field_mask fields) {
    EACH_FIELD(field, fields & edit->component->pointer_fields) {
        edit->fields[field].is_tracked = false;
        ORR_FREE_ARRAY(&world->heap, &edit->fields[field].splices);
    }
    if (edit->component->needs_drop && fields & edit->owned) {
        orr__drop_value(world, edit->component, edit->value, fields & edit->owned);
    }
    edit->owned &= ~fields;
    edit->written &= ~fields;
}

void orr__take_fields(orr_world *world, orr__edit *edit, const void *value, orr_field_mask fields) {
    drop_fields(world, edit, fields);
    orr__assign_fields(edit->component->info.type, edit->value, value, fields);
    edit->owned |= fields;
    edit->written |= fields;
    orr__hold_pointers(edit);
}

// Takes in the commands that follow those it has, and gives the edit the last command.
static bool absorb_commands(orr_world *world, orr__edit *edit) {
    orr__savepoint savepoint = orr__save_commands(world);
    orr__fold_base base = {edit->component->number, edit->absorbed,
                           edit->is_present ? edit->value : NULL, edit->written};
    uint32_t words = orr__words_for(ORR__EDIT, sizeof(orr__edit *));
    uint32_t net = 0;
    bool folded =
        orr__grow_buffer(world, words) && orr__fold_copies(world, edit->entity, &base, &net);
    orr__command *command = folded && net ? orr__command_at(&world->queued, net) : NULL;
    if (command && command->kind == ORR__REMOVE) {
        drop_fields(world, edit, ORR_ALL_FIELDS);
        orr__hold_pointers(edit);
        edit->is_present = false;
    } else if (command) {
        orr__take_fields(world, edit, orr__value_of(command), orr__fields_of(command));
        edit->is_present = true;
        if (orr__is_long(command)) {
            orr__long(command)->fields = 0;
        }
    }
    orr__rewind_commands(world, &savepoint);
    if (folded && edit->is_present) {
        command =
            orr__push(world, edit->entity, ORR__EDIT, edit->component->number, sizeof(orr__edit *));
        memcpy(orr__long(command) + 1, (const void *)&edit, sizeof(orr__edit *));
    }
    edit->absorbed = folded ? (uint32_t)world->queued.words.count - 1 : edit->absorbed;
    return folded;
}

// Returns the entity's latest command for a component, or with `edits` its latest edit or open set.
static const orr__command *find_command(const orr_world *world, orr_entity entity,
                                        orr_component component, bool edits) {
    ORR__EACH_COMMAND(command, &world->queued, orr__record_of(world, entity)->pending) {
        if (command->component == component &&
            (!edits || command->kind == ORR__EDIT || command->kind == ORR__OPEN_SET)) {
            return command;
        }
    }
    return NULL;
}

// An edit that lies under many commands for other components counts as behind too. It then gets a
// new command on top of them, so that a loop of edits and sets does not search them all each time.
static bool is_behind(const orr_world *world, const orr__edit *edit) {
    uint32_t passed = 0;
    ORR__EACH_COMMAND(command, &world->queued, orr__record_of(world, edit->entity)->pending) {
        if (command->component == edit->component->number) {
            return orr__offset_of(world, command) > edit->absorbed || passed > MOST_PASSED_COMMANDS;
        }
        passed += command->kind != ORR__EDIT;
    }
    return false;
}

static bool catch_up(orr_world *world, orr__edit *edit) {
    return orr__check_pointers(world, edit) &&
           (!is_behind(world, edit) || absorb_commands(world, edit));
}

// A system may have written through a column to the fields that the edit has left alone.
static void refresh(const orr_world *world, orr__edit *edit) {
    const orr__component *component = edit->component;
    const void *stored = orr_get(world, edit->entity, component->number);
    if (stored && edit->is_present && !world->syncing && edit->owned != ORR_ALL_FIELDS &&
        orr_written_fields(world, edit->entity, component->number, world->mark - 1)) {
        orr__assign_fields(component->info.type, edit->value, stored,
                           ~(edit->owned | component->pointer_fields));
    }
}

// Starts the value as the queued commands will find it. A hook runs in the middle of a round, which
// may not have reached the entity yet.
static bool start_value(orr_world *world, orr__edit *edit) {
    const orr_type *type = edit->component->info.type;
    const void *stored = orr_get(world, edit->entity, edit->component->number);
    uint32_t net = 0;
    if (world->syncing && !orr__find_update(world, edit->entity, &net)) {
        return false;
    }
    edit->is_present = stored != NULL;
    memcpy(edit->value, stored ? stored : type->defaults, type->size);
    ORR__EACH_COMMAND(command, &world->round.commands, net) {
        if (command->component == edit->component->number) {
            edit->is_present = command->kind != ORR__REMOVE;
            orr__assign_fields(type, edit->value, orr__value_of(command),
                               edit->is_present ? orr__fields_of(command) : 0);
        }
    }
    return true;
}

// Callbacks know only whole values, and an opaque value has no fields.
static bool own_if_indivisible(orr_world *world, orr__edit *edit) {
    const orr__component *component = edit->component;
    const orr_component_callbacks *callbacks = &component->info.options.callbacks;
    if (!edit->is_present || !(component->opaque || callbacks->retain || callbacks->reset)) {
        return true;
    }
    void *model = memcpy(world->spare_value.items, edit->value, component->size);
    if (!orr_copy_value(&world->heap, component->info.type, edit->value, model, ORR_ALL_FIELDS)) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    if (callbacks->retain) {
        callbacks->retain(edit->value, callbacks->context);
    }
    edit->owned = edit->written = ORR_ALL_FIELDS;
    return true;
}

static size_t value_offset(const orr__component *component) {
    const orr_type *type = component->info.type;
    size_t size =
        sizeof(orr__edit) + (type->owns_memory ? type->field_count : 0) * sizeof(orr__edited_field);
    return (size + ORR_MAX_ALIGNMENT - 1) / ORR_MAX_ALIGNMENT * ORR_MAX_ALIGNMENT;
}

static void free_edit(orr_world *world, orr__edit *edit) {
    restore_pointers(edit);
    EACH_FIELD(field, edit->owned & edit->component->pointer_fields) {
        orr__edited_field *state = &edit->fields[field];
        if (state->is_tracked &&
            orr__keep_spare(world, place_of(edit, field), *list_in(edit, field), &state->splices)) {
            edit->owned &= ~bit((uint32_t)field);
        }
    }
    drop_fields(world, edit, ORR_ALL_FIELDS);
    orr_release(&world->heap, edit, value_offset(edit->component) + edit->component->size);
}

// If the entity has an open set, the edit takes over its value, which the caller may still write.
static bool start_edit(orr_world *world, orr_entity entity, const orr__component *component,
                       const orr__command *open_set, orr__edit **started) {
    orr__edit *edit = orr_allocate(&world->heap, value_offset(component) + component->size);
    if (!edit) {
        return ORR_FAIL_MEMORY(&world->error);
    }
    edit->entity = entity;
    edit->component = component;
    edit->value = open_set ? orr__value_of(open_set) : (char *)edit + value_offset(component);
    edit->first_command = (uint32_t)world->queued.words.count;
    if (open_set) {
        edit->absorbed = orr__offset_of(world, open_set);
        edit->is_present = true;
        edit->owned = edit->written = ORR_ALL_FIELDS;
    }
    bool opened = (open_set || (start_value(world, edit) && own_if_indivisible(world, edit))) &&
                  absorb_commands(world, edit);
    if (opened && edit->is_present) {
        edit->older = world->queued.edits;
        *started = world->queued.edits = edit;
    } else {
        free_edit(world, edit);
    }
    return opened;
}

static bool check_editable(orr_world *world, orr_entity entity, orr_component component) {
    if (!orr__check_serial(world, "edit: use orr_set") || !orr__check_component(world, component) ||
        !orr__check_entity(world, entity)) {
        return false;
    }
    const orr_component_info *info = orr_describe(world, component);
    const char *kind = info->options.relation                           ? "relation"
                       : info->signal                                   ? "signal"
                       : info->options.counted || info->type->size == 0 ? "tag"
                                                                        : NULL;
    return !kind || ORR_FAIL(&world->error, ORR_BAD_ARGS, "\"%s\" is a %s, which cannot be edited",
                             info->type->name, kind);
}

bool orr__open_edit(orr_world *world, orr_entity entity, orr_component component,
                    orr__edit **edit) {
    *edit = NULL;
    if (!check_editable(world, entity, component)) {
        return false;
    }
    const orr__command *command = find_command(world, entity, component, true);
    if (!command || command->kind == ORR__OPEN_SET) {
        return start_edit(world, entity, orr__component_at(world, component), command, edit);
    }
    orr__edit *found = orr__edit_of(command);
    refresh(world, found);
    if (!catch_up(world, found)) {
        return false;
    }
    *edit = found->is_present ? found : NULL;
    return true;
}

ORR__INLINE size_t open_set_size(uint32_t size) {
    return ((size_t)size + ORR_MAX_ALIGNMENT - 1) / ORR_MAX_ALIGNMENT * ORR_MAX_ALIGNMENT;
}

ORR__INLINE bool has_room_for_open_set(const orr_world *world, uint32_t size) {
    const orr__open_sets *sets = &world->open_sets;
    return orr__has_room(world, orr__words_for(ORR__OPEN_SET, size)) &&
           sets->offsets.count < sets->offsets.capacity && open_set_size(size) <= sets->free_bytes;
}

static bool reserve_open_set(orr_world *world, uint32_t size) {
    orr__open_sets *sets = &world->open_sets;
    if (sets->free_bytes < open_set_size(size)) {
        size_t taken = ORR_MAX(open_set_size(size), OPEN_SET_BYTES);
        sets->next = orr__take_scratch(&world->allocator, &sets->values, taken);
        sets->free_bytes = sets->next ? taken : 0;
    }
    return ((sets->next &&
             ORR_RESERVE(&world->allocator, &sets->offsets, sets->offsets.count + 1)) ||
            ORR_FAIL_MEMORY(&world->error)) &&
           orr__grow_buffer(world, orr__words_for(ORR__OPEN_SET, size));
}

ORR__INLINE void *push_open_set(orr_world *world, orr_entity entity, orr_component component,
                                const void *stored, uint32_t size) {
    orr__open_sets *sets = &world->open_sets;
    char *value = sets->next;
    sets->next += open_set_size(size);
    sets->free_bytes -= open_set_size(size);
    sets->offsets.items[sets->offsets.count++] = (uint32_t)world->queued.words.count;
    orr__command *command =
        orr__append(world, entity, ORR__OPEN_SET, component, orr__words_for(ORR__OPEN_SET, size));
    memcpy(command + 1, (const void *)&value, sizeof value);
    orr__copy_bytes(value, stored, size);
    return value;
}

ORR__NOT_INLINED static void *edit_checked(orr_world *world, orr_entity entity,
                                           orr_component component) {
    if (orr__outcome(world, check_editable(world, entity, component)) != ORR_OK ||
        orr_doomed(world, entity)) {
        return NULL;
    }
    const orr__component *known = orr__component_at(world, component);
    const orr__command *latest = find_command(world, entity, component, false);
    const void *stored = orr_get(world, entity, component);
    if (latest && latest->kind == ORR__OPEN_SET) {
        return orr__value_of(latest);
    }
    if (!latest && stored && known->plain && !world->syncing) {
        return orr__outcome(world, reserve_open_set(world, known->size)) == ORR_OK
                   ? push_open_set(world, entity, component, stored, known->size)
                   : NULL;
    }
    orr__edit *edit;
    bool opened =
        orr__open_edit(world, entity, component, &edit) && (!edit || orr__expose_edit(world, edit));
    return orr__outcome(world, opened) == ORR_OK && edit ? edit->value : NULL;
}

// The usual case is here in full, as in orr_set.
void *orr_edit(orr_world *world, orr_entity entity, orr_component component) {
    const void *stored = orr__stored_value(world, entity, component);
    const orr__record *record = stored ? orr__record_of(world, entity) : NULL;
    if (ORR__LIKELY(stored && !record->pending && !record->doomed && !world->syncing)) {
        const orr__component *known = orr__component_at(world, component);
        if (ORR__LIKELY(known->plain && has_room_for_open_set(world, known->size))) {
            return push_open_set(world, entity, component, stored, known->size);
        }
    }
    return edit_checked(world, entity, component);
}

void orr__forget_open_sets(orr_world *world, size_t first) {
    orr__open_sets *sets = &world->open_sets;
    if (first == ORR__FIRST_COMMAND) {
        sets->offsets.count = sets->values.position = sets->free_bytes = 0;
    }
    while (sets->offsets.count > 0 && sets->offsets.items[sets->offsets.count - 1] >= first) {
        sets->offsets.count--;
    }
}

static bool seal_edit(orr_world *world, orr__edit *edit) {
    if (!orr_alive(world, edit->entity) || orr_doomed(world, edit->entity)) {
        return true;
    }
    bool sealed = catch_up(world, edit);
    EACH_FIELD(field, edit->written & edit->component->pointer_fields) {
        const orr__edited_field *state = &edit->fields[field];
        sealed =
            sealed && (!state->is_tracked ||
                       orr__reserve_list_log(world, place_of(edit, field), state->splices.count));
    }
    return sealed;
}

bool orr__seal_edits(orr_world *world) {
    const orr__buffer buffer = world->queued;
    const uint32_t *offsets = world->open_sets.offsets.items;
    orr__component *const *components = world->components.all.items;
    for (size_t i = 0, count = world->open_sets.offsets.count; i < count; i++) {
        orr__command *command = orr__command_at(&buffer, offsets[i]);
        const void *value = orr__value_of(command);
        orr__copy_bytes(command + 1, value, components[command->component]->size);
        command->kind = ORR__SET;
    }
    // An edit that took over one of the values still reads it, but no hook makes an open set.
    orr__forget_open_sets(world, ORR__FIRST_COMMAND);
    for (orr__edit *edit = buffer.edits; edit; edit = edit->older) {
        if (!seal_edit(world, edit)) {
            return false;
        }
    }
    return true;
}

void orr__apply_edit(orr_world *world, orr__edit *edit, void *cell, bool is_fresh) {
    const orr__component *component = edit->component;
    EACH_FIELD(field, edit->written & component->pointer_fields) {
        orr__edited_field *state = &edit->fields[field];
        if (state->is_tracked &&
            orr__swap_list(world, place_of(edit, field), *list_in(edit, field), &state->splices)) {
            edit->owned &= ~bit((uint32_t)field);
            edit->written &= ~bit((uint32_t)field);
        }
    }
    orr__drop_list_logs(world, edit->entity, component->number, edit->written);
    if (component->needs_drop && !is_fresh) {
        orr__drop_value(world, component, cell, edit->written);
    }
    orr__assign_fields(component->info.type, cell, edit->value, edit->written);
    edit->owned &= ~edit->written;
    edit->written = 0;
}

void orr__release_edits(orr_world *world, orr__edit **newest, size_t first) {
    while (*newest && (*newest)->first_command >= first) {
        orr__edit *edit = *newest;
        *newest = edit->older;
        free_edit(world, edit);
    }
}
