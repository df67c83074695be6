// game.grid, and the world's calls on cells.
#include "api/grids.h"
#include "api/fields.h"

#include <support/numbers.h>

#include <string.h>

// The world is argument 1 of a method.
enum {
    GRID = 2
};

typedef struct {
    script__kind kind;
    orr_grid *grid;
    const orr_type *cell_type;
    const orr_type *place_type;
} grid_object;

// Room for a value of any field.
typedef struct {
    _Alignas(8) char bytes[sizeof(uint64_t)];
} cell_value;

static const grid_object *check_object(lua_State *lua, int index) {
    const grid_object *object = script__to_object(lua, index, SCRIPT__GRID);
    if (object) {
        return object;
    }
    index = lua_absindex(lua, index);
    if (lua_type(lua, index) != LUA_TSTRING) {
        script__raise(lua, "expected a grid, got %.80s", script__describe(lua, index));
    }
    script__push_kept(lua, SCRIPT__GRIDS);
    lua_pushvalue(lua, index);
    if (lua_rawget(lua, -2) == LUA_TNIL) {
        orr_suggestion suggestion = script__wanting(lua, index);
        script__consider_keys(lua, lua_absindex(lua, -2), &suggestion);
        script__raise(lua, "unknown grid %.80s%s", script__describe(lua, index), suggestion.hint);
    }
    object = lua_touserdata(lua, -1);
    lua_pop(lua, 2);
    return object;
}

orr_grid *script__check_grid(lua_State *lua, int index) {
    return check_object(lua, index)->grid;
}

const orr_type *script__cell_type(lua_State *lua, int index) {
    return check_object(lua, index)->cell_type;
}

const orr_type *script__place_type(lua_State *lua, int index) {
    return check_object(lua, index)->place_type;
}

uint32_t script__check_grid_field(lua_State *lua, const orr_grid *grid, int index) {
    uint32_t field = orr_find_grid_field(grid, script__check_text(lua, index));
    if (field != ORR_NO_GRID_FIELD) {
        return field;
    }
    const orr_grid_info *info = orr_describe_grid(grid);
    orr_suggestion suggestion = script__wanting(lua, index);
    for (uint32_t i = 0; i < info->field_count; i++) {
        orr_consider(&suggestion, info->fields[i].name);
    }
    script__raise(lua, "%s has no field %.80s%s", info->name, script__describe(lua, index),
                  suggestion.hint);
}

int32_t script__check_coordinate(lua_State *lua, int index) {
    int is_whole = 0;
    lua_Integer value =
        lua_type(lua, index) == LUA_TNUMBER ? lua_tointegerx(lua, index, &is_whole) : 0;
    if (!is_whole || value < INT32_MIN || value > INT32_MAX) {
        script__raise(lua,
                      "a cell's x and y are whole numbers of up to 32 bits, not %.80s: the cell at "
                      "a position is position // grid.cell",
                      script__describe(lua, index));
    }
    return (int32_t)value;
}

orr_cell_box script__optional_cell_box(lua_State *lua, const orr_grid *grid, int index) {
    const orr_grid_info *info = orr_describe_grid(grid);
    script__check_options(lua, index, "x", "y", "width", "height");
    lua_Integer x = script__integer_option(lua, index, "x", 0, info->width - 1, 0);
    lua_Integer y = script__integer_option(lua, index, "y", 0, info->height - 1, 0);
    lua_Integer width = info->width - x;
    lua_Integer height = info->height - y;
    return (orr_cell_box){
        (int32_t)x, (int32_t)y,
        (uint32_t)script__integer_option(lua, index, "width", 0, width, width),
        (uint32_t)script__integer_option(lua, index, "height", 0, height, height)};
}

