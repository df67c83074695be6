// The methods of `world`. Each checks its arguments as the interpreter's does, as far as their
// types tell, and then calls a site.
#include "sites.h"
#include "translator.h"

#include <orrery/paths.h>

#include <string.h>

// A call of a method, while its site is made. The functions below take its arguments in order.
typedef struct {
    translator *t;
    translate__values arguments; // those that are left
    translate__site site;
} call;

static translate__value take(call *c) {
    translate__value next = translate__argument(c->arguments, 0);
    if (c->arguments.count > 0) {
        c->arguments = (translate__values){c->arguments.items + 1, c->arguments.count - 1};
    }
    return next;
}

static void pass(call *c, translate__value value) {
    translate__pass(&c->site, value);
}

static void pass_count(call *c, translate__value value) {
    translate__pass_integer(c->t, &c->site, value, 0, UINT32_MAX);
}

static _Noreturn void refuse(call *c) {
    translate__exit(c->t, "a method has an argument of a kind that is not translated");
}

// The argument may be the thing, or its name.
static translate__value resolve(call *c, translate__value value, orr_lua_lookup_kind kind,
                                orr_lua_type type) {
    if (value.type == ORR_LUA_STRING) {
        value = translate__look_up(c->t, (orr_lua_lookup){kind, .name = value.pointer});
    }
    if (value.type != type) {
        refuse(c);
    }
    return value;
}

static const orr_query *to_filter(call *c, translate__value text) {
    return text.type == ORR_LUA_NIL ? NULL
                                    : resolve(c, text, ORR_LOOK_UP_QUERY, ORR_LUA_QUERY).pointer;
}

static bool to_flag(call *c, translate__value option) {
    if (option.type != ORR_LUA_NIL && option.type != ORR_LUA_BOOLEAN) {
        refuse(c);
    }
    return option.flag;
}

static uint32_t to_grid_field(call *c, translate__value name) {
    uint32_t field = name.type == ORR_LUA_STRING ? orr_find_grid_field(c->site.object, name.pointer)
                                                 : ORR_NO_GRID_FIELD;
    if (field == ORR_NO_GRID_FIELD) {
        refuse(c);
    }
    return field;
}

static void take_optional_entity(call *c) {
    translate__value entity = take(c);
    entity = translate__is_true(entity) ? entity : translate__integer(c->t, 0);
    translate__pass_integer(c->t, &c->site, entity, 0, TRANSLATE__MAX_ENTITY);
}

static void take_entity(call *c) {
    if (!translate__is_true(translate__argument(c->arguments, 0))) {
        translate__exit_for_error(c->t, "nil or false is given for an entity");
    }
    take_optional_entity(c);
}

static void take_world_entity(call *c) {
    pass(c, translate__integer(c->t, ORR_WORLD_ENTITY));
}

static void take_float(call *c) {
    pass(c, translate__to_float(c->t, take(c)));
}

static const orr_component_desc *take_any_component(call *c) {
    c->site.component = resolve(c, take(c), ORR_LOOK_UP_COMPONENT, ORR_LUA_COMPONENT).id;
    return &orr_describe(c->t->program->world, c->site.component)->options;
}

static void take_component(call *c) {
    if (take_any_component(c)->relation) {
        refuse(c);
    }
}

// To tell of each field that is read, the reference must know its entity.
static void take_readable(call *c) {
    const orr_translation *program = c->t->program;
    take_component(c);
    for (uint32_t i = 0; i < program->written_count; i++) {
        c->site.is_independent &=
            !translate__may_overlap(program->world, c->site.component, program->written[i]);
    }
    c->site.results[0] = c->t->program->desc.on_use ? ORR_LUA_HANDLE : ORR_LUA_REFERENCE;
}

static void take_relation(call *c) {
    if (!take_any_component(c)->relation) {
        refuse(c);
    }
}

