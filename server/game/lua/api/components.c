// game.component, game.relation and game.find.
#include "api/api.h"
#include "api/fields.h"

enum {
    NAME = 1,
    FIELDS,
    OPTIONS,
};

typedef struct {
    script__callback callback;
    script__terms terms; // the folded value, and the next one
} merger;

static int run_merge(lua_State *lua) {
    const script__frame *frame = script__of(lua)->frame;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, frame->callback->function);
    lua_call(lua, script__push_terms(lua, frame), 1);
    if (!lua_isnil(lua, -1)) {
        script__raise(lua, "a merge changes its first argument, and returns nothing");
    }
    return 0;
}

static void merge(void *folded, const void *next, void *context) {
    merger *merging = context;
    void *columns[] = {folded, (void *)next};
    script__call(&(script__frame){.callback = &merging->callback,
                                  .worldless = true,
                                  .terms = &merging->terms,
                                  .columns = columns},
                 run_merge);
}

// The option is a word for all of the fields, a table of words by field, or a function.
static merger *read_merge(lua_State *lua, script__fields *fields) {
    if (!script__push_option(lua, OPTIONS, "merge", LUA_TNONE)) {
        return NULL;
    }
    if (lua_isfunction(lua, -1)) {
        merger *merging = script__keep_memory(lua, sizeof *merging);
        script__bind(lua, -1, &merging->callback, "merge of \"%s\"", fields->type->name);
        return merging;
    }
    bool is_by_field = lua_istable(lua, -1);
    if (is_by_field) {
        script__check_field_names(lua, &(orr_path){fields->type->form});
    }
    for (orr_field_desc *field = fields->fields; field->name; field++) {
        orr_merge chosen = is_by_field ? script__word_option(lua, -1, field->name, script__merges)
                                       : script__word_option(lua, OPTIONS, "merge", script__merges);
        field->merge = chosen || !is_by_field ? chosen : field->merge;
    }
    return NULL;
}

static orr_component_desc read_options(lua_State *lua) {
    script__check_options(lua, OPTIONS, "defaults", "replicate", "step", "spatial", "extent",
                          "relation", "exclusive", "cascade", "one_frame", "counted", "transient",
                          "base", "merge", "merge_stored", "history", "was");
    return (orr_component_desc){
        .name = script__check_text(lua, NAME),
        .base = script__component_option(lua, OPTIONS, "base"),
        .relation = script__flag_option(lua, OPTIONS, "relation"),
        .exclusive = script__flag_option(lua, OPTIONS, "exclusive"),
        .cascade = script__flag_option(lua, OPTIONS, "cascade"),
        .one_frame = script__flag_option(lua, OPTIONS, "one_frame"),
        .counted = script__flag_option(lua, OPTIONS, "counted"),
        .transient = script__flag_option(lua, OPTIONS, "transient"),
        .spatial = script__flag_option(lua, OPTIONS, "spatial"),
        .extent = script__flag_option(lua, OPTIONS, "extent"),
        .merge_stored = script__flag_option(lua, OPTIONS, "merge_stored"),
        .replicate = script__replicate_option(lua, OPTIONS),
        .step = script__number_option(lua, OPTIONS, "step", 0),
        .was = script__text_option(lua, OPTIONS, "was"),
    };
}

static int define(lua_State *lua, bool is_relation) {
    orr_world *world = script__declaring(lua, "a component can be declared")->world;
    lua_settop(lua, OPTIONS);
    orr_component_desc desc = read_options(lua);
    script__fields fields;
    const orr_type *base = desc.base ? orr_describe(world, desc.base)->type : NULL;
    script__read_fields(lua, FIELDS, OPTIONS, desc.name, base, &fields);
    if (fields.limits[0].name) {
        script__raise(lua, "%s.%s: ranges and lengths are for commands, joins and events",
                      desc.name, fields.limits[0].name);
    }
    merger *merging = read_merge(lua, &fields);
    desc.relation |= is_relation;
    desc.fields = fields.fields[0].name ? fields.fields : NULL;
    desc.defaults = desc.fields ? fields.defaults : NULL;
    desc.callbacks = (orr_component_callbacks){merging ? merge : NULL, .context = merging};
    lua_Integer history =
        script__integer_option(lua, OPTIONS, "history", 1, ORR_MAX_HISTORY_TICKS, 0);
    orr_component component = orr_define(world, &desc);
    if (component && history) {
        orr_keep_history(script__sim(lua), component, (uint32_t)history);
    }
    if (component && merging) {
        const script__shape *shape = script__shape_of(lua, component);
        merging->terms = (script__terms){2,
                                         {{shape, .has_values = true, .writable = true},
                                          {shape, .column = 1, .has_values = true}}};
    }
    return script__push_declared(lua, component);
}

SCRIPT__VARIANT(declare_component, define, false)
SCRIPT__VARIANT(declare_relation, define, true)

static int find(lua_State *lua) {
    script__push_shape(lua, script__check_component(lua, 1)->component);
    return 1;
}

const luaL_Reg script__component_declarations[] = {
    {"component", declare_component}, {"relation", declare_relation}, {"find", find}, {0}};
