// Groups and layers, and switching them.
#include "api/api.h"

static int declare_group(lua_State *lua) {
    orr_world *world = script__declaring(lua, "a group can be added")->world;
    script__check_options(lua, 2, "group", "priority", "disabled", "was");
    orr_add_group(world, &(orr_group_desc){
                             .name = script__check_text(lua, 1),
                             .group = script__text_option(lua, 2, "group"),
                             .priority = script__priority_option(lua, 2),
                             .disabled = script__flag_option(lua, 2, "disabled"),
                             .was = script__text_option(lua, 2, "was"),
                         });
    return 0;
}

typedef struct {
    script__callback set_up;
    script__callback tear_down;
} layer;

static void set_up(orr_world *world, void *context) {
    (void)world;
    script__call(&(script__frame){&((layer *)context)->set_up}, script__call_with_world);
}

static void tear_down(orr_world *world, void *context) {
    (void)world;
    script__call(&(script__frame){&((layer *)context)->tear_down}, script__call_with_world);
}

static int declare_layer(lua_State *lua) {
    orr_world *world = script__declaring(lua, "a layer can be added")->world;
    const char *name = script__check_text(lua, 1);
    lua_settop(lua, 2);
    script__check_options(lua, 2, "set_up", "tear_down", "priority", "was");
    layer *calls = script__keep_memory(lua, sizeof *calls);
    const char *owner = lua_pushfstring(lua, "layer \"%s\"", name);
    bool sets_up = script__bind_option(lua, 2, "set_up", &calls->set_up, owner);
    bool tears_down = script__bind_option(lua, 2, "tear_down", &calls->tear_down, owner);
    orr_add_layer(world, &(orr_layer_desc){
                             .name = name,
                             .set_up = sets_up ? set_up : NULL,
                             .tear_down = tears_down ? tear_down : NULL,
                             .context = calls,
                             .priority = script__priority_option(lua, 2),
                             .was = script__text_option(lua, 2, "was"),
                         });
    return 0;
}

static int set_fixed_rate(lua_State *lua) {
    script__state *script = script__declaring(lua, "the fixed rate can be set");
    double rate_hz = luaL_checknumber(lua, 1);
    if (orr_set_fixed_rate(script->world, rate_hz) == ORR_OK) {
        script->fixed_rate_hz = rate_hz;
    }
    return 0;
}

const luaL_Reg script__schedule_declarations[] = {
    {"group", declare_group},
    {"layer", declare_layer},
    {"fixed_rate", set_fixed_rate},
    {0},
};

static int enable_system(lua_State *lua) {
    orr_enable_system(script__world(lua), script__check_text(lua, 2),
                      lua_isnone(lua, 3) || lua_toboolean(lua, 3));
    return 0;
}

static int ask(lua_State *lua, bool (*call)(const orr_world *world, const char *name)) {
    return script__push_flag(lua, call(script__world(lua), script__check_text(lua, 2)));
}

SCRIPT__VARIANT(system_enabled, ask, orr_system_enabled)
SCRIPT__VARIANT(layer_is_open, ask, orr_layer_is_open)

static int switch_layer(lua_State *lua, orr_status (*call)(orr_world *world, const char *name)) {
    call(script__world(lua), script__check_text(lua, 2));
    return 0;
}

SCRIPT__VARIANT(open_layer, switch_layer, orr_open_layer)
SCRIPT__VARIANT(close_layer, switch_layer, orr_close_layer)

static int set_layer(lua_State *lua) {
    orr_entity entity = script__check_entity(lua, 2);
    orr_set_layer(script__world(lua), entity,
                  lua_isnoneornil(lua, 3) ? NULL : script__check_text(lua, 3));
    return 0;
}

static int layer_of(lua_State *lua) {
    lua_pushstring(lua, orr_layer_of(script__world(lua), script__optional_entity(lua, 2)));
    return 1;
}

const luaL_Reg script__schedule_methods[] = {
    {"enable_system", enable_system}, {"system_enabled", system_enabled},
    {"open_layer", open_layer},       {"close_layer", close_layer},
    {"layer_is_open", layer_is_open}, {"set_layer", set_layer},
    {"layer_of", layer_of},           {0},
};