// Opening an edit may run a merge, which is Lua. And a command on a base or an heir changes it.
static void take_editable(call *c) {
    const orr_world *world = c->t->program->world;
    const orr_component_desc *options = take_any_component(c);
    bool is_plain = !options->relation && !options->base && !options->callbacks.merge;
    for (orr_component other = 1; is_plain && other <= orr_component_count(world); other++) {
        is_plain = orr_describe(world, other)->options.base != c->site.component;
    }
    if (!is_plain) {
        translate__exit(c->t, "a relation, or a component with a base, heirs or a merge is edited");
    }
}

// The value is built in memory of the site's own. `field` is the count of the component's fields.
static void take_fields(call *c) {
    const orr_component_info *info = orr_describe(c->t->program->world, c->site.component);
    const orr_type *type = info->type;
    const char *names[ORR_MAX_FIELDS] = {0};
    translate__value values[ORR_MAX_FIELDS];
    for (uint32_t i = 0; i < type->field_count; i++) {
        names[i] = type->fields[i].name;
    }
    translate__unpack(c->t, take(c), names, type->field_count, values);
    void *value = translate__keep(c->t, type->size);
    bool is_whole = true;
    for (uint32_t i = 0; i < type->field_count; i++) {
        const orr_field *field = &type->fields[i];
        memcpy((char *)value + field->offset, (const char *)type->defaults + field->offset,
               field->size);
        is_whole &= values[i].type != ORR_LUA_NIL;
        if (values[i].type != ORR_LUA_NIL) {
            translate__store(c->t, field->form, translate__shared_memory(c->t, value),
                             field->offset, values[i]);
            c->site.fields |= (orr_field_mask)1 << i;
        }
    }
    c->site.value = value;
    c->site.field = type->field_count;
    c->site.fields = is_whole || info->options.counted ? ORR_ALL_FIELDS : c->site.fields;
}

static void take_filter(call *c) {
    c->site.filter = to_filter(c, take(c));
}

static void take_query(call *c) {
    take_filter(c);
    if (!c->site.filter) {
        refuse(c);
    }
}

static void take_bounds(call *c) {
    if (c->arguments.count > 0) {
        pass(c, c->arguments.count > 1 ? translate__to_integer(c->t, take(c))
                                       : translate__integer(c->t, 1));
        pass(c, translate__to_integer(c->t, take(c)));
        c->site.run = translate__random_integer;
        c->site.results[0] = ORR_LUA_INTEGER;
    }
}

static void take_draw_number(call *c) {
    pass_count(c, c->arguments.count > 0 ? take(c) : translate__integer(c->t, 0));
}

// x, y, perhaps z, a radius, and perhaps a query.
static void take_sphere(call *c) {
    uint32_t count = c->arguments.count;
    bool has_filter = count > 0 && c->arguments.items[count - 1].type == ORR_LUA_STRING;
    take_float(c);
    take_float(c);
    pass(c,
         count - has_filter > 3 ? translate__to_float(c->t, take(c)) : translate__float(c->t, 0));
    take_float(c);
    if (has_filter) {
        take_query(c);
    }
}

static void take_point(call *c) {
    take_float(c);
    take_float(c);
}

static void take_grid(call *c) {
    c->site.object = (void *)resolve(c, take(c), ORR_LOOK_UP_GRID, ORR_LUA_GRID).pointer;
    c->site.component = orr_describe_grid(c->site.object)->occupants;
}

static void take_flow(call *c) {
    take_any_component(c);
    c->site.object = orr_find_flow(c->t->program->desc.sim, c->site.component);
    if (!c->site.object) {
        refuse(c);
    }
}

static void take_cell(call *c) {
    translate__pass_integer(c->t, &c->site, take(c), INT32_MIN, INT32_MAX);
    translate__pass_integer(c->t, &c->site, take(c), INT32_MIN, INT32_MAX);
}

static void take_cell_field(call *c) {
    c->site.field = to_grid_field(c, take(c));
    c->site.form = orr_describe_grid(c->site.object)->fields[c->site.field].form;
    if (!(c->site.form->kind & (ORR_NUMBER_KINDS | ORR_KIND_BOOL | ORR_KIND_ENUM))) {
        refuse(c);
    }
    c->site.results[0] = c->site.form->kind == ORR_KIND_BOOL    ? ORR_LUA_BOOLEAN
                         : c->site.form->kind == ORR_KIND_FLOAT ? ORR_LUA_FLOAT
                         : c->site.form->kind == ORR_KIND_ENUM  ? ORR_LUA_MEMBER
                                                                : ORR_LUA_INTEGER;
}

