// Between typed values and datums, by name.
#include "datum.h"

#include <sim/payload.h>
#include <support/heirs.h>
#include <support/memory.h>
#include <support/numbers.h>
#include <support/values.h>

#include <string.h>

static const orr_datum nil = {ORR_DATUM_NIL};

orr_bytes orr_pack_payload(orr_arena *arena, const orr_datum *datum) {
    size_t size = orr_pack_any(datum, NULL, 0);
    uint8_t *bytes = size <= UINT32_MAX ? orr_arena_allocate(arena, size) : NULL;
    arena->failed |= !bytes;
    return (orr_bytes){bytes, bytes ? (uint32_t)orr_pack_any(datum, bytes, size) : 0};
}

const orr_datum *orr_unpack_payload(orr_arena *arena, orr_bytes payload) {
    size_t count = orr_unpack_any(payload, NULL, 0);
    orr_datum *datums = orr_arena_allocate(arena, count * sizeof *datums);
    if (!datums) {
        return &nil;
    }
    orr_unpack_any(payload, datums, count);
    return datums;
}

const orr_datum *orr_payload_member(const orr_datum *map, const char *key) {
    const orr_datum *member = sim__member_of(map, key);
    return member ? member : &nil;
}

orr_component orr_find_renamed(const orr_world *world, orr_string name) {
    char text[ORR_MAX_NAME_BYTES + 1] = "";
    if (name.size > ORR_MAX_NAME_BYTES || !orr_is_name(name)) {
        return 0;
    }
    memcpy(text, name.text, name.size);
    orr_component found = orr_find_component(world, text);
    for (orr_component number = 1; !found && number <= orr_component_count(world); number++) {
        const char *was = orr_describe(world, number)->options.was;
        found = was && strcmp(was, text) == 0 ? number : 0;
    }
    return found;
}

// From a value

static bool has_text_keys(const orr_form *map) {
    return orr_key_field(map)->form->kind == ORR_KIND_STRING;
}

static orr_datum datum_of(orr_arena *arena, const orr_form *form, const void *value);

// A datum's integers are signed, so a greater one goes as its eight bytes.
static orr_datum datum_of_scalar(const orr_form *form, const void *value) {
    if (form->kind & ORR_TEXT_KINDS) {
        orr_datum_kind kind = form->kind == ORR_KIND_STRING ? ORR_DATUM_STRING : ORR_DATUM_BYTES;
        return (orr_datum){kind, .bytes = *(const orr_bytes *)value};
    }
    if (form->kind == ORR_KIND_ENUM) {
        return (orr_datum){ORR_DATUM_STRING, .string = orr_text(orr_member_name(form, value))};
    }
    if (form->kind == ORR_KIND_FLOAT) {
        return (orr_datum){ORR_DATUM_NUMBER, .number = orr_load_number(form, value)};
    }
    uint64_t bits = orr_load_integer(form, value);
    if (form->kind == ORR_KIND_BOOL) {
        return (orr_datum){ORR_DATUM_BOOL, .boolean = bits != 0};
    }
    if (form->kind != ORR_KIND_SIGNED && bits > INT64_MAX) {
        return (orr_datum){ORR_DATUM_BYTES, .bytes = {value, sizeof bits}};
    }
    return (orr_datum){ORR_DATUM_INTEGER, .integer = (int64_t)bits};
}

static orr_datum datum_of_map(orr_arena *arena, const orr_form *form, orr_list entries) {
    const orr_field *value = orr_value_field(form);
    orr_member *members = orr_arena_allocate(arena, entries.count * sizeof *members);
    for (uint32_t i = 0; members && i < entries.count; i++) {
        const char *entry = orr_item_at(form, entries, i);
        members[i].key = *(const orr_string *)entry;
        members[i].value = datum_of(arena, value->form, entry + value->offset);
    }
    return members ? (orr_datum){ORR_DATUM_MAP, .map = {members, entries.count}} : nil;
}

