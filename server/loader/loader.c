#include "module.h"

#include <data/folder.h>
#include <games/games.h>
#include <loader/loader.h>
#include <orrery/rehearsal.h>
#include <support/errors.h>
#include <support/memory.h>
#include <support/text.h>

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

struct orr_code {
    orr_game game; // first, so that a sim's game leads back here
    atomic_uint references;
    const orr_game *rules; // what `game` stands in for
    char *path;            // NULL for a built-in
    char fingerprint[17];
    orr_lua_game *script;
    orr_game_folder *folder; // of a game in C that may read maps; a script has its own
    uint64_t maps_hash;      // of those that it reads with its default parameters
    orr_printer printer;
    orr_game_inputs inputs;
    bool is_interpreted;
    orr_game_folder *inputs_folder; // `folder`, or the script's; NULL if there is neither

    pthread_mutex_t lock; // over `modules`, to which any world of a script may add
    ORR_ARRAY_OF(loader__module) modules;
    orr_code *original; // whose modules a fresh copy takes its bytes from, while it is made
};

static const orr_game *const built_in[] = {&orr_swarm, &orr_blank};

const orr_game *orr_find_built_in(const char *name, const orr_game *own) {
    if (own && strcmp(own->name, name) == 0) {
        return own;
    }
    for (size_t i = 0; i < ORR_COUNT_OF(built_in); i++) {
        if (strcmp(built_in[i]->name, name) == 0) {
            return built_in[i];
        }
    }
    return NULL;
}

orr_code *orr_retain_code(orr_code *code) {
    code->references++;
    return code;
}

static void destroy_code(orr_code *code) {
    orr_unload_lua(code->script);
    orr_close_game_folder(code->folder);
    for (size_t i = code->modules.count; i-- > 0;) {
        loader__close_module(&code->modules.items[i]);
    }
    ORR_FREE_ARRAY(NULL, &code->modules);
    free(code->path);
    free(code);
}

void orr_release_code(orr_code *code) {
    if (code && --code->references == 0) {
        destroy_code(code);
    }
}

const orr_game *orr_code_game(const orr_code *code) {
    return &code->game;
}

const char *orr_code_path(const orr_code *code) {
    return code->path;
}

const orr_lua_game *orr_code_script(const orr_code *code) {
    return code->script;
}

static void release(void *code) {
    orr_release_code(code);
}

static void declare(orr_sim *sim) {
    orr_code *code = (orr_code *)orr_sim_game(sim);
    if (orr_on_sim_end(sim, release, code) != ORR_OK) {
        return;
    }
    orr_retain_code(code);
    if (code->folder) {
        orr_provide(orr_sim_world(sim), ORR_FOLDER_SERVICE, code->folder);
    }
    if (code->rules->declare) {
        code->rules->declare(sim);
    }
}

// A NULL `path` matches any module. The result's path is NULL if there is none.
static loader__module find_module(orr_code *code, const char *path) {
    loader__module found = {0};
    pthread_mutex_lock(&code->lock);
    for (size_t i = 0; i < code->modules.count; i++) {
        if (!path || strcmp(code->modules.items[i].path, path) == 0) {
            found = code->modules.items[i];
        }
    }
    pthread_mutex_unlock(&code->lock);
    return found;
}

static const orr_game *add_module(void *context, const char *path, orr_error *error) {
    orr_code *code = context;
    loader__module original =
        code->original ? find_module(code->original, path) : (loader__module){0};
    loader__module module;
    if (!loader__open_module(&module, path, original.path ? &original : NULL, error)) {
        return NULL;
    }
    pthread_mutex_lock(&code->lock);
    bool added = ORR_PUSH(NULL, &code->modules, module) || ORR_FAIL_MEMORY(error);
    pthread_mutex_unlock(&code->lock);
    if (!added) {
        loader__close_module(&module);
    }
    return added ? module.game : NULL;
}

static bool ends_with(const char *text, const char *ending) {
    return strlen(text) >= strlen(ending) &&
           strcasecmp(text + strlen(text) - strlen(ending), ending) == 0;
}

typedef struct {
    char text[NAME_MAX + 2]; // A name that is cut short is still too long.
} input_name;

static input_name name_of_input(const char *input) {
    input_name name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(input, "="), input);
    return name;
}

