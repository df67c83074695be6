#include "values.h"

#include <protocol/json.h>

#include <stdio.h>
#include <string.h>

const char *after_byte_order_mark(const char *text) {
    static const char mark[] = "\xef\xbb\xbf";
    return strncmp(text, mark, strlen(mark)) == 0 ? text + strlen(mark) : text;
}

json_t *parse_json(const char *text, orr_error *error) {
    json_error_t problem;
    json_t *json =
        json_loads(after_byte_order_mark(text), JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (!json) {
        (void)FAIL_USAGE(error, "not JSON, at line %d, column %d: %s", problem.line, problem.column,
                         problem.text);
    }
    return json;
}

static bool assign(json_t *map, const char *word, const orr_type *type, orr_error *error) {
    const char *equals = strchr(word, '=');
    if (!equals || equals == word || equals - word > ORR_MAX_NAME_BYTES) {
        return FAIL_USAGE(error, "expected KEY=VALUE, got \"%.80s\"", word);
    }
    char key[ORR_MAX_NAME_BYTES + 1];
    snprintf(key, sizeof key, "%.*s", (int)(equals - word), word);
    const orr_field *field = type ? orr_find_field(type, key) : NULL;
    bool is_text = field && field->scalar == ORR_STRING && field->shape == ORR_SINGLE;
    json_t *value = is_text ? NULL : json_loads(equals + 1, JSON_DECODE_ANY, NULL);
    return json_object_set_new(map, key, value ? value : json_string(equals + 1)) == 0 ||
           FAIL_USAGE(error, "\"%.80s\" is not UTF-8", word);
}

json_t *parse_assignments(const char *const *words, size_t count, const orr_type *type,
                          orr_error *error) {
    json_t *map = json_object();
    bool is_fine = map || ORR_FAIL_MEMORY(error);
    for (size_t i = 0; is_fine && i < count; i++) {
        is_fine = assign(map, words[i], type, error);
    }
    if (!is_fine) {
        json_decref(map);
        return NULL;
    }
    return map;
}

orr_buffer pack_and_release(json_t *json) {
    orr_buffer packed = {.failed = json == NULL};
    orr_pack_json(&packed, json);
    json_decref(json);
    return packed;
}
