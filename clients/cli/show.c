#include "show.h"

#include <protocol/json.h>
#include <protocol/unpack.h>
#include <support/errors.h>
#include <support/floats.h>
#include <support/memory.h>
#include <support/text.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_COLUMNS = 32,
    MAX_CELL_BYTES = 80,
};

bool print_json(json_t *json, orr_error *error) {
    if (!json) {
        return ORR_FAIL_MEMORY(error);
    }
    json_dumpf(json, stdout, JSON_ENCODE_ANY | JSON_COMPACT | JSON_ENSURE_ASCII);
    json_decref(json);
    putchar('\n');
    return true;
}

static void write_text(FILE *out, orr_string text) {
    char *copy = text.size ? malloc(text.size) : NULL;
    if (copy) {
        memcpy(copy, text.text, text.size);
        orr_make_printable(copy, text.size);
        fwrite(copy, 1, text.size, out);
        free(copy);
    }
}

static void write_value(FILE *out, const msgpack_object *value);

// A string goes without quotes.
static void write_bare(FILE *out, const msgpack_object *value) {
    if (orr_is(value, MSGPACK_OBJECT_STR)) {
        write_text(out, orr_as_string(value));
    } else {
        write_value(out, value);
    }
}

static void write_container(FILE *out, const msgpack_object *value) {
    bool is_map = value->type == MSGPACK_OBJECT_MAP;
    fputc(is_map ? '{' : '[', out);
    for (uint32_t i = 0; i < orr_key_count(value) + orr_item_count(value); i++) {
        fputs(i ? ", " : "", out);
        if (is_map) {
            write_bare(out, &value->via.map.ptr[i].key);
            fputs(": ", out);
        }
        write_value(out, is_map ? &value->via.map.ptr[i].val : &value->via.array.ptr[i]);
    }
    fputc(is_map ? '}' : ']', out);
}

static void write_value(FILE *out, const msgpack_object *value) {
    switch (value ? value->type : MSGPACK_OBJECT_NIL) {
    case MSGPACK_OBJECT_BOOLEAN:
        fputs(value->via.boolean ? "true" : "false", out);
        break;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        fprintf(out, "%" PRIu64, value->via.u64);
        break;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        fprintf(out, "%" PRId64, value->via.i64);
        break;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        fputs(orr_format_float(value->via.f64, value->type == MSGPACK_OBJECT_FLOAT32).text, out);
        break;
    case MSGPACK_OBJECT_STR:
        fputc('"', out);
        write_text(out, orr_as_string(value));
        fputc('"', out);
        break;
    case MSGPACK_OBJECT_BIN:
        fprintf(out, "<%" PRIu32 " bytes>", value->via.bin.size);
        break;
    case MSGPACK_OBJECT_ARRAY:
    case MSGPACK_OBJECT_MAP:
        write_container(out, value);
        break;
    default:
        fputc('-', out);
    }
}

void print_text(orr_string text) {
    write_text(stdout, text);
}

void print_value(const msgpack_object *value) {
    write_value(stdout, value);
}

void print_components(const msgpack_object *components) {
    for (uint32_t i = 0; i < orr_key_count(components); i++) {
        const msgpack_object_kv *component = &components->via.map.ptr[i];
        fputs("  ", stdout);
        write_bare(stdout, &component->key);
        if (orr_key_count(&component->val) + orr_item_count(&component->val) > 0) {
            putchar(' ');
            print_value(&component->val);
        }
    }
}

typedef struct {
    char text[MAX_CELL_BYTES + 1];
} cell;

static cell cell_of(const msgpack_object *value) {
    cell result = {0};
    FILE *out = fmemopen(result.text, MAX_CELL_BYTES, "w");
    if (out) {
        write_bare(out, value);
        fclose(out);
    }
    result.text[orr_utf8_prefix(result.text, strlen(result.text))] = '\0';
    return result;
}

static int width_of(const msgpack_object *value) {
    return (int)strlen(cell_of(value).text);
}

void print_record(const msgpack_object *map) {
    int width = 0;
    for (uint32_t i = 0; i < orr_key_count(map); i++) {
        int key_width = width_of(&map->via.map.ptr[i].key);
        width = ORR_MAX(width, key_width);
    }
    for (uint32_t i = 0; i < orr_key_count(map); i++) {
        printf("%-*s  ", width, cell_of(&map->via.map.ptr[i].key).text);
        write_bare(stdout, &map->via.map.ptr[i].val);
        putchar('\n');
    }
}

// Its columns are the keys that any of its maps has, in the order that they first appear.
typedef struct {
    const msgpack_object *maps;
    const msgpack_object *keys[MAX_COLUMNS];
    uint32_t column_count;
} table;

static void add_column(table *shown, const msgpack_object *key) {
    for (uint32_t column = 0; column < shown->column_count; column++) {
        if (msgpack_object_equal(*shown->keys[column], *key)) {
            return;
        }
    }
    if (shown->column_count < MAX_COLUMNS) {
        shown->keys[shown->column_count++] = key;
    }
}

static table table_of(const msgpack_object *maps) {
    table shown = {maps};
    for (uint32_t row = 0; row < orr_item_count(maps); row++) {
        const msgpack_object *map = orr_get_item(maps, row);
        for (uint32_t i = 0; i < orr_key_count(map); i++) {
            add_column(&shown, &map->via.map.ptr[i].key);
        }
    }
    return shown;
}

// Row 0 is the heading.
static const msgpack_object *table_entry(const table *shown, uint32_t row, uint32_t column) {
    const msgpack_object *key = shown->keys[column];
    return row == 0 ? key : orr_get_key(orr_get_item(shown->maps, row - 1), cell_of(key).text);
}

void print_table(const msgpack_object *maps) {
    table shown = table_of(maps);
    int widths[MAX_COLUMNS] = {0};
    for (uint32_t row = 0; row <= orr_item_count(maps); row++) {
        for (uint32_t column = 0; column < shown.column_count; column++) {
            int width = width_of(table_entry(&shown, row, column));
            widths[column] = ORR_MAX(widths[column], width);
        }
    }
    for (uint32_t row = 0; row <= orr_item_count(maps); row++) {
        for (uint32_t column = 0; column < shown.column_count; column++) {
            const msgpack_object *entry = table_entry(&shown, row, column);
            if (column + 1 < shown.column_count) {
                printf("%-*s  ", widths[column], cell_of(entry).text);
            } else {
                write_bare(stdout, entry); // whole, such as why a world is down
                putchar('\n');
            }
        }
    }
}

bool print_ack(const orr_ack *ack, const char *done, bool as_json, orr_error *error) {
    if (as_json) {
        return print_json(
            json_pack("{sIso}", "tick", (json_int_t)ack->tick, "result", orr_to_json(ack->result)),
            error);
    }
    printf("%s at tick %" PRIu64, done, ack->tick);
    if (ack->result && !(orr_is(ack->result, MSGPACK_OBJECT_MAP) && !orr_key_count(ack->result))) {
        fputs(": ", stdout);
        write_bare(stdout, ack->result);
    }
    putchar('\n');
    return true;
}
