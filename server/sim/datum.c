#include "state.h"

#include <support/text.h>

#include <stdlib.h>
#include <string.h>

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

// What is still free in a copy's block, whose values come before its text.
typedef struct {
    char *values;
    char *text;
} room;

static const void *copy_bytes(room *left, const void *bytes, uint32_t size) {
    char *copy = left->text;
    left->text += size + 1;
    return size ? memcpy(copy, bytes, size) : copy;
}

static void *take_values(room *left, size_t size) {
    left->values += size;
    return left->values - size;
}

static orr_datum copy_into(room *left, orr_datum datum) {
    if (datum.kind == ORR_DATUM_STRING) {
        datum.string.text = copy_bytes(left, datum.string.text, datum.string.size);
    } else if (datum.kind == ORR_DATUM_BYTES) {
        datum.bytes.data = copy_bytes(left, datum.bytes.data, datum.bytes.size);
    } else if (datum.kind == ORR_DATUM_LIST) {
        orr_datum *items = take_values(left, datum.list.count * sizeof *items);
        for (uint32_t i = 0; i < datum.list.count; i++) {
            items[i] = copy_into(left, datum.list.items[i]);
        }
        datum.list.items = items;
    } else if (datum.kind == ORR_DATUM_MAP) {
        orr_member *members = take_values(left, datum.map.count * sizeof *members);
        for (uint32_t i = 0; i < datum.map.count; i++) {
            orr_string key = datum.map.members[i].key;
            members[i].key = (orr_string){copy_bytes(left, key.text, key.size), key.size};
            members[i].value = copy_into(left, datum.map.members[i].value);
        }
        datum.map.members = members;
    }
    return datum;
}

orr_datum *sim__copy_datum(const orr_datum *datum) {
    tally total = {0};
    count(&total, datum, 0, &(orr_error){0});
    size_t values_size = total.value_count * sizeof(orr_member);
    size_t nul_count = 2 * total.value_count; // after each value and each key, at most
    char *block = calloc(1, sizeof *datum + values_size + total.text_bytes + nul_count);
    if (!block) {
        return NULL;
    }
    room left = {block, block + sizeof *datum + values_size};
    orr_datum *copy = take_values(&left, sizeof *copy);
    *copy = copy_into(&left, *datum);
    return copy;
}
