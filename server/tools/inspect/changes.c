#include "inspect/changes.h"

#include <support/memory.h>
#include <support/text.h>

#include <math.h>

static bool is_float(const msgpack_object *value) {
    return value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
}

static bool are_both(const msgpack_object *a, const msgpack_object *b, msgpack_object_type type) {
    return a && b && a->type == type && b->type == type;
}

// Compares bit for bit, but any NaN is the same as another. Maps must be in the same order.
static bool same_value(const msgpack_object *a, const msgpack_object *b) {
    if (!a || !b) {
        return a == b;
    }
    if (is_float(a) && is_float(b)) {
        double first = a->via.f64;
        double second = b->via.f64;
        return isnan(first) ? isnan(second)
                            : first == second && !signbit(first) == !signbit(second);
    }
    if (!are_both(a, b, MSGPACK_OBJECT_ARRAY) && !are_both(a, b, MSGPACK_OBJECT_MAP)) {
        return msgpack_object_equal(*a, *b);
    }
    bool same = orr_item_count(a) == orr_item_count(b) && orr_key_count(a) == orr_key_count(b);
    for (uint32_t i = 0; same && i < orr_item_count(a); i++) {
        same = same_value(&a->via.array.ptr[i], &b->via.array.ptr[i]);
    }
    for (uint32_t i = 0; same && i < orr_key_count(a); i++) {
        const msgpack_object_kv *entry = &a->via.map.ptr[i];
        same = msgpack_object_equal(entry->key, b->via.map.ptr[i].key) &&
               same_value(&entry->val, &b->via.map.ptr[i].val);
    }
    return same;
}

static bool compare_lists(const value_path *path, msgpack_object_array a, msgpack_object_array b,
                          change_visitor visit, void *context) {
    uint32_t first = 0;
    bool has_moved = a.size != b.size;
    while (first < a.size && first < b.size && same_value(&a.ptr[first], &b.ptr[first])) {
        first++;
    }
    while (has_moved && a.size > first && b.size > first &&
           same_value(&a.ptr[a.size - 1], &b.ptr[b.size - 1])) {
        a.size--;
        b.size--;
    }
    bool compared = true;
    for (uint32_t i = first; compared && i < ORR_MAX(a.size, b.size); i++) {
        compared = tools__each_change(&(value_path){path, NULL, i}, i < a.size ? &a.ptr[i] : NULL,
                                      i < b.size ? &b.ptr[i] : NULL, visit, context);
    }
    return compared;
}

// A key is text or an integer.
static int by_key(const void *first, const void *second) {
    const msgpack_object *a = &(*(const msgpack_object_kv *const *)first)->key;
    const msgpack_object *b = &(*(const msgpack_object_kv *const *)second)->key;
    if (a->type != b->type) {
        return (int)a->type - (int)b->type;
    }
    if (a->type != MSGPACK_OBJECT_STR) {
        return (a->via.u64 > b->via.u64) - (a->via.u64 < b->via.u64);
    }
    if (a->via.str.size != b->via.str.size || a->via.str.size == 0) {
        return (a->via.str.size > b->via.str.size) - (a->via.str.size < b->via.str.size);
    }
    return memcmp(a->via.str.ptr, b->via.str.ptr, a->via.str.size);
}

// A map may have a million keys, so those of `b` are sorted for searching.
static bool compare_maps(const value_path *path, msgpack_object_map a, msgpack_object_map b,
                         change_visitor visit, void *context) {
    const msgpack_object_kv **sorted = calloc(b.size + 1, sizeof *sorted);
    bool *is_matched = calloc(b.size + 1, sizeof *is_matched);
    bool compared = sorted && is_matched;
    for (uint32_t i = 0; compared && i < b.size; i++) {
        sorted[i] = &b.ptr[i];
    }
    if (compared) {
        qsort(sorted, b.size, sizeof *sorted, by_key);
    }
    for (uint32_t i = 0; compared && i < a.size; i++) {
        const msgpack_object_kv *entry = &a.ptr[i];
        const msgpack_object_kv **found = bsearch(&entry, sorted, b.size, sizeof *sorted, by_key);
        is_matched[found ? *found - b.ptr : b.size] = true;
        compared = tools__each_change(&(value_path){path, &entry->key}, &entry->val,
                                      found ? &(*found)->val : NULL, visit, context);
    }
    for (uint32_t i = 0; compared && i < b.size; i++) {
        if (!is_matched[i]) {
            visit(context, &(value_path){path, &b.ptr[i].key}, NULL, &b.ptr[i].val);
        }
    }
    free(sorted);
    free(is_matched);
    return compared;
}

bool tools__each_change(const value_path *path, const msgpack_object *a, const msgpack_object *b,
                        change_visitor visit, void *context) {
    if (are_both(a, b, MSGPACK_OBJECT_ARRAY)) {
        return compare_lists(path, a->via.array, b->via.array, visit, context);
    }
    if (are_both(a, b, MSGPACK_OBJECT_MAP)) {
        return compare_maps(path, a->via.map, b->via.map, visit, context);
    }
    if (!same_value(a, b)) {
        visit(context, path, a, b);
    }
    return true;
}

void tools__print_path(FILE *out, const value_path *path, bool continues) {
    if (!path) {
        return;
    }
    tools__print_path(out, path->outer, continues);
    orr_string name = orr_as_string(path->key);
    if (!path->key) {
        fprintf(out, "[%u]", path->index);
    } else if (orr_is_name(name)) {
        fprintf(out, "%s%.*s", path->outer || continues ? "." : "", ORR_QUOTED(name));
    } else {
        fputc('[', out);
        orr_print_value(out, path->key, ORR_PRINT_EXACT);
        fputc(']', out);
    }
}

json_t *tools__path_json(const value_path *path) {
    json_t *parts = path ? tools__path_json(path->outer) : json_array();
    if (path && json_array_append_new(parts, path->key ? orr_to_json(path->key)
                                                       : json_integer(path->index)) != 0) {
        json_decref(parts);
        return NULL;
    }
    return parts;
}