static void take_cell_value(call *c) {
    c->site.value = translate__keep(c->t, sizeof(orr_word));
    c->site.results[0] = ORR_LUA_UNKNOWN;
    translate__store(c->t, c->site.form, translate__shared_memory(c->t, c->site.value), 0, take(c));
}

// The names start with "radius", "four", "center" and a query's.
static void take_options(call *c, const char *const *names, uint32_t count,
                         translate__value *options) {
    translate__unpack(c->t, take(c), names, count, options);
    pass_count(c, options[0].type == ORR_LUA_NIL ? translate__integer(c->t, 1) : options[0]);
    c->site.choice.four = to_flag(c, options[1]);
    c->site.choice.center = to_flag(c, options[2]);
    c->site.choice.with = to_filter(c, options[3]);
}

static void take_neighborhood(call *c) {
    static const char *const names[] = {"radius", "four", "center", "query"};
    translate__value options[ORR_COUNT_OF(names)];
    c->site.is_independent &= c->site.component != 0; // With no occupants it fails, in the sim.
    if (translate__is_number(translate__argument(c->arguments, 0))) {
        pass_count(c, take(c));
        c->site.choice.with = to_filter(c, take(c));
    } else {
        take_options(c, names, ORR_COUNT_OF(names), options);
    }
}

static void take_choice(call *c) {
    static const char *const names[] = {"radius", "four", "center", "with", "without", "where"};
    translate__value options[ORR_COUNT_OF(names)];
    take_options(c, names, ORR_COUNT_OF(names), options);
    c->site.choice.without = to_filter(c, options[4]);
    c->site.choice.where = options[5].type == ORR_LUA_NIL ? 0 : 1U << to_grid_field(c, options[5]);
}

#define GIVES(...)                                                                                 \
    .result_count = sizeof((orr_lua_type[]){__VA_ARGS__}) / sizeof(orr_lua_type),                  \
    .results = {__VA_ARGS__}
#define INDEPENDENT .is_independent = true
#define AT_ONCE .acts_at_once = true
#define MAY_GIVE(...) GIVES(__VA_ARGS__), .may_find_nothing = true