static orr_grid_desc read_options(lua_State *lua, int options) {
    luaL_checktype(lua, options, LUA_TTABLE);
    script__check_options(lua, options, "width", "height", "cell", "torus", "fields", "defaults",
                          "solid", "occupants", "always_visible", "replicate", "was");
    orr_component occupants = script__component_option(lua, options, "occupants");
    orr_grid_desc desc = {
        .width = (uint32_t)script__integer_option(lua, options, "width", 1, ORR_MAX_GRID_SIDE, 0),
        .height = (uint32_t)script__integer_option(lua, options, "height", 1, ORR_MAX_GRID_SIDE, 0),
        .cell = script__number_option(lua, options, "cell", 1),
        .torus = script__flag_option(lua, options, "torus"),
        .solid = script__text_option(lua, options, "solid"),
        .occupants = occupants,
        .always_visible = script__flag_option(lua, options, "always_visible"),
        .replicate = script__replicate_option(lua, options),
        .was = script__text_option(lua, options, "was"),
    };
    luaL_argcheck(lua, desc.cell != 0, options, "`cell` cannot be 0");
    return desc;
}

static int declare_grid(lua_State *lua) {
    orr_sim *sim = script__declaring(lua, "a grid can be declared")->sim;
    const char *name = script__check_text(lua, 1);
    orr_grid_desc desc = read_options(lua, 2);
    if (!script__push_option(lua, 2, "fields", LUA_TTABLE)) {
        lua_pushnil(lua);
    }
    script__fields fields;
    script__read_fields(lua, lua_gettop(lua), 2, name, NULL, &fields);
    if (fields.limits[0].name) {
        script__raise(lua, "%s.%s: ranges and lengths are for commands, joins and events", name,
                      fields.limits[0].name);
    }
    double defaults[ORR_MAX_FIELDS] = {0};
    for (uint32_t i = 0; i < fields.type->field_count; i++) {
        const orr_field *field = &fields.type->fields[i];
        if (field->form->kind & (ORR_NUMERIC_KINDS | ORR_KIND_ENUM)) {
            defaults[i] = orr_load_number(field->form, (char *)fields.defaults + field->offset);
        }
    }
    desc.name = name;
    desc.fields = fields.fields[0].name ? fields.fields : NULL;
    desc.defaults = defaults;
    orr_grid *grid = orr_define_grid(sim, &desc);
    script__check(lua);
    script__push_kept(lua, SCRIPT__GRIDS);
    grid_object *object = script__push_object(lua, SCRIPT__GRID, sizeof *object);
    object->grid = grid;
    object->cell_type = fields.type;
    object->place_type = script__lay_out(lua, "place", ORR_FIELDS({"x", "u16"}, {"y", "u16"}));
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, name);
    return 1;
}

static void push_field(lua_State *lua, const orr_grid *grid, int32_t x, int32_t y, uint32_t field) {
    const void *value = orr_cell(grid, x, y, field);
    if (value) {
        script__push_plain(lua, orr_describe_grid(grid)->fields[field].form, value);
    } else {
        lua_pushnil(lua);
    }
}

static int get_cell(lua_State *lua) {
    const grid_object *object = check_object(lua, GRID);
    const orr_grid_info *info = orr_describe_grid(object->grid);
    int32_t x = script__check_coordinate(lua, 3);
    int32_t y = script__check_coordinate(lua, 4);
    if (!lua_isnoneornil(lua, 5)) {
        push_field(lua, object->grid, x, y, script__check_grid_field(lua, object->grid, 5));
        return 1;
    }
    if (!info->torus && ((uint32_t)x >= info->width || (uint32_t)y >= info->height)) {
        lua_pushnil(lua);
        return 1;
    }
    uint64_t value[ORR_MAX_GRID_FIELDS];
    for (uint32_t i = 0; i < info->field_count; i++) {
        memcpy((char *)value + object->cell_type->fields[i].offset, orr_cell(object->grid, x, y, i),
               info->fields[i].size);
    }
    script__push_arguments(lua, object->cell_type, value);
    return 1;
}

// Reads the value on top.
static void read_field(lua_State *lua, const grid_object *object, uint32_t number, void *value) {
    const orr_path whole = {object->cell_type->form};
    const orr_field *field = &object->cell_type->fields[number];
    script__read_scalar(lua, &(orr_path){field->form, &whole, field}, value);
}

