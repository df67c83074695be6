// Checking a datum, and storing it as bytes, so that a component can hold it.
//
// Each value is its kind in one byte and a word of eight, which is a number or a count. Its text
// follows, or its items, or its keys and values.
#include "datum.h"

#include <sim/matches.h>
#include <support/errors.h>
#include <support/text.h>

#include <math.h>
#include <stdlib.h>

enum {
    HEAD_BYTES = 1 + sizeof(uint64_t)
};

typedef struct {
    size_t value_count;
    size_t text_bytes;
} tally;

static bool count_bytes(tally *total, const void *bytes, uint32_t size, orr_error *error) {
    total->text_bytes += size;
    if (total->text_bytes > ORR_MAX_DATUM_TEXT_BYTES) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "it has more than %d bytes of text",
                        ORR_MAX_DATUM_TEXT_BYTES);
    }
    return bytes || size == 0 || ORR_FAIL(error, ORR_BAD_ARGS, "a string has a size and no text");
}

static bool count_string(tally *total, orr_string string, orr_error *error) {
    return count_bytes(total, string.text, string.size, error) &&
           (orr_utf8_prefix(string.text, string.size) == string.size ||
            ORR_FAIL(error, ORR_BAD_ARGS, "a string is not UTF-8"));
}

static bool count(tally *total, const orr_datum *datum, uint32_t depth, orr_error *error) {
    if (!datum || datum->kind > ORR_DATUM_MAP) {
        return ORR_FAIL(error, ORR_BAD_ARGS, "a value is missing, or of no known kind");
    }
    if (++total->value_count > ORR_MAX_DATUM_VALUES) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "it has more than %d values", ORR_MAX_DATUM_VALUES);
    }
    if (datum->kind >= ORR_DATUM_LIST && depth == ORR_MAX_DATUM_DEPTH) {
        return ORR_FAIL(error, ORR_TOO_LARGE, "it is nested more than %d deep",
                        ORR_MAX_DATUM_DEPTH);
    }
    bool valid = true;
    if (datum->kind == ORR_DATUM_STRING) {
        valid = count_string(total, datum->string, error);
    } else if (datum->kind == ORR_DATUM_BYTES) {
        valid = count_bytes(total, datum->bytes.data, datum->bytes.size, error);
    }
    for (uint32_t i = 0; valid && datum->kind == ORR_DATUM_LIST && i < datum->list.count; i++) {
        valid = count(total, &datum->list.items[i], depth + 1, error);
    }
    for (uint32_t i = 0; valid && datum->kind == ORR_DATUM_MAP && i < datum->map.count; i++) {
        const orr_member *member = &datum->map.members[i];
        valid = count_string(total, member->key, error) &&
                count(total, &member->value, depth + 1, error);
    }
    return valid;
}

bool sim__check_datum(const orr_datum *datum, orr_error *error) {
    return count(&(tally){0}, datum, 0, error);
}

const orr_datum *sim__member_of(const orr_datum *map, const char *name) {
    for (uint32_t i = 0; map && map->kind == ORR_DATUM_MAP && i < map->map.count; i++) {
        if (orr_string_is(map->map.members[i].key, name)) {
            return &map->map.members[i].value;
        }
    }
    return NULL;
}

static uint64_t word_of(const orr_datum *datum) {
    switch (datum->kind) {
    case ORR_DATUM_BOOL:
        return datum->boolean;
    case ORR_DATUM_INTEGER:
        return (uint64_t)datum->integer;
    case ORR_DATUM_NUMBER:
        // A NaN's sign depends on the machine.
        return (uint64_t)(orr_datum){.number = isnan(datum->number) ? NAN : datum->number}.integer;
    case ORR_DATUM_STRING:
    case ORR_DATUM_BYTES:
        return datum->bytes.size;
    case ORR_DATUM_LIST:
        return datum->list.count;
    case ORR_DATUM_MAP:
        return datum->map.count;
    default:
        return 0;
    }
}

static bool is_text(orr_datum_kind kind) {
    return kind == ORR_DATUM_STRING || kind == ORR_DATUM_BYTES;
}

