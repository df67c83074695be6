#include "values/values.h"

#include <stdlib.h>
#include <string.h>

#define MARKS "!?(), \t\n\v\f\r"
#define SPACES " \t\n\v\f\r"

typedef struct {
    script__term term;
    bool excluded;
} written_term;

static orr_component find_named(lua_State *lua, orr_string name) {
    lua_pushlstring(lua, name.text, name.size);
    orr_component component = orr_find_component(script__of(lua)->world, lua_tostring(lua, -1));
    if (component && orr_describe(script__of(lua)->world, component)->internal) {
        script__raise(lua, "\"%s\" is the engine's own", lua_tostring(lua, -1));
    }
    lua_pop(lua, 1);
    return component;
}

static orr_entity read_target(lua_State *lua, orr_string word) {
    if (word.text[0] == '*') {
        return ORR_ANY;
    }
    bool is_id = word.text[0] >= '0' && word.text[0] <= '9';
    return is_id ? strtoull(word.text, NULL, 10) : orr_component_target(find_named(lua, word));
}

// Returns where the next term starts. A word that ends its term is a name, whatever it spells.
static const char *read_term(lua_State *lua, const char *at, written_term *written) {
    script__term *term = &written->term;
    bool in_pair = false;
    for (; *at && (*at != ',' || in_pair); at += ORR_MAX(strcspn(at, MARKS), 1)) {
        orr_string word = {at, (uint32_t)strcspn(at, MARKS)};
        char next = at[word.size + strspn(at + word.size, SPACES)];
        written->excluded |= *at == '!';
        term->optional |= *at == '?';
        in_pair = *at == '(' || (in_pair && *at != ')');
        if (word.size > 0 && term->shape) {
            term->target = read_target(lua, word);
        } else if (word.size > 0 && (next == ',' || next == '\0')) {
            term->shape = script__shape_of(lua, find_named(lua, word));
        } else if (orr_string_is(word, "const")) {
            term->writable = false;
        }
    }
    return *at ? at + 1 : at;
}

void script__read_terms(lua_State *lua, const char *query, script__terms *terms) {
    *terms = (script__terms){0};
    while (query[strspn(query, SPACES)]) {
        written_term written = {{.column = terms->column_count, .writable = true}};
        script__term *term = &written.term;
        query = read_term(lua, query, &written);
        ORR_ASSERT(term->shape);
        const orr_component_desc *options =
            &orr_describe(script__of(lua)->world, term->shape->component)->options;
        bool one_value =
            !options->relation || options->exclusive || (term->target && term->target != ORR_ANY);
        term->has_values = term->shape->type->field_count > 0 && one_value;
        term->writable &= !options->counted;
        terms->components[terms->column_count++] = term->shape->component;
        if (!written.excluded && (term->has_values || term->optional)) {
            terms->items[terms->count++] = *term;
        }
    }
}

void script__check_parameters(lua_State *lua, const script__callback *callback,
                              const script__terms *terms, int others) {
    if (callback->parameter_count > others + (int)terms->count) {
        script__raise(lua,
                      "%s: the function takes %d parameters, but will get %d: a tag or a `!` term "
                      "gives none",
                      callback->label, callback->parameter_count, others + (int)terms->count);
    }
}