static orr_datum datum_of_items(orr_arena *arena, const orr_form *form, orr_list items) {
    bool is_map = form->kind == ORR_KIND_MAP;
    uint32_t count = items.count << is_map;
    orr_datum *datums = orr_arena_allocate(arena, count * sizeof *datums);
    for (uint32_t i = 0; datums && i < count; i++) {
        const char *item = orr_item_at(form, items, i >> is_map);
        const orr_field *field = is_map ? orr_key_field(form) + i % 2 : NULL;
        datums[i] = field ? datum_of(arena, field->form, item + field->offset)
                          : datum_of(arena, form->item, item);
    }
    return datums ? (orr_datum){ORR_DATUM_LIST, .list = {datums, count}} : nil;
}

static orr_datum datum_of(orr_arena *arena, const orr_form *form, const void *value) {
    if (form->kind & ORR_SCALAR_KINDS) {
        return datum_of_scalar(form, value);
    }
    if (form->type) {
        return orr_value_to_datum(arena, form->type, value);
    }
    if (form->kind == ORR_KIND_OPTIONAL) {
        return *orr_has_value(form, value) ? datum_of(arena, form->item, value) : nil;
    }
    if (form->kind == ORR_KIND_MAP && has_text_keys(form)) {
        return datum_of_map(arena, form, orr_items(form, value));
    }
    return datum_of_items(arena, form, orr_items(form, value));
}

orr_datum orr_value_to_datum(orr_arena *arena, const orr_type *type, const void *value) {
    orr_member *members = orr_arena_allocate(arena, type->field_count * sizeof *members);
    for (uint32_t i = 0; members && i < type->field_count; i++) {
        const orr_field *field = &type->fields[i];
        members[i].key = orr_text(field->name);
        members[i].value = datum_of(arena, field->form, (const char *)value + field->offset);
    }
    return members ? (orr_datum){ORR_DATUM_MAP, .map = {members, type->field_count}} : nil;
}

// To a value

typedef struct {
    orr_arena *arena;
    orr_error *error;
} reading;

// An item's datum is found from that of its list or map.
static orr_datum source_of(const orr_path *at) {
    if (at->source) {
        return *(const orr_datum *)at->source;
    }
    ORR_ASSERT(at->outer);
    orr_datum outer = source_of(at->outer);
    if (outer.kind == ORR_DATUM_MAP) {
        const orr_member *member = &outer.map.members[at->index];
        return at->key ? member->value : (orr_datum){ORR_DATUM_STRING, .string = member->key};
    }
    bool is_map = at->outer->form->kind == ORR_KIND_MAP;
    return outer.list.items[is_map ? 2 * at->index + (at->key != NULL) : at->index];
}

static bool refuse(const reading *job, const orr_path *at, orr_datum given) {
    static const char *const kinds[] = {"nil",      "a bool", "an integer", "a number",
                                        "a string", "bytes",  "a list",     "a map"};
    orr_set_error(job->error, ORR_BAD_ARGS, "%s was sent that does not fit", kinds[given.kind]);
    return orr_fail_at(at, job->error);
}

static bool read_integer(const orr_form *form, orr_datum given, void *scalar) {
    if (given.kind == ORR_DATUM_BYTES && given.bytes.size == 8 && form->max == UINT64_MAX) {
        memcpy(scalar, given.bytes.data, given.bytes.size);
        return true;
    }
    bool is_whole = given.kind == ORR_DATUM_NUMBER && given.number >= -0x1p63 &&
                    given.number < 0x1p63 && given.number == (double)(int64_t)given.number;
    int64_t integer = is_whole ? (int64_t)given.number : given.integer;
    orr_store_integer(form, scalar, (uint64_t)integer);
    return (is_whole || given.kind == ORR_DATUM_INTEGER) && integer >= form->min &&
           (integer < 0 || (uint64_t)integer <= form->max);
}

static bool read_member(const orr_form *form, orr_string name, uint32_t *index, orr_error *error) {
    bool found = orr_find_member(form, name, index, error);
    for (uint32_t i = 0; !found && i < form->count; i++) {
        found = form->members[i].was && orr_string_is(name, form->members[i].was);
        *index = i;
    }
    return found;
}