// Reads a table of values by field, or a field's name and then its value. Returns the fields given.
static orr_field_mask read_fields(lua_State *lua, const grid_object *object, int index,
                                  cell_value *values) {
    if (lua_type(lua, index) == LUA_TSTRING) {
        uint32_t field = script__check_grid_field(lua, object->grid, index);
        luaL_checkany(lua, index + 1);
        lua_pushvalue(lua, index + 1);
        read_field(lua, object, field, &values[field]);
        return (orr_field_mask)1 << field;
    }
    luaL_argexpected(lua, !lua_isnoneornil(lua, index) && !lua_isboolean(lua, index), index,
                     "a table of fields, or a field's name");
    script__scratch scratch = script__open_scratch(lua);
    orr_field_mask given = 0;
    const char *value = script__read_value(&scratch, index, object->cell_type, NULL, &given);
    for (uint32_t i = 0; i < object->cell_type->field_count; i++) {
        const orr_field *field = &object->cell_type->fields[i];
        memcpy(&values[i], value + field->offset, field->size);
    }
    return given & (((orr_field_mask)1 << object->cell_type->field_count) - 1);
}

static int set_cell(lua_State *lua) {
    const grid_object *object = check_object(lua, GRID);
    int32_t x = script__check_coordinate(lua, 3);
    int32_t y = script__check_coordinate(lua, 4);
    cell_value values[ORR_MAX_GRID_FIELDS];
    for (orr_field_mask rest = read_fields(lua, object, 5, values); rest; rest &= rest - 1) {
        uint32_t field = (uint32_t)__builtin_ctzll(rest);
        orr_set_cell(object->grid, x, y, field, &values[field]);
        script__check(lua);
    }
    return 0;
}

static int fill_cells(lua_State *lua) {
    const grid_object *object = check_object(lua, GRID);
    lua_settop(lua, 5);
    orr_cell_box box =
        script__optional_cell_box(lua, object->grid, lua_type(lua, 3) == LUA_TSTRING ? 5 : 4);
    cell_value values[ORR_MAX_GRID_FIELDS];
    for (orr_field_mask rest = read_fields(lua, object, 3, values); rest; rest &= rest - 1) {
        uint32_t field = (uint32_t)__builtin_ctzll(rest);
        orr_fill_cells(object->grid, &box, field, &values[field]);
        script__check(lua);
    }
    return 0;
}

// A bool takes numbers too, so that a layer of tiles can be walls.
static int set_cells(lua_State *lua) {
    const grid_object *object = check_object(lua, GRID);
    uint32_t field = script__check_grid_field(lua, object->grid, 3);
    const orr_grid_field *described = &orr_describe_grid(object->grid)->fields[field];
    luaL_checktype(lua, 4, LUA_TTABLE);
    lua_settop(lua, 5);
    orr_cell_box box = script__optional_cell_box(lua, object->grid, 5);
    size_t count = (size_t)box.width * box.height;
    if ((size_t)luaL_len(lua, 4) != count) {
        script__raise(lua, "%u by %u cells take %zu values, and the list has %zu", box.width,
                      box.height, count, (size_t)luaL_len(lua, 4));
    }
    char *values = lua_newuserdatauv(lua, count * described->size, 0);
    for (size_t i = 0; i < count; i++) {
        script__poll_budget(&script__of(lua)->budget);
        if (lua_geti(lua, 4, (lua_Integer)i + 1) == LUA_TNUMBER && described->scalar == ORR_BOOL) {
            values[i] = (char)(lua_tonumber(lua, -1) != 0);
        } else {
            read_field(lua, object, field, values + i * described->size);
        }
        lua_pop(lua, 1);
    }
    orr_set_cells(object->grid, &box, field, values);
    return 0;
}

static int get_cells(lua_State *lua) {
    const orr_grid *grid = script__check_grid(lua, GRID);
    uint32_t field = script__check_grid_field(lua, grid, 3);
    lua_settop(lua, 4);
    orr_cell_box box = script__optional_cell_box(lua, grid, 4);
    lua_createtable(lua, (int)(box.width * box.height), 0);
    lua_Integer count = 0;
    for (int32_t y = box.y; y < box.y + (int32_t)box.height; y++) {
        script__poll_budget(&script__of(lua)->budget);
        for (int32_t x = box.x; x < box.x + (int32_t)box.width; x++) {
            push_field(lua, grid, x, y, field);
            lua_rawseti(lua, -2, ++count);
        }
    }
    return 1;
}

