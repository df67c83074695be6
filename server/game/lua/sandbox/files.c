#include "sandbox/files.h"
#include "runtime/arguments.h"
#include "translation/lookups.h"

#include <stdlib.h>
#include <string.h>

static const orr_game_file *find_file(lua_State *lua, const char *name) {
    script__state *script = script__of(lua);
    const orr_game_file *file = orr_find_game_file(script->game->folder, name, &script->failure);
    script__check(lua);
    return file;
}

const orr_game_file *script__need_file(lua_State *lua, const char *name) {
    const orr_game_file *file = find_file(lua, name);
    if (!file->bytes) {
        script__raise(lua, "%s", file->error.message);
    }
    return file;
}

static bool starts_with(orr_string text, const char *start) {
    return text.size >= strlen(start) && memcmp(text.text, start, strlen(start)) == 0;
}

static orr_string after(orr_string text, size_t size) {
    return (orr_string){text.text + size, text.size - (uint32_t)size};
}

static orr_string text_of(lua_State *lua, const orr_game_file *file) {
    orr_string text = {file->bytes, (uint32_t)file->size};
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff")) {
        script__raise(lua, "%s is UTF-16: save it as UTF-8", file->name);
    }
    return after(text, starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
}

// A dump gives each of a chunk's constants in a piece of its own.
static int is_mode_constant(lua_State *lua, const void *piece, size_t size, void *context) {
    (void)lua;
    (void)context;
    return size == strlen("__mode") && memcmp(piece, "__mode", size) == 0;
}

static void set_environment(lua_State *lua) {
    script__push_kept(lua, SCRIPT__ENVIRONMENT);
    lua_setupvalue(lua, -2, 1);
}

void script__load_file(lua_State *lua, const orr_game_file *file) {
    orr_string text = text_of(lua, file);
    if (starts_with(text, LUA_SIGNATURE)) {
        script__raise(lua, "%s is compiled Lua: a game is loaded from its source", file->name);
    }
    if (starts_with(text, "#!")) {
        const char *line_end = memchr(text.text, '\n', text.size);
        text = after(text, line_end ? (size_t)(line_end - text.text) : text.size);
    }
    const char *name = lua_pushfstring(lua, "@%s", file->name);
    if (luaL_loadbufferx(lua, text.text, text.size, name, "t") != LUA_OK) {
        if (strstr(lua_tostring(lua, -1), "near '<\\")) { // Lua gives only the byte's number.
            lua_pushliteral(lua, ": outside strings and comments Lua is plain ASCII, with no "
                                 "accent, curly quote or non-breaking space");
            lua_concat(lua, 2);
        }
        lua_error(lua);
    }
    // A __mode would be refused when it is set, but that may be long after the load.
    if (lua_dump(lua, is_mode_constant, NULL, true) != 0) {
        script__raise(lua,
                      "%s uses __mode: a game has no weak tables, since when memory is "
                      "collected differs from run to run",
                      file->name);
    }
    lua_remove(lua, -2);
    set_environment(lua);
}

static void *keep_bytecode(void *bytecode, const orr_game_file *file, orr_error *error) {
    (void)file, (void)error;
    const orr_string *given = bytecode;
    orr_string *kept = given ? malloc(sizeof *kept + given->size) : NULL;
    if (kept) {
        *kept = (orr_string){memcpy(kept + 1, given->text, given->size), given->size};
    }
    return kept;
}

// Returns what the folder keeps of the file, or else makes it keep `bytecode`, which may be NULL.
static const orr_string *share_bytecode(lua_State *lua, const orr_game_file *file,
                                        orr_string *bytecode) {
    static const orr_file_loader keeper = {keep_bytecode, free};
    return orr_load_game_file(script__of(lua)->game->folder, file->name, &keeper, bytecode,
                              &(orr_error){0});
}

