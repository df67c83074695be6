// A game's folder, and the C modules in it.
#pragma once

#include <data/folder.h>
#include <lua/lua_game.h>
#include <support/memory.h>

#include <limits.h>

struct orr_lua_game {
    orr_game rules;
    char name[ORR_MAX_NAME_BYTES + 1];
    char version[17];
    orr_game_folder *folder;
    char main_file[NAME_MAX + 1];
    orr_lua_desc desc;
    orr_translating translation;
};

// Finds the game's folder and its main file. The rules, the name and the version are left empty.
orr_lua_game *script__open_sources(const orr_lua_desc *desc, orr_error *error);

const orr_game *script__find_module(orr_lua_game *game, const char *name, orr_error *error);
