// Loading a game, and giving each of its worlds a Lua state.
#include "api/api.h"
#include "sandbox/files.h"
#include "translation/lookups.h"
#include "translation/translated.h"

#include <orrery/rehearsal.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int run_main_file(lua_State *lua) {
    script__state *script = script__of(lua);
    lua_gc(lua, LUA_GCSTOP); // Opening the libraries makes next to no garbage.
    for (int i = 0; i < SCRIPT__KEPT_COUNT; i++) {
        lua_newtable(lua);
        script->kept[i] = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    script__open_sandbox(lua);
    script__open_api(lua);
    script__name_built_ins(lua);
    lua_gc(lua, LUA_GCRESTART);
    script__load_shared_file(lua, script__need_file(lua, script->game->main_file));
    lua_call(lua, 0, 0);
    script__finish_declaring(lua);
    script__define_backoffs(&script->backoffs, script->world);
    script__check(lua);
    script->declaring = false;
    script__translate_systems(script);
    return 0;
}

static void end_script(void *context) {
    script__state *script = context;
    ORR_ASSERT(!script->frame);
    script__free_translations(script);
    if (script->lua) {
        lua_close(script->lua);
    }
    script__free_pool(&script->budget.pool);
    ORR_FREE_ARRAY(NULL, &script->shapes);
    ORR_FREE_ARRAY(NULL, &script->chains.spawned);
    ORR_FREE_ARRAY(NULL, &script->backoffs.latest);
    script__forget_offspring(&script->chains);
    free(script);
}

static void declare(orr_sim *sim) {
    script__state *script = calloc(1, sizeof *script);
    if (!script || orr_on_sim_end(sim, end_script, script) != ORR_OK) {
        free(script);
        orr_fail(sim, "out of memory");
        return;
    }
    script->game = (orr_lua_game *)orr_sim_game(sim)->context;
    script->sim = sim;
    script->world = orr_sim_world(sim);
    script->lua = script__create_lua(&script->budget, script__trace_refusal);
    if (!script->lua) {
        orr_fail(sim, "out of memory");
        return;
    }
    *(script__state **)lua_getextraspace(script->lua) = script;
    orr_provide(script->world, SCRIPT__SERVICE, script);
    orr_provide(script->world, ORR_FOLDER_SERVICE, script->game->folder);

    script__callback loading = {.script = script, .runs_once = true};
    snprintf(loading.place, sizeof loading.place, "%.*s", (int)sizeof loading.place - 1,
             script->game->main_file);
    script->declaring = true;
    script__call(&(script__frame){.callback = &loading}, run_main_file);
    script->declaring = false;
}

// arena, arena/game.lua and arena.lua are all "arena".
static void name_game(orr_lua_game *game) {
    const char *name = game->main_file;
    const char *extension = strrchr(name, '.');
    if (strcmp(name, "game.lua") == 0) {
        name = strrchr(orr_game_folder_path(game->folder), '/') + 1;
        extension = NULL;
    }
    size_t size = extension ? (size_t)(extension - name) : strlen(name);
    size = orr_utf8_prefix(name, ORR_MIN(size, ORR_MAX_NAME_BYTES));
    memcpy(game->name, name, size);
    orr_make_printable(game->name, size);
}

orr_lua_game *orr_load_lua(const orr_lua_desc *desc, orr_error *error) {
    orr_lua_game *game = script__open_sources(desc, error);
    if (!game) {
        return NULL;
    }
    game->rules = (orr_game){game->name, game->version, declare, game};
    name_game(game);
    orr_rehearsal *rehearsal =
        orr_create_rehearsal(&(orr_rehearsal_desc){&game->rules, .declare_only = true}, error);
    if (!rehearsal) {
        orr_unload_lua(game);
        return NULL;
    }
    orr_destroy_rehearsal(rehearsal);
    snprintf(game->version, sizeof game->version, "%016" PRIx64,
             orr_game_folder_fingerprint(game->folder));
    return game;
}

const orr_game *orr_lua_rules(const orr_lua_game *game) {
    return &game->rules;
}

void orr_set_translation(orr_lua_game *game, orr_translating when) {
    game->translation = when;
}
