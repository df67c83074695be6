// Damaged bytecode is translated without harm. ORRERY_TEST_SEEDS=20000 makes a long run.
#include "random_games.h"
#include "twins.h"

#include <translate/translate.h>

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DAMAGES_A_SEED = 40
};

typedef struct {
    ORR_ARRAY_OF(uint8_t) whole;
    orr_bytes damaged;
    uint64_t state;
    orr_component component;
} dump;

static uint32_t pick(dump *made, size_t count) {
    made->state = made->state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((made->state >> 33) % count);
}

static int append(lua_State *lua, const void *bytes, size_t size, void *context) {
    (void)lua;
    dump *made = context;
    cr_assert(ORR_EXTEND(NULL, &made->whole, made->whole.count + size));
    memcpy(made->whole.items + made->whole.count - size, bytes, size);
    return 0;
}

// Every function that is called is the damaged one again.
static orr_lua_value look_up(void *context, const orr_lua_lookup *lookup) {
    dump *made = context;
    const orr_lua_value values[] = {{ORR_LUA_INTEGER, {3}},
                                    {ORR_LUA_FLOAT, {.number = 0.5}},
                                    {ORR_LUA_TABLE, {.pointer = made}},
                                    {ORR_LUA_FUNCTION, {.pointer = made}},
                                    {ORR_LUA_BUILT_IN, {.pointer = "math.max"}},
                                    {ORR_LUA_COMPONENT, {made->component}}};
    if (lookup->kind == ORR_LOOK_UP_BYTECODE) {
        return (orr_lua_value){ORR_LUA_STRING, {.pointer = &made->damaged}};
    }
    return lookup->kind < ORR_LOOK_UP_KEY_COUNT ? values[pick(made, ORR_COUNT_OF(values))]
                                                : (orr_lua_value){ORR_LUA_UNKNOWN};
}

// Dumps the function of a random game's first system that has a query.
static void dump_system(dump *made, uint64_t seed) {
    static const char stand_in[] =
        "local found local function nothing() end\n"
        "game = { system = function(_, _, run) found = found or run end, on_start = nothing,\n"
        "  enum = nothing, struct = nothing, component = nothing, relation = nothing, grid = "
        "nothing, flow = nothing }\n"
        ";(...)() return found or nothing";
    char *source = make_random_game(seed);
    lua_State *lua = luaL_newstate();
    cr_assert(luaL_loadstring(lua, stand_in) == LUA_OK &&
              luaL_loadbuffer(lua, source, strlen(source), "=game") == LUA_OK);
    cr_assert(lua_pcall(lua, 1, 1, 0) == LUA_OK, "%s", lua_tostring(lua, -1));
    cr_assert(lua_dump(lua, append, made, false) == 0);
    lua_close(lua);
    free(source);
}

static void translate_damaged(dump *made, orr_sim *sim) {
    size_t size = pick(made, 8) == 0 ? 1 + pick(made, made->whole.count) : made->whole.count;
    uint8_t *bytes = memcpy(malloc(size), made->whole.items, size);
    for (uint32_t left = 1 + pick(made, 3); left > 0; left--) {
        size_t reach =
            pick(made, 2) ? size : ORR_MIN(size, 160); // the first instructions are reached
        bytes[pick(made, reach)] ^=
            (uint8_t)(pick(made, 2) ? 1U << pick(made, 8) : pick(made, 256));
    }
    made->damaged = (orr_bytes){bytes, (uint32_t)size};
    orr_lua_parameter value = {ORR_GIVES_VALUE, made->component, .writable = true};
    orr_lua_parameter parameters[] = {{ORR_GIVES_WORLD},
                                      {ORR_GIVES_ENTITY},
                                      value,
                                      value,
                                      value,
                                      {ORR_GIVES_PRESENCE, made->component},
                                      value};
    orr_translation *translation =
        orr_translate(&(orr_translation_desc){sim, .look_up = look_up, .context = made,
                                              .parameters = parameters, ORR_COUNT_OF(parameters)});
    cr_assert(translation);
    orr_free_translation(translation);
    free(bytes);
}

Test(bytecode, may_be_damaged_in_any_way) {
    char *source = make_random_game(0);
    twins both;
    start_twins_from(&both, source, ORR_TRANSLATE_NEVER);
    orr_rehearsal *rehearsal = both.interpreted.rehearsal;
    for (uint32_t seed = 1; seed <= seed_count(200); seed++) {
        dump made = {.state = seed,
                     .component = orr_find_component(orr_rehearsal_world(rehearsal), "A")};
        dump_system(&made, seed);
        for (int i = 0; i < DAMAGES_A_SEED; i++) {
            translate_damaged(&made, orr_rehearsal_sim(rehearsal));
        }
        ORR_FREE_ARRAY(NULL, &made.whole);
    }
    end_twins(&both);
    free(source);
}
