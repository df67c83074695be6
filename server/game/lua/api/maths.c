// The world's random numbers, and a `math` that is the same on every machine and takes columns too.
#include "api/api.h"
#include "columns/columns.h"
#include "translation/translated.h"

#include <lualib.h>
#include <math.h>

static bool has_column(lua_State *lua) {
    for (int i = lua_gettop(lua); i > 0; i--) {
        if (lua_type(lua, i) == LUA_TUSERDATA) {
            return true;
        }
    }
    return false;
}

static int push_number(lua_State *lua, double number) {
    lua_pushnumber(lua, number);
    return 1;
}

static int apply(lua_State *lua, script__operation operation, double (*function)(double)) {
    return has_column(lua) ? script__trace(lua, operation, 1)
                           : push_number(lua, function(luaL_checknumber(lua, 1)));
}

SCRIPT__VARIANT(sine, apply, SCRIPT__SIN, orr_sin)
SCRIPT__VARIANT(cosine, apply, SCRIPT__COS, orr_cos)
SCRIPT__VARIANT(exponential, apply, SCRIPT__EXP, orr_exp)

static int tangent(lua_State *lua) {
    double angle = luaL_checknumber(lua, 1);
    return push_number(lua, orr_sin(angle) / orr_cos(angle));
}

static int arc_sine(lua_State *lua) {
    double x = luaL_checknumber(lua, 1);
    return push_number(lua, orr_atan2(x, sqrt((1 - x) * (1 + x))));
}

static int arc_cosine(lua_State *lua) {
    double x = luaL_checknumber(lua, 1);
    return push_number(lua, orr_atan2(sqrt((1 - x) * (1 + x)), x));
}

static int arc_tangent(lua_State *lua) {
    if (lua_isnoneornil(lua, 2) && !lua_isnone(lua, 1)) {
        lua_settop(lua, 1);
        lua_pushinteger(lua, 1);
    }
    return has_column(lua)
               ? script__trace(lua, SCRIPT__ATAN, 2)
               : push_number(lua, orr_atan2(luaL_checknumber(lua, 1), luaL_checknumber(lua, 2)));
}

// A whole power of the base gives a whole number.
static int logarithm(lua_State *lua) {
    if (lua_isnoneornil(lua, 2)) {
        return apply(lua, SCRIPT__LOG, orr_log);
    }
    double x = luaL_checknumber(lua, 1);
    double base = luaL_checknumber(lua, 2);
    double power = orr_log(x) / orr_log(base);
    return push_number(lua, orr_pow(base, round(power)) == x ? round(power) : power);
}

// Lua's own function is used where it is exact, and so the same on every machine.
static int exact(lua_State *lua, script__operation operation) {
    return has_column(lua) ? script__trace(lua, operation, 1) : script__call_original(lua);
}

SCRIPT__VARIANT(absolute, exact, SCRIPT__ABS)
SCRIPT__VARIANT(square_root, exact, SCRIPT__SQRT)
SCRIPT__VARIANT(round_down, exact, SCRIPT__FLOOR)
SCRIPT__VARIANT(round_up, exact, SCRIPT__CEIL)

static int extreme(lua_State *lua, script__operation operation) {
    if (!has_column(lua)) {
        return script__call_original(lua);
    }
    while (lua_gettop(lua) > 1) {
        script__trace(lua, operation, 2);
        lua_replace(lua, 1);
        lua_remove(lua, 2);
    }
    return 1;
}

SCRIPT__VARIANT(least, extreme, SCRIPT__MIN)
SCRIPT__VARIANT(greatest, extreme, SCRIPT__MAX)

static int clamp(lua_State *lua) {
    if (has_column(lua)) {
        return script__trace(lua, SCRIPT__CLAMP, 3);
    }
    for (int i = 1; i <= 3; i++) {
        luaL_checktype(lua, i, LUA_TNUMBER);
    }
    int chosen = lua_compare(lua, 1, 2, LUA_OPLT) ? 2 : 1;
    lua_pushvalue(lua, lua_compare(lua, 3, chosen, LUA_OPLT) ? 3 : chosen);
    return 1;
}

// The bounds, if any, start at the argument `first`.
static int random_from(lua_State *lua, int first) {
    orr_world *world = script__running(lua)->world;
    if (lua_isnone(lua, first)) {
        return push_number(lua, orr_random(world));
    }
    bool has_low = !lua_isnone(lua, first + 1);
    lua_Integer low = has_low ? luaL_checkinteger(lua, first) : 1;
    lua_Integer high = luaL_checkinteger(lua, first + has_low);
    luaL_argcheck(lua, low <= high, first + has_low, "interval is empty");
    lua_pushinteger(lua, orr_random_int(world, low, high));
    return 1;
}

static int math_random(lua_State *lua) {
    int count = script__push_logged(lua);
    return count >= 0 ? count : random_from(lua, 1);
}

SCRIPT__VARIANT(random_number, random_from, 2)

static int refuse_seed(lua_State *lua) {
    script__raise(lua, "math.random is the world's generator, which is seeded with --seed");
}

static void patch_math(lua_State *lua) {
    static const luaL_Reg replacements[] = {{"sin", sine},
                                            {"cos", cosine},
                                            {"tan", tangent},
                                            {"asin", arc_sine},
                                            {"acos", arc_cosine},
                                            {"atan", arc_tangent},
                                            {"exp", exponential},
                                            {"log", logarithm},
                                            {"abs", absolute},
                                            {"sqrt", square_root},
                                            {"floor", round_down},
                                            {"ceil", round_up},
                                            {"min", least},
                                            {"max", greatest},
                                            {"clamp", clamp},
                                            {"random", math_random},
                                            {"randomseed", refuse_seed},
                                            {0}};
    // Some builds of Lua keep these from 5.2.
    static const char *const obsolete[] = {"cosh",  "sinh",  "tanh",  "pow",
                                           "frexp", "ldexp", "log10", "atan2"};
    script__wrap_functions(lua, replacements);
    for (size_t i = 0; i < ORR_COUNT_OF(obsolete); i++) {
        lua_pushnil(lua);
        lua_setfield(lua, -2, obsolete[i]);
    }
}

void script__open_math(lua_State *lua) {
    script__add_library(lua, LUA_MATHLIBNAME, luaopen_math, patch_math);
}

static int random_between(lua_State *lua) {
    double low = luaL_checknumber(lua, 2);
    return push_number(lua, orr_random_between(script__world(lua), low, luaL_checknumber(lua, 3)));
}

static int random_normal(lua_State *lua) {
    return push_number(lua, orr_random_normal(script__world(lua)));
}

static int draw(lua_State *lua) {
    const script__frame *frame = script__of(lua)->frame;
    uint32_t number =
        lua_isnone(lua, 2) ? 0 : (uint32_t)script__check_between(lua, 2, 0, UINT32_MAX);
    if (frame->traces) {
        return script__trace_draw(lua, number);
    }
    if (!frame->chunk) {
        script__raise(lua, "world:draw is for a system's entities: use world:random here");
    }
    return push_number(lua, orr_draw(frame->chunk->random_key, frame->entity, number));
}

const luaL_Reg script__random_methods[] = {{"random", random_number},
                                           {"random_between", random_between},
                                           {"draw", draw},
                                           {"random_normal", random_normal},
                                           {0}};
