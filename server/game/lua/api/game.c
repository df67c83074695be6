// `game`, which is the module "orrery": its own functions, and those that the other files give it.
#include "api/api.h"
#include "api/bodies.h"
#include "api/grids.h"
#include "api/maps.h"
#include "columns/columns.h"
#include "sandbox/files.h"

#include <float.h>
#include <string.h>

static void push_choice(lua_State *lua, const char *name, const char *fallback) {
    size_t count = script__check_list(lua, -1, "choices", name);
    script__scratch scratch = script__open_scratch(lua);
    const char **words = script__take(&scratch, (count + 2) * sizeof *words);
    size_t used = 0;
    words[used++] = fallback;
    for (size_t i = 1; i <= count; i++) {
        if (lua_rawgeti(lua, scratch.anchors - 1, (lua_Integer)i) != LUA_TSTRING) {
            script__raise(lua, "parameter \"%.80s\": its choices must be strings", name);
        }
        if (strcmp(lua_tostring(lua, -1), fallback) != 0) {
            words[used++] = lua_tostring(lua, -1);
        }
        lua_pop(lua, 1);
    }
    lua_pushstring(lua, words[orr_choice_param(script__sim(lua), name, words)]);
}

static int declare_param(lua_State *lua) {
    orr_sim *sim = script__declaring(lua, "a parameter can be declared")->sim;
    const char *name = script__check_text(lua, 1);
    if (lua_isinteger(lua, 2)) {
        script__check_options(lua, 3, "min", "max");
        int64_t min = script__integer_option(lua, 3, "min", INT64_MIN, INT64_MAX, INT64_MIN);
        int64_t max = script__integer_option(lua, 3, "max", min, INT64_MAX, INT64_MAX);
        lua_pushinteger(lua, orr_integer_param(sim, name, lua_tointeger(lua, 2), min, max));
    } else if (lua_type(lua, 2) == LUA_TNUMBER) {
        script__check_options(lua, 3, "min", "max");
        double min = script__number_option(lua, 3, "min", -DBL_MAX);
        double max = script__number_option(lua, 3, "max", DBL_MAX);
        lua_pushnumber(lua, orr_number_param(sim, name, lua_tonumber(lua, 2), min, max));
    } else if (lua_isboolean(lua, 2)) {
        luaL_argcheck(lua, lua_isnoneornil(lua, 3), 3, "a flag has no options");
        lua_pushboolean(lua, orr_bool_param(sim, name, lua_toboolean(lua, 2)));
    } else {
        luaL_argexpected(lua, lua_isstring(lua, 2), 2, "a default number, flag or string");
        script__check_options(lua, 3, "choices");
        if (script__push_option(lua, 3, "choices", LUA_TTABLE)) {
            push_choice(lua, name, script__check_text(lua, 2));
        } else {
            lua_pushstring(lua, orr_text_param(sim, name, script__check_text(lua, 2)));
        }
    }
    return 1;
}

static int offer_matches(lua_State *lua) {
    orr_sim *sim = script__declaring(lua, "matches can be offered")->sim;
    const char *names[ORR_MAX_FIELDS + 1] = {0};
    int count = lua_gettop(lua);
    luaL_argcheck(lua, count <= ORR_MAX_FIELDS, count, "too many parameters");
    for (int i = 0; i < count; i++) {
        names[i] = script__check_text(lua, i + 1);
    }
    orr_offer_matches(sim, names);
    return 0;
}

static int set_budget(lua_State *lua) {
    script__budget *budget = &script__declaring(lua, "the budget can be set")->budget;
    luaL_checktype(lua, 1, LUA_TTABLE);
    script__check_options(lua, 1, "seconds", "megabytes");
    double seconds = script__number_option(lua, 1, "seconds", budget->seconds);
    luaL_argcheck(lua, seconds >= 0.01 && seconds <= 3600, 1, "seconds are from 0.01 to 3600");
    lua_Integer megabytes = (lua_Integer)(budget->max_bytes >> 20);
    budget->max_bytes = (size_t)script__integer_option(lua, 1, "megabytes", 1, 1 << 20, megabytes)
                        << 20;
    if (seconds != budget->seconds) {
        budget->seconds = seconds;
        script__start_budget(budget, seconds * SCRIPT__ONCE_BUDGETS);
    }
    return 0;
}

static int copy(lua_State *lua) {
    if (lua_isnoneornil(lua, 1)) {
        lua_pushnil(lua);
    } else if (!script__push_copy(lua, 1)) {
        luaL_typeerror(lua, 1, "a reference or a list of entities");
    }
    return 1;
}

static void add_constants(lua_State *lua) {
    for (orr_component component = ORR_OWNER; component <= ORR_CHILD_OF; component++) {
        script__push_shape(lua, component);
        lua_setfield(lua, -2, script__shape_of(lua, component)->type->name);
    }
    lua_pushinteger(lua, ORR_WORLD_ENTITY);
    lua_setfield(lua, -2, "WORLD");
}

void script__open_api(lua_State *lua) {
    static const luaL_Reg own[] = {{"param", declare_param}, {"matches", offer_matches},
                                   {"budget", set_budget},   {"copy", copy},
                                   {"where", script__where}, {0}};
    static const luaL_Reg *const members[] = {
        own,
        script__file_functions,
        script__type_declarations,
        script__component_declarations,
        script__system_declarations,
        script__schedule_declarations,
        script__body_declarations,
        script__hook_declarations,
        script__path_declarations,
        script__signal_declarations,
        script__post_declarations,
        script__prefab_declarations,
        script__player_declarations,
        script__migration_declarations,
        script__account_declarations,
        script__drawing_declarations,
        script__grid_declarations,
        script__map_declarations,
        NULL,
    };
    script__open_shapes(lua);
    script__open_lists(lua);
    script__open_accessors(lua);
    script__open_math(lua);
    script__open_world(lua);
    script__open_clients(lua);
    script__open_columns(lua);
    script__open_grids(lua);

    script__push_kept(lua, SCRIPT__MODULES);
    lua_createtable(lua, 0, 64);
    script__add_functions(lua, members, script__call_checked);
    add_constants(lua);
    script__guard_library(lua, "game");
    lua_setfield(lua, -2, "orrery");
    lua_pop(lua, 1);
}
