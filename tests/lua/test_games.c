// Most of the API is tested from Lua, by the games beside this file.
#include "fixture.h"

#define GAMES SOURCE_FOLDER "/tests/lua/games/"

Test(games, coins) {
    assert_tests_pass(GAMES "coins");
}

Test(games, ecs) {
    assert_tests_pass(GAMES "ecs");
}

Test(games, players) {
    assert_tests_pass(GAMES "players");
}

Test(games, bags) {
    assert_tests_pass(GAMES "bags");
}

Test(games, edits) {
    assert_tests_pass(GAMES "edits");
}

Test(games, columns) {
    assert_tests_pass(GAMES "columns");
}

Test(games, library) {
    assert_tests_pass(GAMES "library");
}

Test(games, queries) {
    assert_tests_pass(GAMES "queries");
}

Test(games, grids) {
    assert_tests_pass(GAMES "grids");
}

Test(games, turns) {
    assert_tests_pass(GAMES "turns");
}

Test(games, past) {
    assert_tests_pass(GAMES "past");
}

Test(games, bodies) {
    assert_tests_pass(GAMES "bodies");
}

Test(games, posts) {
    assert_tests_pass(GAMES "posts");
}

Test(games, travel) {
    assert_tests_pass(GAMES "travel");
}

Test(games, arena) {
    assert_tests_pass(SOURCE_FOLDER "/examples/arena");
}

Test(games, models) {
    assert_tests_pass(SOURCE_FOLDER "/examples/wolf-sheep");
    assert_tests_pass(SOURCE_FOLDER "/examples/schelling");
    assert_tests_pass(SOURCE_FOLDER "/examples/network-epidemic");
}

Test(games, survival) {
    assert_tests_pass(SOURCE_FOLDER "/examples/survival");
}

Test(games, flags) {
    assert_tests_pass(SOURCE_FOLDER "/examples/flags");
}

Test(games, swarm) {
    assert_tests_pass(SOURCE_FOLDER "/examples/swarm");
}
