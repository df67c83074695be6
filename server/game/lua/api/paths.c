// Paths, flows and destinations.
#include "api/grids.h"

#include <orrery/paths.h>

#include <math.h>

#define RULE_OPTIONS "cost", "diagonals", "max_cost"
#define STEERING_OPTIONS "position", "velocity", "priority", "phase", "group"

static orr_path_rules read_rules(lua_State *lua, int options, const orr_grid *grid) {
    bool no_diagonals =
        script__push_option(lua, options, "diagonals", LUA_TBOOLEAN) && !lua_toboolean(lua, -1);
    double max_cost = script__number_option(lua, options, "max_cost", HUGE_VAL);
    luaL_argcheck(lua, max_cost > 0, options, "max_cost must be above 0");
    return (orr_path_rules){grid, script__text_option(lua, options, "cost"), no_diagonals,
                            max_cost};
}

static const orr_grid *grid_option(lua_State *lua, int options) {
    bool given = script__push_option(lua, options, "grid", LUA_TNONE);
    return given ? script__check_grid(lua, lua_gettop(lua)) : NULL;
}

static orr_steering read_steering(lua_State *lua, int options) {
    orr_steering steering = {.position = script__component_option(lua, options, "position")};
    steering.velocity = script__component_option(lua, options, "velocity");
    steering.priority = script__priority_option(lua, options);
    steering.phase = script__phase_option(lua, options);
    steering.group = script__text_option(lua, options, "group");
    return steering;
}

static int declare_flow(lua_State *lua) {
    orr_sim *sim = script__declaring(lua, "a flow can be declared")->sim;
    orr_flow_desc desc = {.name = script__check_text(lua, 1)};
    luaL_checktype(lua, 2, LUA_TTABLE);
    script__check_options(lua, 2, "grid", "goals", "goal_field", RULE_OPTIONS, STEERING_OPTIONS);
    desc.rules = read_rules(lua, 2, grid_option(lua, 2));
    desc.goals = script__text_option(lua, 2, "goals");
    desc.goal_field = script__text_option(lua, 2, "goal_field");
    desc.steering = read_steering(lua, 2);
    const orr_flow *flow = orr_define_flow(sim, &desc);
    return script__push_declared(lua, flow ? orr_flow_component(flow) : 0);
}

static int declare_destinations(lua_State *lua) {
    orr_sim *sim = script__declaring(lua, "destinations can be declared")->sim;
    luaL_checktype(lua, 1, LUA_TTABLE);
    script__check_options(lua, 1, "name", "grid", "searches", RULE_OPTIONS, STEERING_OPTIONS);
    orr_destinations_desc desc = {.name = script__text_option(lua, 1, "name")};
    desc.rules = read_rules(lua, 1, grid_option(lua, 1));
    desc.steering = read_steering(lua, 1);
    desc.searches = (uint32_t)script__integer_option(lua, 1, "searches", 1, UINT32_MAX, 0);
    return script__push_declared(lua, orr_define_destinations(sim, &desc));
}

static orr_cell_xy check_cell(lua_State *lua, int first) {
    int32_t x = script__check_coordinate(lua, first);
    return (orr_cell_xy){x, script__check_coordinate(lua, first + 1)};
}

static int find_path(lua_State *lua) {
    lua_settop(lua, 7);
    const orr_grid *grid = script__check_grid(lua, 2);
    orr_cell_xy from = check_cell(lua, 3);
    orr_cell_xy to = check_cell(lua, 5);
    script__check_options(lua, 7, RULE_OPTIONS);
    orr_path_rules rules = read_rules(lua, 7, grid);
    orr_cell_path path = orr_find_path(script__sim(lua), &rules, from, to);
    if (path.count == 0) {
        lua_pushnil(lua);
        return 1;
    }
    lua_createtable(lua, (int)path.count, 0);
    for (uint32_t i = 0; i < path.count; i++) {
        lua_createtable(lua, 0, 2);
        lua_pushinteger(lua, path.cells[i].x);
        lua_setfield(lua, -2, "x");
        lua_pushinteger(lua, path.cells[i].y);
        lua_setfield(lua, -2, "y");
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_pushnumber(lua, path.cost);
    return 2;
}

static int read_flow(lua_State *lua) {
    const script__shape *shape = script__check_component(lua, 2);
    orr_flow *flow = orr_find_flow(script__sim(lua), shape->component);
    if (!flow) {
        script__raise(lua, "%s is not a flow: game.flow declares one", shape->type->name);
    }
    orr_flow_move move;
    if (!orr_read_flow(flow, check_cell(lua, 3), &move)) {
        lua_pushnil(lua);
        return 1;
    }
    lua_pushinteger(lua, move.dx);
    lua_pushinteger(lua, move.dy);
    lua_pushnumber(lua, move.cost);
    return 3;
}

const luaL_Reg script__path_declarations[] = {
    {"flow", declare_flow}, {"destinations", declare_destinations}, {0}};
const luaL_Reg script__path_methods[] = {{"path", find_path}, {"flow", read_flow}, {0}};
