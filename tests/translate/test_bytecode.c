// Damaged bytecode is translated without harm. ORRERY_TEST_SEEDS=20000 makes a long run.
#include "random_games.h"
#include "support/any_bytecode.h"
#include "twins.h"

#include <lauxlib.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DAMAGES_A_SEED = 40
};

typedef struct {
    ORR_ARRAY_OF(uint8_t) whole;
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

// Dumps the function of a random game's first system that has a query.
static void dump_system(dump *made, uint64_t seed) {
    static const char stand_in[] =
        "local found local function nothing() end\n"
        "game = { system = function(_, _, run) found = found or run end, on_start = nothing,\n"
        "  enum = nothing, struct = nothing, component = nothing, relation = nothing, grid = "
        "nothing, flow = nothing }\n"
        ";(...)() return found or nothing";
    char *source = make_random_game(seed, OF_ALL_KINDS);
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
    translate_any_bytes(sim, made->component, (orr_bytes){bytes, (uint32_t)size}, made->state);
    free(bytes);
}

Test(bytecode, may_be_damaged_in_any_way) {
    char *source = make_random_game(0, OF_ALL_KINDS);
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
