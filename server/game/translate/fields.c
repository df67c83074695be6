// Indexing: the fields of components, the items of lists, and the keys of tables.
#include "sites.h"
#include "translator.h"

#include <string.h>

void translate__pass(translate__site *site, translate__value value) {
    ORR_ASSERT(site->argument_count < ORR_COUNT_OF(site->arguments));
    site->arguments[site->argument_count++] =
        (translate__site_argument){value.at, INT64_MIN, INT64_MAX};
}

void translate__pass_integer(translator *t, translate__site *site, translate__value value,
                             int64_t min, int64_t max) {
    translate__pass(site, translate__to_integer(t, value));
    site->arguments[site->argument_count - 1].min = min;
    site->arguments[site->argument_count - 1].max = max;
}

translate__results translate__call_site(translator *t, const translate__site *site,
                                        translate__register first) {
    translate__register kept =
        translate__pointer(t, memcpy(translate__keep(t, sizeof *site), site, sizeof *site));
    t->program->acts_at_once |= site->acts_at_once;
    if (!site->may_find_nothing) {
        translate__emit(t, (translate__instruction){TRANSLATE__CALL, first, kept});
    } else if (translate__decide(t, TRANSLATE__IF_NOT_FOUND, first, kept)) {
        return translate__one(site->results[0] == ORR_LUA_BOOLEAN ? translate__boolean(false)
                                                                  : translate__nil());
    }
    translate__results results = {.count = site->result_count};
    for (uint32_t i = 0; i < results.count; i++) {
        results.items[i] =
            (translate__value){(uint8_t)site->results[i], .at = (uint16_t)(first + i)};
    }
    translate__value *result = &results.items[0];
    if (result->type == ORR_LUA_BOOLEAN) {
        *result = translate__boolean(true);
    } else if (result->type == ORR_LUA_MEMBER) {
        result->pointer = site->form;
    } else if (result->type == ORR_LUA_REFERENCE || result->type == ORR_LUA_HANDLE) {
        result->flag = site->kind == ORR_LOGGED_EDIT;
        result->id = site->component;
        result->pointer = orr_describe(t->program->world, site->component)->type->form;
    }
    return results;
}

translate__value translate__ask(translator *t, translate__site site, translate__values arguments) {
    site.is_independent = site.component == 0; // It is about a list.
    for (uint32_t i = 0; i < arguments.count; i++) {
        translate__pass(&site, arguments.items[i]);
    }
    return translate__call_site(t, &site, translate__temporaries(t, 1)).items[0];
}

// Decides which member it is, so that it can be a key.
static translate__value name_member(translator *t, translate__value member) {
    const orr_form *form = member.pointer;
    uint32_t index = 0;
    while (index + 1 < form->count && !translate__decide(t, TRANSLATE__IF_EQUAL_INTEGERS, member.at,
                                                         translate__integer(t, index).at)) {
        index++;
    }
    return translate__string(form->members[index].name);
}

static const char *check_name(translator *t, translate__value key) {
    key = key.type == ORR_LUA_MEMBER ? name_member(t, key) : key;
    if (key.type != ORR_LUA_STRING) {
        translate__exit(t, "a key that is not a name is not translated here");
    }
    return key.pointer;
}

static const orr_field *check_field(translator *t, translate__value owner, translate__value key) {
    const orr_form *form = owner.pointer;
    const char *name = check_name(t, key);
    const orr_field *field = orr_find_field(form->type, name);
    if (!field) {
        translate__exit(t, "%s has no field \"%s\"", form->type->name, name);
    }
    return field;
}

static bool is_zero(translator *t, translate__value integer) {
    return translate__compare(t, OP_EQ, integer, translate__integer(t, 0));
}