static int count_cells(lua_State *lua) {
    const grid_object *object = check_object(lua, GRID);
    uint32_t field = script__check_grid_field(lua, object->grid, 3);
    lua_settop(lua, 5);
    orr_cell_box box = script__optional_cell_box(lua, object->grid, 5);
    cell_value value;
    lua_pushvalue(lua, 4);
    read_field(lua, object, field, &value);
    lua_pushinteger(lua, orr_count_cells(object->grid, &box, field, &value));
    return 1;
}

static int sum_cells(lua_State *lua) {
    const orr_grid *grid = script__check_grid(lua, GRID);
    uint32_t field = script__check_grid_field(lua, grid, 3);
    lua_settop(lua, 4);
    orr_cell_box box = script__optional_cell_box(lua, grid, 4);
    lua_pushnumber(lua, orr_sum_cells(grid, &box, field));
    return 1;
}

static int is_solid(lua_State *lua) {
    const orr_grid *grid = script__check_grid(lua, GRID);
    int32_t x = script__check_coordinate(lua, 3);
    return script__push_flag(lua, orr_is_solid(grid, x, script__check_coordinate(lua, 4)));
}

static int diffuse(lua_State *lua) {
    orr_grid *grid = script__check_grid(lua, GRID);
    uint32_t field = script__check_grid_field(lua, grid, 3);
    orr_diffusion how = {.rate = luaL_checknumber(lua, 4)};
    lua_settop(lua, 5);
    script__check_options(lua, 5, "decay", "four", "through_solid");
    how.decay = script__number_option(lua, 5, "decay", 0);
    how.four = script__flag_option(lua, 5, "four");
    how.through_solid = script__flag_option(lua, 5, "through_solid");
    orr_diffuse(grid, field, &how);
    return 0;
}

static int name_grid(lua_State *lua) {
    lua_pushstring(lua, orr_describe_grid(script__check_grid(lua, 1))->name);
    return 1;
}

static int read_property(lua_State *lua) {
    const orr_grid_info *info = orr_describe_grid(script__check_grid(lua, 1));
    orr_string wanted = script__wanting(lua, 2).wanted;
    if (orr_string_is(wanted, "width")) {
        lua_pushinteger(lua, info->width);
    } else if (orr_string_is(wanted, "height")) {
        lua_pushinteger(lua, info->height);
    } else if (orr_string_is(wanted, "cell")) {
        lua_pushnumber(lua, info->cell);
    } else if (orr_string_is(wanted, "torus")) {
        lua_pushboolean(lua, info->torus);
    } else {
        script__raise(lua,
                      "%s has width, height, cell and torus, but no %.80s: for its cells, see "
                      "world:cell(%s, x, y)",
                      info->name, script__describe(lua, 2), info->name);
    }
    return 1;
}

static int refuse_write(lua_State *lua) {
    const char *name = orr_describe_grid(script__check_grid(lua, 1))->name;
    script__raise(lua, "%s cannot be assigned to: see world:set_cell(%s, x, y, fields)", name,
                  name);
}

void script__open_grids(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"__tostring", name_grid}, {"__index", read_property}, {"__newindex", refuse_write}, {0}};
    script__define_kind(lua, SCRIPT__GRID, "grid", methods);
}

const luaL_Reg script__grid_declarations[] = {{"grid", declare_grid}, {0}};

const luaL_Reg script__grid_methods[] = {{"cell", get_cell},         {"set_cell", set_cell},
                                         {"cells", get_cells},       {"set_cells", set_cells},
                                         {"fill_cells", fill_cells}, {"count_cells", count_cells},
                                         {"sum_cells", sum_cells},   {"is_solid", is_solid},
                                         {"diffuse", diffuse},       {0}};
