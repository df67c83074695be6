#include "api/fields.h"
#include "api/api.h"

#include <support/named.h>
#include <support/values.h>

#include <float.h>
#include <string.h>

const char *const script__merges[] = {"last", "sum", "min", "max", NULL};

// An item of the table, or NULL if it is not a string.
static const char *text_at(lua_State *lua, int table, int position) {
    bool is_text = lua_rawgeti(lua, table, position) == LUA_TSTRING;
    const char *text = is_text ? lua_tostring(lua, -1) : NULL;
    lua_pop(lua, 1);
    return text;
}

void script__push_options(lua_State *lua, int index, int item_count) {
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_istable(lua, index) && lua_next(lua, index); lua_pop(lua, 1)) {
        lua_Integer item = lua_isinteger(lua, -2) ? lua_tointeger(lua, -2) : 0;
        if (item < 1 || item > item_count) {
            lua_pushvalue(lua, -2);
            lua_pushvalue(lua, -2);
            lua_rawset(lua, -5);
        }
    }
    lua_pop(lua, !lua_istable(lua, index));
}

static uint32_t count_option(lua_State *lua, int options, const char *name, lua_Integer least) {
    return (uint32_t)script__integer_option(lua, options, name, least, UINT32_MAX, 0);
}

static void read_limit(lua_State *lua, int options, const char *name, script__fields *fields) {
    double min = script__number_option(lua, options, "min", -DBL_MAX);
    double max = script__number_option(lua, options, "max", DBL_MAX);
    bool has_range = min != -DBL_MAX || max != DBL_MAX;
    orr_arg_limit limit = {
        .name = name,
        .min = has_range ? min : 0,
        .max = has_range ? max : 0,
        .min_length = count_option(lua, options, "min_length", 0),
        .max_length = count_option(lua, options, "max_length", 1),
        .min_characters = count_option(lua, options, "min_characters", 0),
        .max_characters = count_option(lua, options, "max_characters", 1),
    };
    if (has_range && min == 0 && max == 0) {
        limit.max = DBL_TRUE_MIN; // Two zeros would allow any number.
    }
    if (has_range || limit.min_length || limit.max_length || limit.min_characters ||
        limit.max_characters) {
        fields->limits[fields->limit_count++] = limit;
    }
}

// The key and the value are on top. Puts the field's default in the table at `defaults`.
static orr_field_desc read_field(lua_State *lua, int defaults, const char *owner,
                                 script__fields *fields) {
    int value = lua_gettop(lua);
    bool named = lua_type(lua, value - 1) == LUA_TSTRING;
    orr_field_desc field = {named ? lua_tostring(lua, value - 1) : NULL};
    if (lua_istable(lua, value)) {
        field.name = named ? field.name : text_at(lua, value, 1);
        field.type = text_at(lua, value, named ? 1 : 2);
    } else if (lua_type(lua, value) == LUA_TSTRING) {
        field.type = lua_tostring(lua, value);
    }
    if (!field.name || !field.type) {
        const char *hint =
            lua_isboolean(lua, value) ? "; options go in a table after the fields" : "";
        script__raise(lua, "\"%.80s\": field %.80s needs a name and a type, as in x = \"f32\"%s",
                      owner, script__describe(lua, value - 1), hint);
    }
    script__push_options(lua, value, named ? 1 : 2);
    script__check_options(lua, -1, "default", "min", "max", "min_length", "max_length",
                          "min_characters", "max_characters", "merge", "was");
    field.merge = script__word_option(lua, -1, "merge", script__merges);
    field.was = script__text_option(lua, -1, "was");
    read_limit(lua, -1, field.name, fields);
    if (script__push_option(lua, -1, "default", LUA_TNONE)) {
        lua_setfield(lua, defaults, field.name);
    }
    lua_pop(lua, 1);
    return field;
}

static uint32_t find_place(const script__fields *fields, uint32_t inherited, const char *name) {
    uint32_t place = 0;
    while (fields->fields[place].name &&
           (place >= inherited || strcmp(fields->fields[place].name, name) != 0)) {
        place++;
    }
    return place;
}

static void destroy_type(void *type) {
    orr_destroy_type(NULL, type);
}

const orr_type *script__lay_out(lua_State *lua, const char *name, const orr_field_desc *descs) {
    orr_type *type = orr_create_type_in(orr_world_types(script__world(lua)), NULL, name, descs,
                                        NULL, &script__of(lua)->failure);
    script__check(lua);
    if (orr_on_sim_end(script__sim(lua), destroy_type, type) != ORR_OK) {
        destroy_type(type);
        script__raise(lua, "out of memory");
    }
    return type;
}

static void read_each(lua_State *lua, int index, const char *name, uint32_t inherited,
                      script__fields *fields) {
    int defaults = lua_gettop(lua);
    if (!lua_istable(lua, index)) {
        script__raise(lua, "\"%.80s\": expected a table of fields, got %.80s", name,
                      script__describe(lua, index));
    }
    const script__keys *keys = script__push_keys(lua, index);
    for (size_t i = 0; i < keys->count; i++) {
        if (fields->fields[ORR_MAX_FIELDS - 1].name) {
            script__raise(lua, "\"%.80s\": a type has at most %d fields", name, ORR_MAX_FIELDS);
        }
        script__push_entry(lua, index, defaults + 1, i);
        orr_field_desc field = read_field(lua, defaults, name, fields);
        fields->fields[find_place(fields, inherited, field.name)] = field;
        lua_pop(lua, 2);
    }
    lua_pop(lua, 1);
}

void script__read_fields(lua_State *lua, int index, int options, const char *name,
                         const orr_type *base, script__fields *fields) {
    script__scratch *scratch = &fields->scratch;
    uint32_t inherited = base ? base->field_count : 0;
    *fields = (script__fields){0};
    *scratch = script__open_scratch(lua);
    for (uint32_t i = 0; i < inherited; i++) {
        const orr_field *field = &base->fields[i];
        fields->fields[i] = (orr_field_desc){field->name, field->type, field->merge};
    }
    luaL_checkstack(lua, 16, NULL);
    if (base) {
        script__push_value(lua, base, NULL);
    } else {
        lua_newtable(lua);
    }
    if (!lua_isnoneornil(lua, index)) {
        read_each(lua, index, name, inherited, fields);
    }
    // Defaults have to be given in the layout that a definition will have, so that is made first.
    fields->type = script__lay_out(lua, name, fields->fields);
    fields->defaults = script__read_value(scratch, -1, fields->type, NULL, NULL);
    lua_pop(lua, 1);
    if (script__push_option(lua, options, "defaults", LUA_TTABLE)) {
        fields->defaults = script__read_value(scratch, -1, fields->type, fields->defaults, NULL);
        lua_pop(lua, 1);
    }
}
