// The sandbox's own functions, against Lua's and the core's.
#include "fixture.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>

TestSuite(library, .init = enter_folder, .fini = leave_folder);

Test(library, patterns_match_as_luas_own_do) {
    lua_State *lua = luaL_newstate();
    luaL_requiref(lua, LUA_GNAME, luaopen_base, true);
    luaL_requiref(lua, LUA_STRLIBNAME, luaopen_string, true);
    luaL_requiref(lua, LUA_TABLIBNAME, luaopen_table, true);
    cr_assert(!luaL_dofile(lua, SOURCE_FOLDER "/tests/lua/searches.lua"));
    write_file("expected.txt", lua_tostring(lua, -1));
    lua_close(lua);

    char source[4096] = "";
    FILE *file = fopen(SOURCE_FOLDER "/tests/lua/searches.lua", "r");
    cr_assert(file && fread(source, 1, sizeof source - 1, file) > 0 && feof(file));
    fclose(file);
    write_file("searches.lua", source);
    play played;
    start_play(&played, "local expected, count = game.read('expected.txt'):gmatch('[^\\n]+'), 0\n"
                        "for line in require('searches'):gmatch('[^\\n]+') do\n"
                        "  local other = expected() count = count + 1\n"
                        "  assert(line == other, line .. ' is not ' .. other) end print(count)");
    cr_assert_str_eq(played.printed, "6000\n");
    end_play(&played);
}

Test(library, powers_and_curves_are_the_cores) {
    // With libm's, some of these differ in the last place.
    FILE *cases = fopen("cases.lua", "w");
    fputs("return {", cases);
    for (int i = 1; i <= 2000; i++) {
        double x = i * 0.0137;
        fprintf(cases, "{%a, %a, %a, %a, %a, %a, %a},", x, orr_pow(x, 1.7), orr_sin(x), orr_cos(x),
                orr_exp(x), orr_log(x), orr_atan2(x, 3));
    }
    fputs("}", cases);
    fclose(cases);
    play played;
    start_play(&played,
               "for _, case in ipairs(require 'cases') do local x = case[1]\n"
               "  local got = { x, x ^ 1.7, math.sin(x), math.cos(x), math.exp(x), math.log(x), "
               "math.atan(x, 3) }\n"
               "  for i = 1, #case do assert(got[i] == case[i], i) end end print('alike')");
    cr_assert_str_eq(played.printed, "alike\n");
    end_play(&played);
}
