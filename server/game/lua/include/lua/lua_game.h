// Games written in Lua. Every world of one has a Lua state of its own.
#pragma once

#include <orrery/game.h>

typedef struct orr_lua_game orr_lua_game;

// Gets each line that a script prints, on any thread. If zeroed, lines go to stderr.
typedef struct {
    void (*print)(void *context, const char *line);
    void *context;
    void (*warn)(void *context, const char *line); // gets our warnings about the script
} orr_printer;

struct orr_game_folder;

// The callbacks may be called on any thread that runs one of the game's worlds.
typedef struct {
    const char *path; // a .lua file, or a folder with game.lua

    // Loads a C module from the game's folder, to stay until the game is unloaded. It is asked
    // once for each file, and for one at a time. If NULL, the game can have no modules.
    const orr_game *(*load_module)(void *context, const char *path, orr_error *error);
    void *context;

    orr_printer printer;

    // If given, it is called once with the game's folder, before any file of that is read.
    bool (*prepare_folder)(void *context, struct orr_game_folder *folder, orr_error *error);
} orr_lua_desc;

// Declares the game once, with its default parameters, to find its errors and its files. No file
// is read twice, so every world sees the same source whatever happens on disk. NULL on failure.
orr_lua_game *orr_load_lua(const orr_lua_desc *desc, orr_error *error);

// Call this after the last of the game's worlds has ended. `game` may be NULL.
void orr_unload_lua(orr_lua_game *game);

typedef enum {
    ORR_TRANSLATE_IF_FASTER,
    ORR_TRANSLATE_NEVER,
    ORR_TRANSLATE_ALWAYS, // even for one entity, and after any number of exits: this is for tests
} orr_translating;

// Says when systems are translated, which changes only their speed. Call it before the game has
// any world.
void orr_set_translation(orr_lua_game *game, orr_translating when);

// The game is named after its file or folder. Its version is a hash of all that the load read.
const orr_game *orr_lua_rules(const orr_lua_game *game);

// The path of a file that the game has read, or NULL past the last. A world with other parameters
// may add more. Valid until the game is unloaded.
const char *orr_lua_file(const orr_lua_game *game, size_t index);

typedef struct {
    const char *const *files; // with none: the game's tests/*.lua, test*.lua and *_test.lua
    size_t file_count;

    // Called after each test. `failure` is NULL if it passed.
    void (*report)(void *context, const char *file, const char *test, const orr_error *failure);
    void *context;
} orr_lua_tests;

// Runs each test in a new world. False if there are no tests, or a file does not load; a test that
// fails is only reported.
bool orr_test_lua(const orr_lua_game *game, const orr_lua_tests *tests, orr_error *error);
