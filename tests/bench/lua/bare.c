#include "bare.h"

#include <lauxlib.h>
#include <string.h>

typedef struct {
    lua_Integer count;
    float items[];
} array;

enum {
    LOOP = 1, // on the stack, with the four arrays above it
    X,
    Y,
};

static const char loop[] = "local x, y, vx, vy, count, dt = ...\n"
                           "for i = 1, count do\n"
                           "  x[i] = x[i] + vx[i] * dt\n"
                           "  y[i] = y[i] + vy[i] * dt\n"
                           "end";

// It checks the bounds, and spares itself luaL_checkudata.
static float *item(lua_State *lua) {
    array *floats = lua_touserdata(lua, 1);
    lua_Integer index = luaL_checkinteger(lua, 2);
    luaL_argcheck(lua, index >= 1 && index <= floats->count, 2, "out of bounds");
    return &floats->items[index - 1];
}

static int get(lua_State *lua) {
    lua_pushnumber(lua, *item(lua));
    return 1;
}

static int set(lua_State *lua) {
    *item(lua) = (float)luaL_checknumber(lua, 3);
    return 0;
}

static void push_array(lua_State *lua, uint32_t count, float value) {
    array *floats = lua_newuserdatauv(lua, sizeof *floats + count * sizeof(float), 0);
    floats->count = count;
    for (uint32_t i = 0; i < count; i++) {
        floats->items[i] = value;
    }
    luaL_newmetatable(lua, "array");
    luaL_setfuncs(lua, (const luaL_Reg[]){{"__index", get}, {"__newindex", set}, {0}}, 0);
    lua_setmetatable(lua, -2);
}

lua_State *open_bare(uint32_t count, float x_speed, float y_speed) {
    lua_State *lua = luaL_newstate();
    luaL_loadstring(lua, loop);
    push_array(lua, count, 0);
    push_array(lua, count, 0);
    push_array(lua, count, x_speed);
    push_array(lua, count, y_speed);
    lua_pushinteger(lua, count);
    return lua;
}

void step_bare(lua_State *lua, double dt) {
    int top = lua_gettop(lua);
    for (int i = LOOP; i <= top; i++) {
        lua_pushvalue(lua, i);
    }
    lua_pushnumber(lua, dt);
    lua_call(lua, top, 0);
}

double sum_bare(lua_State *lua) {
    const array *x = lua_touserdata(lua, X);
    const array *y = lua_touserdata(lua, Y);
    double sum = 0;
    for (lua_Integer i = 0; i < x->count; i++) {
        sum += x->items[i] + y->items[i];
    }
    return sum;
}