bool sim__flatten(sim__bytes *out, const orr_datum *datum) {
    uint8_t kind = (uint8_t)datum->kind;
    uint64_t word = word_of(datum);
    bool room = sim__append(out, &kind, sizeof kind) && sim__append(out, &word, sizeof word) &&
                (!is_text(kind) || sim__append(out, datum->bytes.data, word));
    for (uint32_t i = 0; room && kind == ORR_DATUM_LIST && i < word; i++) {
        room = sim__flatten(out, &datum->list.items[i]);
    }
    for (uint32_t i = 0; room && kind == ORR_DATUM_MAP && i < word; i++) {
        const orr_member *member = &datum->map.members[i];
        room = sim__flatten(out, &(orr_datum){ORR_DATUM_STRING, .string = member->key}) &&
               sim__flatten(out, &member->value);
    }
    return room;
}

// The bytes may come from a file. The tree is built in one block, with its text at the end.
typedef struct {
    orr_bytes rest;
    size_t spare_count; // of the values that the bytes could hold
    orr_datum *next_value;
    char *next_text;
} reading;

static bool take(reading *from, void *into, uint64_t size) {
    if (size > from->rest.size) {
        return false;
    }
    memcpy(into, from->rest.data, size);
    from->rest = (orr_bytes){from->rest.data + size, from->rest.size - (uint32_t)size};
    return true;
}

static bool read_value(reading *from, orr_datum *datum, uint32_t depth);

// A member takes the room of two values.
static bool read_children(reading *from, orr_datum *datum, uint32_t count, uint32_t depth) {
    bool is_map = datum->kind == ORR_DATUM_MAP;
    size_t value_count = (size_t)count << is_map;
    if (depth > ORR_MAX_DATUM_DEPTH || value_count > from->spare_count) {
        return false;
    }
    orr_datum *items = from->next_value;
    orr_member *members = (void *)items;
    from->next_value += value_count;
    from->spare_count -= value_count;
    *datum = is_map ? (orr_datum){ORR_DATUM_MAP, .map = {members, count}}
                    : (orr_datum){ORR_DATUM_LIST, .list = {items, count}};
    bool valid = true;
    for (uint32_t i = 0; valid && !is_map && i < count; i++) {
        valid = read_value(from, &items[i], depth);
    }
    for (uint32_t i = 0; valid && is_map && i < count; i++) {
        orr_datum key = {0};
        valid = read_value(from, &key, depth) && key.kind == ORR_DATUM_STRING &&
                read_value(from, &members[i].value, depth);
        members[i].key = key.string;
    }
    return valid;
}

static bool read_value(reading *from, orr_datum *datum, uint32_t depth) {
    uint8_t kind;
    uint64_t word;
    if (!take(from, &kind, sizeof kind) || !take(from, &word, sizeof word)) {
        return false;
    }
    *datum = (orr_datum){kind, .integer = (int64_t)word};
    if (kind == ORR_DATUM_BOOL) {
        datum->boolean = word != 0;
    } else if (is_text(kind)) {
        if (!take(from, from->next_text, word)) {
            return false;
        }
        datum->string = (orr_string){from->next_text, (uint32_t)word};
        from->next_text += word + 1;
    }
    return kind < ORR_DATUM_LIST ||
           (kind <= ORR_DATUM_MAP && read_children(from, datum, (uint32_t)word, depth + 1));
}

orr_datum *sim__inflate(orr_bytes flat) {
    size_t most_values = flat.size / HEAD_BYTES;
    orr_datum *root = calloc(1, (most_values + 1) * sizeof *root + flat.size);
    if (!root) {
        return NULL;
    }
    reading from = {flat, most_values, root + 1, (char *)(root + 1 + most_values)};
    if (!read_value(&from, root, 0) || !sim__check_datum(root, &(orr_error){0})) {
        *root = (orr_datum){ORR_DATUM_NIL};
    }
    return root;
}

orr_datum *orr_copy_datum(const orr_datum *datum) {
    sim__bytes flat = {0};
    orr_datum *copy = sim__flatten(&flat, datum) ? sim__inflate(sim__as_bytes(&flat)) : NULL;
    ORR_FREE_ARRAY(NULL, &flat);
    return copy;
}