static translate__value load(translator *t, const orr_form *form, translate__register address,
                             uint32_t offset) {
    if (!(form->kind & (ORR_NUMERIC_KINDS | ORR_KIND_ENUM))) {
        translate__exit(t, "a field that is not a number, a bool, an entity or an enum is read");
    }
    translate__instruction instruction = {TRANSLATE__LOAD_WORD, 0, address,
                                          translate__pointer(t, form), offset};
    if (form->kind == ORR_KIND_ENUM) {
        instruction.operation = TRANSLATE__LOAD_MEMBER;
        translate__value member = translate__compute(t, ORR_LUA_MEMBER, instruction);
        member.pointer = form;
        return member;
    }
    bool is_float = form->kind == ORR_KIND_FLOAT;
    if (form->size < sizeof(orr_word)) {
        instruction.operation = is_float ? TRANSLATE__LOAD_F32 : TRANSLATE__LOAD_INTEGER;
    }
    translate__value value =
        translate__compute(t, is_float ? ORR_LUA_FLOAT : ORR_LUA_INTEGER, instruction);
    if (form->kind == ORR_KIND_BOOL) {
        return translate__boolean(!is_zero(t, value));
    }
    return form->kind == ORR_KIND_ENTITY && is_zero(t, value) ? translate__boolean(false) : value;
}

static translate__value to_member(translator *t, const orr_form *form, translate__value value) {
    uint32_t index = 0;
    if (value.type == ORR_LUA_STRING &&
        orr_find_member(form, orr_text(value.pointer), &index, NULL)) {
        return translate__integer(t, index);
    }
    if (value.type != ORR_LUA_MEMBER || value.pointer != form) {
        translate__exit(t, "a value is not known to be a member of %s", form->name);
    }
    return value;
}

void translate__store(translator *t, const orr_form *form, translate__register address,
                      uint32_t offset, translate__value value) {
    translate__operation operation = TRANSLATE__STORE_INTEGER;
    if (form->kind == ORR_KIND_FLOAT) {
        operation = form->scalar == ORR_F32 ? TRANSLATE__STORE_F32 : TRANSLATE__STORE_F64;
        value = translate__to_float(t, value);
    } else if (form->kind & ORR_NUMBER_KINDS) {
        value = translate__to_integer(t, value);
    } else if (form->kind == ORR_KIND_ENTITY) {
        value = translate__to_entity(t, value);
    } else if (form->kind == ORR_KIND_ENUM) {
        value = to_member(t, form, value);
    } else if (form->kind == ORR_KIND_BOOL && value.type == ORR_LUA_BOOLEAN) {
        value = translate__integer(t, value.flag);
    } else {
        translate__exit(t, "a field that is not a number, a bool, an entity or an enum is written");
    }
    translate__register range = translate__pointer(t, &orr_scalar_forms[form->scalar]);
    translate__emit(
        t, (translate__instruction){(uint16_t)operation, value.at, address, range, offset});
}

static translate__register open_handle(translator *t, translate__site_fn *open,
                                       translate__value handle, const orr_field *field) {
    const orr_form *form = handle.pointer;
    translate__site site = {open,
                            1,
                            {ORR_LUA_REFERENCE},
                            .component = handle.id,
                            .field = (uint32_t)(field - form->type->fields)};
    return translate__ask(t, site, (translate__values){&handle, 1}).at;
}

static translate__value get_field(translator *t, translate__value owner, translate__value key) {
    const orr_field *field = check_field(t, owner, key);
    if (owner.type == ORR_LUA_HANDLE) {
        translate__site_fn *open = owner.flag ? translate__read_edit : translate__read_stored;
        return load(t, field->form, open_handle(t, open, owner, field), field->offset);
    }
    if (field->form->kind != ORR_KIND_STRUCT) {
        return load(t, field->form, owner.at, field->offset);
    }
    translate__instruction add = {TRANSLATE__ADD_INTEGERS, 0, owner.at,
                                  translate__integer(t, field->offset).at};
    owner.at = translate__compute(t, ORR_LUA_REFERENCE, add).at;
    owner.pointer = field->form;
    return owner;
}

translate__register translate__shared_memory(translator *t, const void *memory) {
    translate__emit(t, (translate__instruction){TRANSLATE__CHECK_SERIAL});
    return translate__pointer(t, memory);
}

