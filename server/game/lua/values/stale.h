// world:get shows nothing that is queued. So if a call reads a field with it and sets that field
// twice, the second set has most likely lost the first one's change. That earns a warning.
#pragma once

#include "values/references.h"

// Notes a read at `path`, if the reference came from world:get.
void script__note_read(lua_State *lua, const script__whole *whole, const orr_path *path);

// Notes a write at `path`, through a reference from world:edit.
void script__note_edit(lua_State *lua, const script__whole *whole, const orr_path *path);

// Warns of a write through a query's argument that a queued edit will overwrite.
void script__note_write(lua_State *lua, const script__whole *whole, const orr_path *path);

// Call this before the set is queued. It warns once for each line of the game.
void script__note_set(lua_State *lua, const script__shape *shape, orr_entity entity,
                      orr_field_mask fields);

// Notes what translated code has done, which never earns a warning itself.
void script__note_use(lua_State *lua, orr_entity entity, orr_component component,
                      orr_field_mask read, orr_field_mask written);