// A shell leaves the tilde of data.csv=~/mine.csv as it is.
static bool add_input(orr_game_folder *folder, const char *input, orr_error *error) {
    const char *given = strchr(input, '=') + 1;
    const char *home = strncmp(given, "~/", 2) == 0 ? getenv("HOME") : NULL;
    char path[PATH_MAX + 1]; // A path that is cut short is still too long.
    snprintf(path, sizeof path, "%s%s", home ? home : "", home ? given + 1 : given);
    return orr_add_game_input(folder, name_of_input(input).text, path, error);
}

static bool add_inputs(void *context, orr_game_folder *folder, orr_error *error) {
    orr_code *code = context;
    code->inputs_folder = folder;
    for (size_t i = 0; i < code->inputs.count; i++) {
        if (!add_input(folder, code->inputs.items[i], error)) {
            return ORR_FAIL_IN(error, "--input");
        }
    }
    return true;
}

bool orr_has_read_input(const orr_code *code, size_t index) {
    ORR_ASSERT(index < code->inputs.count);
    return code->inputs_folder &&
           orr_is_input_used(code->inputs_folder, name_of_input(code->inputs.items[index]).text);
}

// Declaring the game once reads its maps, so that they are in its fingerprint. A fresh copy shares
// those of its original, whatever has become of the files.
static bool read_maps(orr_code *code, orr_error *error) {
    if (code->original) {
        code->folder = orr_retain_game_folder(code->original->folder);
        return true;
    }
    code->folder = orr_open_game_folder(code->path, NULL, error);
    if (!code->folder || !add_inputs(code, code->folder, error)) {
        return false;
    }
    code->game = *code->rules;
    code->game.declare = declare;
    orr_rehearsal *rehearsal =
        orr_create_rehearsal(&(orr_rehearsal_desc){&code->game, .declare_only = true}, error);
    if (rehearsal) {
        orr_destroy_rehearsal(rehearsal);
    }
    return rehearsal != NULL;
}

static bool read_files(orr_code *code, orr_error *error) {
    if (ends_with(code->path, ".so")) {
        code->rules = add_module(code, code->path, error);
        if (code->rules && code->modules.items[0].reads_maps && !read_maps(code, error)) {
            code->rules = NULL;
        }
    } else {
        orr_lua_desc desc = {code->path, add_module, code, code->printer, add_inputs};
        code->script = orr_load_lua(&desc, error);
        code->rules = code->script ? orr_lua_rules(code->script) : NULL;
    }
    if (!code->rules) {
        error->code = error->code == ORR_BAD_ARGS ? ORR_MISUSE : error->code;
        return false;
    }
    const char *version = code->script ? code->rules->version : "";
    uint64_t hash = XXH3_64bits(version, strlen(version));
    for (size_t i = 0; i < code->modules.count; i++) {
        hash = XXH3_64bits_withSeed(&code->modules.items[i].hash, sizeof(uint64_t), hash);
    }
    if (code->folder) {
        code->maps_hash =
            code->original ? code->original->maps_hash : orr_game_folder_fingerprint(code->folder);
        hash = XXH3_64bits_withSeed(&code->maps_hash, sizeof(uint64_t), hash);
    }
    snprintf(code->fingerprint, sizeof code->fingerprint, "%016" PRIx64, hash);
    return true;
}

// Loads the game at `path`, or if that is NULL, wraps the built-in `rules`.
static orr_code *load(const orr_game *rules, const char *path, orr_printer printer,
                      orr_game_inputs inputs, orr_code *original, orr_error *error) {
    orr_code *code = malloc(sizeof *code);
    if (!code) {
        (void)ORR_FAIL_MEMORY(error);
        return NULL;
    }
    *code = (orr_code){.references = 1,
                       .rules = rules,
                       .printer = printer,
                       .inputs = inputs,
                       .path = path ? strdup(path) : NULL,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .original = original};
    if (path && !((code->path || ORR_FAIL_MEMORY(error)) && read_files(code, error))) {
        destroy_code(code);
        return NULL;
    }
    if (!path) { // If the current folder is gone, only a game that reads a map need hear of it.
        code->folder = orr_open_game_folder(".", NULL, &(orr_error){0});
        if (code->folder && !add_inputs(code, code->folder, error)) {
            destroy_code(code);
            return NULL;
        }
    }
    code->game = *code->rules;
    code->game.declare = declare;
    code->game.version = path ? code->fingerprint : code->game.version;
    return code;
}