// Opening a field of an edit makes it count as set. So the value is first stored elsewhere, which
// exits if it does not fit.
static void set_field(translator *t, translate__value owner, translate__value key,
                      translate__value value) {
    const orr_field *field = check_field(t, owner, key);
    if (!owner.flag) {
        translate__exit(t, "a value that is read-only is written");
    }
    if (owner.type == ORR_LUA_HANDLE) {
        translate__store(t, field->form, translate__shared_memory(t, &t->program->trial), 0, value);
        translate__store(t, field->form, open_handle(t, translate__write_edit, owner, field), 0,
                         value);
    } else {
        translate__store(t, field->form, owner.at, field->offset, value);
    }
}

// Returns TRANSLATE__ENTRY_COUNT if there is none. A NULL name finds a free entry.
static uint32_t find_entry(const translator *t, uint32_t table, const char *name) {
    uint32_t i = 0;
    for (; i < TRANSLATE__ENTRY_COUNT; i++) {
        const translate__key *key = &t->state.keys[i];
        if (name ? key->table == table && strcmp(key->key, name) == 0 : !key->key) {
            break;
        }
    }
    return i;
}

static void free_entry(translator *t, uint32_t entry) {
    t->state.keys[entry] = (translate__key){0};
    t->state.values[TRANSLATE__SLOT_COUNT + entry] = (translate__value){ORR_LUA_UNKNOWN};
}

static void set_entry(translator *t, uint32_t table, const char *name, translate__value value) {
    uint32_t entry = find_entry(t, table, name);
    entry = entry < TRANSLATE__ENTRY_COUNT ? entry : find_entry(t, table, NULL);
    if (entry == TRANSLATE__ENTRY_COUNT || value.type == ORR_LUA_NEW_TABLE) {
        translate__exit(t, "a table holds a new table, or tables have over %d keys",
                        TRANSLATE__ENTRY_COUNT);
    }
    if (value.type == ORR_LUA_NIL) {
        free_entry(t, entry);
    } else {
        t->state.keys[entry] = (translate__key){name, table};
        translate__assign(t, TRANSLATE__SLOT_COUNT + entry, value);
    }
}

static bool is_table_in_use(const translator *t, uint64_t table) {
    for (uint32_t i = 0; i < t->used_slot_count; i++) {
        if (t->state.values[i].type == ORR_LUA_NEW_TABLE && t->state.values[i].id == table) {
            return true;
        }
    }
    return false;
}

void translate__drop_unused_entries(translator *t) {
    for (uint32_t i = 0; i < TRANSLATE__ENTRY_COUNT; i++) {
        if (t->state.keys[i].key && !is_table_in_use(t, t->state.keys[i].table)) {
            free_entry(t, i);
        }
    }
}

translate__value translate__new_table(translator *t) {
    translate__drop_unused_entries(t);
    uint32_t table = 1;
    while (is_table_in_use(t, table)) {
        table++;
    }
    return (translate__value){ORR_LUA_NEW_TABLE, .id = table};
}

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0) {
        names++;
    }
    return *names != NULL;
}

// An integer is copied, since it may be too large for the float that a number looked up also has.
static translate__value get_world_value(translator *t, const char *name) {
    static const char *const names[] = {"dt", "time", "rate", "tick", "seed"};
    for (size_t i = 0; i < ORR_COUNT_OF(names); i++) {
        translate__register at = (translate__register)(TRANSLATE__DT + i);
        if (strcmp(name, names[i]) == 0) {
            return at < TRANSLATE__TICK
                       ? (translate__value){ORR_LUA_FLOAT, .at = at}
                       : translate__compute(t, ORR_LUA_INTEGER,
                                            (translate__instruction){TRANSLATE__MOVE, .b = at});
        }
    }
    translate__exit(t, "world.%s is not translated", name);
}

static translate__value get_name(translator *t, translate__value owner, const char *name) {
    static const char *const of_grid[] = {"width", "height", "cell", "torus", NULL};
    if (owner.type == ORR_LUA_WORLD) {
        return get_world_value(t, name);
    }
    if (owner.type == ORR_LUA_NEW_TABLE) {
        uint32_t entry = find_entry(t, owner.id, name);
        return entry < TRANSLATE__ENTRY_COUNT ? t->state.values[TRANSLATE__SLOT_COUNT + entry]
                                              : translate__nil();
    }
    if (owner.type != ORR_LUA_TABLE && !(owner.type == ORR_LUA_GRID && is_among(name, of_grid))) {
        translate__exit(t, "reading \"%s\" of this value is not translated", name);
    }
    return translate__look_up(t,
                              (orr_lua_lookup){ORR_LOOK_UP_NAME, .owner = owner.id, .name = name});
}