void script__load_shared_file(lua_State *lua, const orr_game_file *file) {
    const orr_string *shared = share_bytecode(lua, file, NULL);
    if (!shared) {
        script__load_file(lua, file);
        script__push_bytecode(lua, -1);
        share_bytecode(lua, file,
                       &(orr_string){lua_tostring(lua, -1), (uint32_t)lua_rawlen(lua, -1)});
        lua_pop(lua, 1);
    } else if (luaL_loadbufferx(lua, shared->text, shared->size, file->name, "b") == LUA_OK) {
        set_environment(lua);
    } else {
        lua_error(lua);
    }
}

static const orr_game_file *find_required(lua_State *lua, const char *name) {
    if (name[0] == '.' || name[0] == '/' || strstr(name, "..")) {
        script__raise(lua,
                      "cannot require \"%.80s\": name a file within the game's folder, as in "
                      "\"rules.combat\" for rules/combat.lua",
                      name);
    }
    const char *path = luaL_gsub(lua, name, ".", "/");
    const orr_game_file *file = find_file(lua, lua_pushfstring(lua, "%s.lua", path));
    if (file->missing) {
        file = find_file(lua, lua_pushfstring(lua, "%s/init.lua", path));
    }
    if (file->missing) {
        orr_suggestion suggestion = {.wanted = orr_text(name)};
        script__consider_keys(lua, 2, &suggestion);
        script__raise(lua, "cannot require \"%.80s\"%s: the game's folder has no %.80s.lua", name,
                      suggestion.hint, path);
    }
    return script__need_file(lua, file->name);
}

// In the table of modules, one that is still loading is marked by that table itself.
int script__require(lua_State *lua) {
    const script__state *script = script__of(lua);
    const char *name = script__check_text(lua, 1);
    lua_settop(lua, 1);
    script__push_kept(lua, SCRIPT__MODULES);
    if (lua_getfield(lua, 2, name) != LUA_TNIL) {
        if (lua_rawequal(lua, 2, 3)) {
            script__raise(lua,
                          "\"%.80s\" is required while it is still loading: do two files "
                          "require each other?",
                          name);
        }
        return 1;
    }
    if (script->frame != script->test) {
        script__declaring(lua, "a file can be required for the first time");
    }
    script__load_shared_file(lua, find_required(lua, name));
    lua_pushvalue(lua, 2);
    lua_setfield(lua, 2, name);
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    if (lua_isnil(lua, -1)) {
        lua_pushboolean(lua, true);
    }
    lua_pushvalue(lua, -1);
    lua_setfield(lua, 2, name);
    return 1;
}

const orr_game_file *script__check_data_file(lua_State *lua) {
    script__declaring(lua, "a file can be read");
    return script__need_file(lua, script__check_text(lua, 1));
}

static int read_bytes(lua_State *lua) {
    const orr_game_file *file = script__check_data_file(lua);
    lua_pushlstring(lua, file->bytes, file->size);
    return 1;
}

static int read_text(lua_State *lua) {
    orr_string text = text_of(lua, script__check_data_file(lua));
    luaL_Buffer lines;
    luaL_buffinit(lua, &lines);
    for (uint32_t i = 0; i < text.size; i++) {
        i += starts_with(after(text, i), "\r\n");
        luaL_addchar(&lines, text.text[i] == '\r' ? '\n' : text.text[i]);
    }
    luaL_pushresult(&lines);
    return 1;
}

static int load_module(lua_State *lua) {
    script__state *script = script__declaring(lua, "a C module can be loaded");
    const orr_game *module =
        script__find_module(script->game, script__check_text(lua, 1), &script->failure);
    script__check(lua);
    if (module->declare) {
        orr_error *diverted = orr_divert_errors(script->sim, NULL); // Its errors fail the load.
        module->declare(script->sim);
        orr_divert_errors(script->sim, diverted);
    }
    return 0;
}

const luaL_Reg script__file_functions[] = {{"read", read_text},
                                           {"read_bytes", read_bytes},
                                           {"read_json", script__read_json},
                                           {"read_csv", script__read_csv},
                                           {"load_module", load_module},
                                           {0}};
