// game.read_map and world:fill_from_layer.
#include "api/maps.h"
#include "api/grids.h"

#include <data/tiled.h>

enum {
    BYTES_PER_ITEM = 16 // of a list in Lua
};

// Its address is the registry's key for a table from each layer's table to the layer as parsed.
static const char parsed_layers = 0;

static void set_text(lua_State *lua, const char *key, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

static void set_image(lua_State *lua, const char *path) {
    if (path[0]) {
        set_text(lua, "image", path);
    }
}

static void set_integer(lua_State *lua, const char *key, lua_Integer value) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, key);
}

static void set_number(lua_State *lua, const char *key, double value) {
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, key);
}

static void set_flag(lua_State *lua, const char *key, bool value) {
    lua_pushboolean(lua, value);
    lua_setfield(lua, -2, key);
}

// Pushes a table with what every part of a map has.
static void push_part(lua_State *lua, const char *class_name, const orr_datum *properties) {
    luaL_checkstack(lua, 8, NULL);
    script__poll_budget(&script__of(lua)->budget);
    lua_newtable(lua);
    set_text(lua, "class", class_name);
    script__push_datum(lua, properties);
    lua_setfield(lua, -2, "properties");
}

static void set_points(lua_State *lua, const orr_tiled_object *object) {
    lua_createtable(lua, (int)object->point_count, 0);
    for (uint32_t i = 0; i < object->point_count; i++) {
        lua_createtable(lua, 0, 2);
        set_number(lua, "x", object->points[i].x);
        set_number(lua, "y", object->points[i].y);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "points");
}

static void push_object(lua_State *lua, const orr_tiled_object *object) {
    static const char *const shapes[] = {"rectangle", "ellipse",  "capsule", "point",
                                         "polygon",   "polyline", "text",    "tile"};
    push_part(lua, object->class_name, &object->properties);
    set_text(lua, "type", object->class_name);
    set_integer(lua, "id", object->id);
    set_text(lua, "name", object->name);
    set_text(lua, "shape", shapes[object->shape]);
    set_number(lua, "x", object->x);
    set_number(lua, "y", object->y);
    set_number(lua, "width", object->width);
    set_number(lua, "height", object->height);
    set_number(lua, "rotation", object->rotation);
    set_flag(lua, "visible", object->visible);
    if (object->shape == ORR_TILED_TILE) {
        set_integer(lua, "gid", object->gid);
        set_integer(lua, "flips", object->flips);
    } else if (object->shape == ORR_TILED_TEXT) {
        set_text(lua, "text", object->text);
    } else if (object->shape == ORR_TILED_POLYGON || object->shape == ORR_TILED_POLYLINE) {
        set_points(lua, object);
    }
}

static void set_objects(lua_State *lua, const orr_tiled_object *objects, uint32_t count) {
    lua_createtable(lua, (int)count, 0);
    for (uint32_t i = 0; i < count; i++) {
        push_object(lua, &objects[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "objects");
}

static void set_cells(lua_State *lua, const orr_tiled_layer *layer) {
    uint32_t count = layer->map->width * layer->map->height;
    lua_createtable(lua, (int)count, 0);
    lua_newtable(lua);
    for (uint32_t i = 0; i < count; i++) {
        script__poll_budget(&script__of(lua)->budget);
        lua_pushinteger(lua, layer->tiles[i]);
        lua_rawseti(lua, -3, i + 1);
        if (layer->flips && layer->flips[i]) {
            lua_pushinteger(lua, layer->flips[i]);
            lua_rawseti(lua, -2, i + 1);
        }
    }
    lua_setfield(lua, -3, "flips");
    lua_setfield(lua, -2, "tiles");
}

// Its keys are weak, so that a layer that the game drops is freed.
static void push_parsed_layers(lua_State *lua) {
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &parsed_layers) == LUA_TTABLE) {
        return;
    }
    lua_pop(lua, 1);
    script__push_weak_table(lua, "k");
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &parsed_layers);
}

// `made` is the index of a table of the layers so far, by address, so that a group has one table.
static void push_layer(lua_State *lua, const orr_tiled_layer *layer, int made, bool has_tiles) {
    static const char *const kinds[] = {"tiles", "objects", "image", "group"};
    if (lua_rawgetp(lua, made, layer) == LUA_TTABLE) {
        return;
    }
    lua_pop(lua, 1);
    push_part(lua, layer->class_name, &layer->properties);
    set_text(lua, "kind", kinds[layer->kind]);
    set_integer(lua, "id", layer->id);
    set_text(lua, "name", layer->name);
    set_flag(lua, "visible", layer->visible);
    set_number(lua, "opacity", layer->opacity);
    set_number(lua, "offset_x", layer->offset_x);
    set_number(lua, "offset_y", layer->offset_y);
    set_image(lua, layer->image);
    if (layer->group) {
        push_layer(lua, layer->group, made, has_tiles);
        lua_setfield(lua, -2, "group");
    }
    if (layer->kind == ORR_TILED_OBJECTS) {
        set_objects(lua, layer->objects, layer->object_count);
    } else if (layer->tiles && has_tiles) {
        set_cells(lua, layer);
    }
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, made, layer);
    push_parsed_layers(lua);
    lua_pushvalue(lua, -2);
    lua_pushlightuserdata(lua, (void *)layer);
    lua_rawset(lua, -3);
    lua_pop(lua, 1);
}