// Decides which of a table's first items a number stands for.
static translate__value get_item(translator *t, translate__value table, translate__value key) {
    enum {
        MAX_CHOICES = 16
    };
    const orr_word *known = translate__known(t, key);
    orr_lua_lookup lookup = {ORR_LOOK_UP_INDEX, .owner = table.id,
                             .index = known ? known->integer : 1};
    while (!translate__compare(t, OP_EQ, key, translate__integer(t, lookup.index))) {
        if (lookup.index++ == MAX_CHOICES || translate__look_up(t, lookup).type == ORR_LUA_NIL) {
            translate__exit(t, "an index is not one of a table's first %d items", MAX_CHOICES);
        }
    }
    return translate__look_up(t, lookup);
}

static void check_owner(translator *t, translate__value owner) {
    if (owner.type == ORR_LUA_NIL || owner.type == ORR_LUA_BOOLEAN) {
        translate__exit_for_error(t, "nil or a boolean is indexed");
    }
}

translate__value translate__get(translator *t, translate__value owner, translate__value key) {
    check_owner(t, owner);
    if (owner.type == ORR_LUA_REFERENCE || owner.type == ORR_LUA_HANDLE) {
        return get_field(t, owner, key);
    }
    if (owner.type == ORR_LUA_LIST) {
        translate__site site = {
            translate__list_item, 1, {ORR_LUA_INTEGER}, .may_find_nothing = true};
        key = translate__to_integer(t, key);
        return translate__ask(t, site, (translate__values){(translate__value[]){owner, key}, 2});
    }
    if (owner.type == ORR_LUA_TABLE && key.type == ORR_LUA_INTEGER) {
        return get_item(t, owner, key);
    }
    return get_name(t, owner, check_name(t, key));
}

void translate__set(translator *t, translate__value owner, translate__value key,
                    translate__value value) {
    check_owner(t, owner);
    if (owner.type == ORR_LUA_REFERENCE || owner.type == ORR_LUA_HANDLE) {
        set_field(t, owner, key, value);
    } else if (owner.type == ORR_LUA_NEW_TABLE) {
        set_entry(t, owner.id, check_name(t, key), value);
    } else {
        translate__exit(t, "it writes to a table that it did not make");
    }
}

translate__value translate__length(translator *t, translate__value list) {
    if (list.type != ORR_LUA_LIST) {
        translate__exit(t, "# is translated only for a list of entities");
    }
    translate__site site = {translate__list_count, 1, {ORR_LUA_INTEGER}};
    return translate__ask(t, site, (translate__values){&list, 1});
}

static int64_t count_keys(translator *t, translate__value table) {
    if (table.type == ORR_LUA_TABLE) {
        orr_lua_lookup lookup = {ORR_LOOK_UP_KEY_COUNT, .owner = table.id};
        return translate__known(t, translate__look_up(t, lookup))->integer;
    }
    if (table.type != ORR_LUA_NEW_TABLE && table.type != ORR_LUA_NIL) {
        translate__exit(t, "an argument is not a plain table");
    }
    int64_t count = 0;
    for (uint32_t i = 0; table.type == ORR_LUA_NEW_TABLE && i < TRANSLATE__ENTRY_COUNT; i++) {
        count += t->state.keys[i].table == table.id;
    }
    return count;
}

void translate__unpack(translator *t, translate__value table, const char *const *names,
                       uint32_t count, translate__value *values) {
    int64_t left = count_keys(t, table);
    for (uint32_t i = 0; i < count; i++) {
        values[i] = left > 0 ? get_name(t, table, names[i]) : translate__nil();
        left -= values[i].type != ORR_LUA_NIL;
    }
    if (left > 0) {
        translate__exit(t, "a table has a key that is unknown");
    }
}