static bool read_scalar(const reading *job, const orr_path *at, void *scalar) {
    const orr_form *form = at->form;
    orr_datum given = source_of(at);
    if (form->kind == ORR_KIND_ENUM && given.kind == ORR_DATUM_STRING) {
        return read_member(form, given.string, scalar, job->error) || orr_fail_at(at, job->error);
    }
    if (form->kind == ORR_KIND_ANY && given.kind != ORR_DATUM_BYTES) {
        *(orr_bytes *)scalar = orr_pack_payload(job->arena, &given);
    } else if (form->kind & ORR_TEXT_KINDS &&
               (given.kind == ORR_DATUM_STRING || given.kind == ORR_DATUM_BYTES)) {
        *(orr_bytes *)scalar = given.bytes;
    } else if (form->kind == ORR_KIND_BOOL && given.kind == ORR_DATUM_BOOL) {
        *(bool *)scalar = given.boolean;
    } else if (form->kind == ORR_KIND_FLOAT && given.kind == ORR_DATUM_NUMBER) {
        orr_store_float(form, scalar, given.number);
    } else if (form->kind == ORR_KIND_FLOAT && given.kind == ORR_DATUM_INTEGER) {
        orr_store_float(form, scalar, (double)given.integer);
    } else if (!(form->kind & (ORR_KIND_SIGNED | ORR_KIND_UNSIGNED | ORR_KIND_ENTITY)) ||
               !read_integer(form, given, scalar)) {
        return refuse(job, at, given);
    }
    return true;
}

static bool read_scalars(void *job, const orr_path *at, void *scalars, uint32_t count) {
    orr_path item = *at;
    for (size_t i = 0; i < count; i++, item.index++) {
        if (!read_scalar(job, &item, (char *)scalars + i * at->form->size)) {
            return false;
        }
    }
    return true;
}

// An array that has grown keeps the defaults of its last items.
static bool open_items(void *context, const orr_path *at, orr_list *items) {
    const reading *job = context;
    orr_datum given = source_of(at);
    bool is_map = at->form->kind == ORR_KIND_MAP;
    if (given.kind != ORR_DATUM_LIST && !(is_map && given.kind == ORR_DATUM_MAP)) {
        return refuse(job, at, given);
    }
    uint32_t count = given.list.count >> (is_map && given.kind == ORR_DATUM_LIST);
    bool is_array = at->form->kind == ORR_KIND_ARRAY;
    if (count > (is_array ? at->form->count : orr_max_items(at->form))) {
        return refuse(job, at, given);
    }
    items->count = count;
    if (!is_array) {
        items->items = orr_arena_allocate(job->arena, (size_t)count * at->form->item->size);
    }
    return items->items || ORR_FAIL_MEMORY(job->error);
}

static bool has_member(const void *map, const char *name) {
    return orr_payload_member(map, name) != &nil;
}

static bool read_optional(void *job, const orr_path *at, bool *has_value) {
    (void)job;
    *has_value = source_of(at).kind != ORR_DATUM_NIL;
    return true;
}

static void refuse_repeated(void *context, const orr_path *at) {
    const reading *job = context;
    orr_set_error(job->error, ORR_BAD_ARGS, "this key comes twice");
    orr_fail_at(at, job->error);
}

static bool read_fields(void *job, const orr_path *at, void *value);

static const orr_builder builder = {read_scalars, open_items,    NULL,
                                    read_fields,  read_optional, refuse_repeated};

static bool read_fields(void *job, const orr_path *at, void *value) {
    orr_datum given = source_of(at);
    bool read = given.kind == ORR_DATUM_MAP || refuse(job, at, given);
    for (uint32_t i = 0; read && i < given.map.count; i++) {
        const orr_member *member = &given.map.members[i];
        const orr_field *field =
            orr_heir_of_field(at->form->type, member->key, (orr_saved_names){has_member, &given});
        read = !field ||
               orr_build(&builder, job, &(orr_path){field->form, at, field, 0, &member->value},
                         (char *)value + field->offset);
    }
    return read;
}

void *orr_datum_to_value(orr_arena *arena, const orr_type *type, const orr_datum *datum,
                         orr_error *error) {
    void *value = orr_arena_allocate(arena, type->size);
    if (value) {
        memcpy(value, type->defaults, type->size);
    }
    bool read = value && read_fields(&(reading){arena, error},
                                     &(orr_path){type->form, .source = datum}, value);
    if (arena->failed) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    return read && orr_check_value(type, value, ORR_ALL_FIELDS, error) ? value : NULL;
}