static void set_layers(lua_State *lua, const orr_tiled_map *map, bool has_tiles) {
    int result = lua_gettop(lua);
    lua_newtable(lua);
    lua_createtable(lua, (int)map->layer_count, 0);
    for (uint32_t i = 0; i < map->layer_count; i++) {
        push_layer(lua, &map->layers[i], result + 1, has_tiles);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_newtable(lua);
    for (uint32_t i = map->layer_count; i > 0; i--) { // The lowest keeps a name that is shared.
        lua_rawgeti(lua, -2, i);
        lua_setfield(lua, -2, map->layers[i - 1].name);
    }
    lua_setfield(lua, result, "layer");
    lua_setfield(lua, result, "layers");
    lua_pop(lua, 1);
}

static void push_tileset(lua_State *lua, const orr_tiled_tileset *tileset) {
    push_part(lua, tileset->class_name, &tileset->properties);
    set_text(lua, "name", tileset->name);
    set_integer(lua, "first_gid", tileset->first_gid);
    set_integer(lua, "tile_count", tileset->tile_count);
    set_integer(lua, "columns", tileset->columns);
    set_integer(lua, "tile_width", tileset->tile_width);
    set_integer(lua, "tile_height", tileset->tile_height);
    set_integer(lua, "margin", tileset->margin);
    set_integer(lua, "spacing", tileset->spacing);
    set_image(lua, tileset->image);
}

static void push_tile(lua_State *lua, const orr_tiled_tile *tile) {
    push_part(lua, tile->class_name, &tile->properties);
    set_image(lua, tile->image);
    set_objects(lua, tile->objects, tile->object_count);
    lua_createtable(lua, (int)tile->frame_count, 0);
    for (uint32_t i = 0; i < tile->frame_count; i++) {
        lua_createtable(lua, 0, 2);
        set_integer(lua, "gid", tile->frames[i].gid);
        set_integer(lua, "duration_ms", tile->frames[i].duration_ms);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "frames");
}

static void push_map(lua_State *lua, const orr_tiled_map *map, bool has_tiles) {
    push_part(lua, map->class_name, &map->properties);
    set_integer(lua, "x", map->x);
    set_integer(lua, "y", map->y);
    set_integer(lua, "width", map->width);
    set_integer(lua, "height", map->height);
    set_integer(lua, "tile_width", map->tile_width);
    set_integer(lua, "tile_height", map->tile_height);
    set_flag(lua, "infinite", map->infinite);
    set_layers(lua, map, has_tiles);
    lua_createtable(lua, (int)map->tileset_count, 0);
    for (uint32_t i = 0; i < map->tileset_count; i++) {
        push_tileset(lua, &map->tilesets[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    lua_setfield(lua, -2, "tilesets");
    lua_newtable(lua);
    for (uint32_t i = 0; i < map->tile_count; i++) {
        push_tile(lua, &map->tiles[i]);
        lua_rawseti(lua, -2, map->tiles[i].gid);
    }
    lua_setfield(lua, -2, "tile");
}

static void check_tiles_fit(lua_State *lua, const orr_tiled_map *map, const char *path) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < map->layer_count; i++) {
        bytes += map->layers[i].tiles ? (size_t)map->width * map->height * BYTES_PER_ITEM : 0;
    }
    if (bytes >= script__memory_limit(&script__of(lua)->budget)) {
        script__raise(
            lua,
            "%.80s: its `tiles` would take %zu MiB: read it with { tiles = false }, which "
            "world:fill_from_layer allows, or raise game.budget",
            path, bytes >> 20);
    }
}

static int read_map(lua_State *lua) {
    const script__state *script = script__declaring(lua, "a file can be read");
    const char *path = script__check_text(lua, 1);
    lua_settop(lua, 2);
    script__check_options(lua, 2, "tiles");
    bool has_tiles = !script__push_option(lua, 2, "tiles", LUA_TBOOLEAN) || lua_toboolean(lua, -1);
    orr_error error;
    const orr_tiled_map *map = orr_load_tiled_map(script->game->folder, path, &error);
    if (!map) {
        script__raise(lua, "%s", error.message);
    }
    if (has_tiles) {
        check_tiles_fit(lua, map, path);
    }
    push_map(lua, map, has_tiles);
    return 1;
}

static const orr_tiled_layer *check_layer(lua_State *lua, int index) {
    push_parsed_layers(lua);
    lua_pushvalue(lua, index);
    if (lua_rawget(lua, -2) != LUA_TLIGHTUSERDATA) {
        script__raise(lua, "expected a layer of game.read_map, as in map.layer.Ground, got %.80s",
                      script__describe(lua, index));
    }
    return lua_touserdata(lua, -1);
}

static int fill_from_layer(lua_State *lua) {
    orr_grid *grid = script__check_grid(lua, 2);
    uint32_t field = script__check_grid_field(lua, grid, 3);
    lua_settop(lua, 5);
    orr_layer_fill fill = {check_layer(lua, 4)};
    script__check_options(lua, 5, "property", "overlay", "x", "y");
    fill.property = script__text_option(lua, 5, "property");
    fill.overlay = script__flag_option(lua, 5, "overlay");
    fill.x = (uint32_t)script__integer_option(lua, 5, "x", 0, ORR_MAX_GRID_SIDE, 0);
    fill.y = (uint32_t)script__integer_option(lua, 5, "y", 0, ORR_MAX_GRID_SIDE, 0);
    orr_fill_from_layer(script__of(lua)->sim, grid, field, &fill);
    return 0;
}

const luaL_Reg script__map_declarations[] = {{"read_map", read_map}, {0}};
const luaL_Reg script__map_methods[] = {{"fill_from_layer", fill_from_layer}, {0}};
