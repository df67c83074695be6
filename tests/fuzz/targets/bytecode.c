// A Lua function for the translator: as lua_dump writes it, or as source that returns one.
#include "../../support/any_bytecode.h"
#include "game.h"
#include "targets.h"

#include <lauxlib.h>

// The same for every input, since making it would take most of the time.
static orr_sim *shared_sim(void) {
    static orr_sim *sim;
    if (!sim) {
        orr_error error;
        sim = create_bazaar(&error);
        MUST(sim, &error);
    }
    return sim;
}

static int append(lua_State *lua, const void *bytes, size_t size, void *dump) {
    (void)lua;
    orr_buffer_append(dump, bytes, size);
    return 0;
}

static void translate(orr_bytes dump) {
    orr_sim *sim = shared_sim();
    translate_any_bytes(sim, orr_find_component(orr_sim_world(sim), "Ware"), dump, dump.size);
}

static void stop(lua_State *lua, lua_Debug *where) {
    (void)where;
    luaL_error(lua, "the source does more than return a function");
}

void fuzz_bytecode(orr_bytes input) {
    enum {
        MAX_INSTRUCTIONS = 16 // so few can neither loop for long nor fill the memory
    };
    translate(input);
    lua_State *lua = luaL_newstate();
    orr_buffer dump = {0};
    lua_sethook(lua, stop, LUA_MASKCOUNT, MAX_INSTRUCTIONS);
    if (luaL_loadbufferx(lua, (const char *)input.data, input.size, "=input", "t") == LUA_OK &&
        lua_pcall(lua, 0, 1, 0) == LUA_OK && lua_dump(lua, append, &dump, false) == 0) {
        translate((orr_bytes){dump.data, (uint32_t)dump.size});
    }
    orr_buffer_free(&dump);
    lua_close(lua);
}