static const struct {
    const char *name;
    void (*takes[4])(call *c);
    translate__site site;
} methods[] = {
    {"random", {take_bounds}, {translate__random, GIVES(ORR_LUA_FLOAT)}},
    {"random_between", {take_float, take_float}, {translate__random_between, GIVES(ORR_LUA_FLOAT)}},
    {"random_normal", {0}, {translate__random_normal, GIVES(ORR_LUA_FLOAT)}},
    {"draw", {take_draw_number}, {translate__draw, GIVES(ORR_LUA_FLOAT), INDEPENDENT}},

    {"alive", {take_optional_entity}, {translate__alive, MAY_GIVE(ORR_LUA_BOOLEAN), INDEPENDENT}},
    {"doomed", {take_optional_entity}, {translate__doomed, MAY_GIVE(ORR_LUA_BOOLEAN)}},
    {"enabled", {take_optional_entity}, {translate__enabled, MAY_GIVE(ORR_LUA_BOOLEAN)}},
    {"has",
     {take_optional_entity, take_component},
     {translate__has, MAY_GIVE(ORR_LUA_BOOLEAN), INDEPENDENT}},
    {"is_match",
     {take_optional_entity, take_query},
     {translate__is_match, MAY_GIVE(ORR_LUA_BOOLEAN)}},
    {"get",
     {take_optional_entity, take_readable},
     {translate__get_component, MAY_GIVE(ORR_LUA_REFERENCE), INDEPENDENT, .kind = ORR_LOGGED_GET}},
    {"singleton",
     {take_world_entity, take_readable},
     {translate__get_component, MAY_GIVE(ORR_LUA_REFERENCE), INDEPENDENT, .kind = ORR_LOGGED_GET}},
    {"edit",
     {take_optional_entity, take_editable},
     {translate__edit, MAY_GIVE(ORR_LUA_HANDLE), .kind = ORR_LOGGED_EDIT}},
    {"set",
     {take_entity, take_component, take_fields},
     {translate__set_component, .kind = ORR_LOGGED_SET}},
    {"remove", {take_entity, take_component}, {translate__remove}},
    {"destroy", {take_entity}, {translate__destroy, AT_ONCE}},
    {"disable", {take_entity}, {translate__disable, AT_ONCE}},
    {"enable", {take_entity}, {translate__enable, AT_ONCE}},
    {"copy", {take_entity}, {translate__copy, MAY_GIVE(ORR_LUA_INTEGER), AT_ONCE}},
    {"target",
     {take_optional_entity, take_relation},
     {translate__target, MAY_GIVE(ORR_LUA_INTEGER), INDEPENDENT}},
    {"targets",
     {take_optional_entity, take_relation, take_filter},
     {translate__targets, GIVES(ORR_LUA_LIST)}},
    {"select", {take_query}, {translate__select, GIVES(ORR_LUA_LIST)}},
    {"count", {take_query}, {translate__count, GIVES(ORR_LUA_INTEGER)}},
    {"near", {take_sphere}, {translate__near, GIVES(ORR_LUA_LIST), INDEPENDENT}},

    {"cell",
     {take_grid, take_cell, take_cell_field},
     {translate__cell, MAY_GIVE(ORR_LUA_INTEGER), INDEPENDENT}},
    {"set_cell",
     {take_grid, take_cell, take_cell_field, take_cell_value},
     {translate__set_cell, AT_ONCE}},
    {"is_solid",
     {take_grid, take_cell},
     {translate__is_solid, MAY_GIVE(ORR_LUA_BOOLEAN), INDEPENDENT}},
    {"line_of_sight",
     {take_grid, take_point, take_point},
     {translate__line_of_sight, MAY_GIVE(ORR_LUA_BOOLEAN)}},
    {"flow",
     {take_flow, take_cell},
     {translate__flow, MAY_GIVE(ORR_LUA_INTEGER, ORR_LUA_INTEGER, ORR_LUA_FLOAT)}},
    {"occupants", {take_grid, take_cell, take_filter}, {translate__occupants, GIVES(ORR_LUA_LIST)}},
    {"neighbors",
     {take_grid, take_cell, take_neighborhood},
     {translate__neighbors, GIVES(ORR_LUA_LIST)}},
    {"count_neighbors",
     {take_grid, take_cell, take_neighborhood},
     {translate__count_neighbors, GIVES(ORR_LUA_INTEGER), INDEPENDENT}},
    {"place", {take_grid, take_entity, take_cell}, {translate__place, AT_ONCE}},
    {"random_neighbor_cell",
     {take_grid, take_cell, take_choice},
     {translate__random_neighbor_cell, MAY_GIVE(ORR_LUA_INTEGER, ORR_LUA_INTEGER)}},
    {"random_empty_cell",
     {take_grid},
     {translate__random_empty_cell, MAY_GIVE(ORR_LUA_INTEGER, ORR_LUA_INTEGER)}},
};

translate__results translate__call_method(translator *t, const char *name,
                                          translate__values arguments, translate__register first) {
    size_t index = 0;
    while (strcmp(methods[index].name, name) != 0) {
        if (++index == ORR_COUNT_OF(methods)) {
            translate__exit(t, "world:%s is not translated", name);
        }
    }
    call c = {t, arguments, methods[index].site};
    for (size_t i = 0; i < ORR_COUNT_OF(methods[index].takes) && methods[index].takes[i]; i++) {
        methods[index].takes[i](&c);
    }
    if (c.arguments.count > 0) {
        translate__exit(t, "world:%s with %u arguments is not translated", name, arguments.count);
    }
    c.site.is_logged = true;
    return translate__call_site(t, &c.site, first);
}