static bool check_has_script(const char *folder, orr_error *error) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/game.lua", folder);
    return access(path, F_OK) == 0 || errno != ENOENT ||
           ORR_FAIL(
               error, ORR_IO_FAILED,
               "%.200s has no game.lua; for a game in C, build it and give the path of its .so",
               folder);
}

static bool check_is_game(const char *name, orr_error *error) {
    struct stat facts;
    bool has_ending = ends_with(name, ".so") || ends_with(name, ".lua");
    bool exists = stat(name, &facts) == 0;
    if (exists && S_ISDIR(facts.st_mode)) {
        return check_has_script(name, error);
    }
    if (exists) {
        return has_ending ||
               ORR_FAIL(error, ORR_BAD_ARGS,
                        "%.200s: a game is a .lua file, a folder with game.lua, or a .so", name);
    }
    if (has_ending || strchr(name, '/')) {
        return ORR_FAIL(error, ORR_IO_FAILED, "%.200s: %s", name, strerror(errno));
    }
    orr_suggestion suggestion = {.wanted = orr_text(name)};
    for (size_t i = 0; i < ORR_COUNT_OF(built_in); i++) {
        orr_consider(&suggestion, built_in[i]->name);
    }
    return ORR_FAIL(error, ORR_BAD_ARGS,
                    "unknown game \"%.80s\"%s; a game is swarm, blank, a .lua file, a folder with "
                    "game.lua, or a .so",
                    name, suggestion.hint);
}

orr_code *orr_load_code(const char *name, const orr_game *own, orr_printer printer,
                        orr_game_inputs inputs, orr_error *error) {
    const orr_game *rules = orr_find_built_in(name, own);
    const char *path = rules ? NULL : name;
    return rules || check_is_game(path, error) ? load(rules, path, printer, inputs, NULL, error)
                                               : NULL;
}

void orr_interpret_code(orr_code *code) {
    code->is_interpreted = true;
    if (code->script) {
        orr_set_translation(code->script, ORR_TRANSLATE_NEVER);
    }
}

static orr_code *load_again(const orr_code *code, orr_code *original, orr_error *error) {
    orr_code *again = load(code->rules, code->path, code->printer, code->inputs, original, error);
    if (again && code->is_interpreted) {
        orr_interpret_code(again);
    }
    return again;
}

orr_code *orr_reload_code(orr_code *code, orr_error *error) {
    return load_again(code, NULL, error);
}

static uint64_t stamp_file(const char *path, uint64_t stamp) {
    struct stat facts = {0};
    stat(path, &facts); // A missing file leaves zeros.
    uint64_t marks[] = {facts.st_ino, (uint64_t)facts.st_size, (uint64_t)facts.st_ctim.tv_sec,
                        (uint64_t)facts.st_ctim.tv_nsec};
    return XXH3_64bits_withSeed(marks, sizeof marks, stamp);
}

uint64_t orr_stamp_files(orr_code *code) {
    uint64_t stamp = 0;
    const char *path;
    for (size_t i = 0; code->script && (path = orr_lua_file(code->script, i)) != NULL; i++) {
        stamp = stamp_file(path, stamp);
    }
    for (size_t i = 0; code->folder && (path = orr_game_file_path(code->folder, i)) != NULL; i++) {
        stamp = stamp_file(path, stamp);
    }
    pthread_mutex_lock(&code->lock);
    for (size_t i = 0; i < code->modules.count; i++) {
        stamp = stamp_file(code->modules.items[i].path, stamp);
    }
    pthread_mutex_unlock(&code->lock);
    return stamp;
}

// Each sim has a new Lua state anyway. A script with modules is read again; if it has been edited
// meanwhile, the code that is running stands in.
orr_sim *orr_create_fresh_sim(const orr_sim_desc *desc, orr_error *error) {
    orr_code *code = (orr_code *)desc->game;
    bool has_modules = find_module(code, NULL).path != NULL;
    orr_code *copy = has_modules ? load_again(code, code, error) : NULL;
    if (has_modules && !copy && !code->script) {
        return NULL;
    }
    orr_sim_desc fresh = *desc;
    if (copy && strcmp(copy->fingerprint, code->fingerprint) == 0) {
        fresh.game = &copy->game;
    }
    orr_sim *sim = orr_create_sim(&fresh, error);
    orr_release_code(copy);
    return sim; // NOLINT(clang-analyzer-unix.Malloc): if `copy` lives on, the sim holds it
}
