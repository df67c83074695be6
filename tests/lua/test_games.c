// Most of the API is tested from Lua, by the games beside this file.
#include "fixture.h"

#define GAMES SOURCE_FOLDER "/tests/lua/games/"

Test(games, coins) {
    assert_tests_pass(GAMES "coins");
}
