cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
add_compile_options(-Wall)

find_package(orrery REQUIRED)

# `orrery serve build/mygame.so --watch` runs this, and reloads it after each build.
orrery_add_module(module game.c)
set_target_properties(module PROPERTIES OUTPUT_NAME mygame)

# The server looks for the game's page beside the module.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/public ${PROJECT_BINARY_DIR}/public SYMBOLIC)

enable_testing()
add_executable(test_game test_game.c game.c)
target_link_libraries(test_game PRIVATE orrery::sim)
add_test(NAME game COMMAND test_game)
