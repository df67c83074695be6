// game.bodies, and the rays that stop at walls.
#include "api/bodies.h"

#include "api/grids.h"

#include <orrery/bodies.h>
#include <orrery/sight.h>

enum {
    OPTIONS = 1
};

static orr_component component_option(lua_State *lua, const char *name) {
    orr_component component = script__component_option(lua, OPTIONS, name);
    if (!component) {
        script__raise(lua, "bodies need a component as their %s", name);
    }
    return component;
}

static int declare_bodies(lua_State *lua) {
    orr_sim *sim = script__declaring(lua, "bodies can be declared")->sim;
    luaL_checktype(lua, OPTIONS, LUA_TTABLE);
    script__check_options(lua, OPTIONS, "position", "velocity", "walls", "gravity", "replicate",
                          "phase", "priority", "group");
    orr_bodies_desc desc = {0};
    desc.position = component_option(lua, "position");
    desc.velocity = component_option(lua, "velocity");
    desc.replicate = script__replicate_option(lua, OPTIONS);
    desc.phase = script__phase_option(lua, OPTIONS);
    desc.priority = script__priority_option(lua, OPTIONS);
    desc.group = script__text_option(lua, OPTIONS, "group");
    if (script__push_option(lua, OPTIONS, "walls", LUA_TNONE)) {
        desc.walls = script__check_grid(lua, -1);
    }
    if (script__push_option(lua, OPTIONS, "gravity", LUA_TTABLE)) {
        int gravity = lua_gettop(lua);
        script__check_options(lua, gravity, "x", "y");
        desc.gravity.x = script__number_option(lua, gravity, "x", 0);
        desc.gravity.y = script__number_option(lua, gravity, "y", 0);
    }
    orr_bodies declared = orr_define_bodies(sim, &desc);
    script__push_declared(lua, declared.body);
    script__push_declared(lua, declared.contact_began);
    script__push_declared(lua, declared.contact_ended);
    return 3;
}

const luaL_Reg script__body_declarations[] = {{"bodies", declare_bodies}, {0}};

static void set_integer(lua_State *lua, const char *name, lua_Integer value) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
}

void script__stop_at_wall(lua_State *lua, int index, orr_ray *ray) {
    orr_wall_hit hit;
    if (!orr_find_wall(script__check_grid(lua, index), ray, &hit)) {
        lua_pushnil(lua);
        return;
    }
    ray->length = hit.distance;
    lua_createtable(lua, 0, 5);
    lua_pushnumber(lua, hit.distance);
    lua_setfield(lua, -2, "distance");
    set_integer(lua, "x", hit.x);
    set_integer(lua, "y", hit.y);
    set_integer(lua, "normal_x", hit.normal_x);
    set_integer(lua, "normal_y", hit.normal_y);
}

static int line_of_sight(lua_State *lua) {
    const orr_grid *grid = script__check_grid(lua, 2);
    orr_point from = script__check_point(lua, 3, false);
    orr_point to = script__check_point(lua, 5, false);
    return script__push_flag(lua, orr_line_of_sight(grid, from, to));
}

const luaL_Reg script__sight_methods[] = {{"line_of_sight", line_of_sight}, {0}};
