cmake_minimum_required(VERSION 3.21)

# Modules are checked against the header's version, so that is the one that counts.
file(STRINGS server/game/sim/include/orrery/module.h version REGEX "#define ORR_VERSION")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(orrery VERSION ${version} DESCRIPTION "A networked ECS simulation server" LANGUAGES C)

option(ORRERY_SERVER "Build the server and the clients, and not only what needs no other library"
       ${PROJECT_IS_TOP_LEVEL})
option(ORRERY_INSTALL "Inside another project, build and install even what it does not link" OFF)
option(ORRERY_TESTS "Build the tests, which need Criterion" OFF)
option(ORRERY_BENCH "Build the benchmarks" OFF)
option(ORRERY_FUZZ "Build the fuzzer, which needs clang" OFF)
option(ORRERY_WERROR "Treat warnings as errors" OFF)
set(ORRERY_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release or RelWithDebInfo" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(ORRERY_SANITIZE)
    add_compile_options(-fsanitize=${ORRERY_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${ORRERY_SANITIZE})
    # The sanitizers' tables hold half a million pointers. Relocating them would take a third of
    # the time of a short run, and the tests make thousands of those.
    add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()

if(ORRERY_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)

# The warnings and floating-point rules for all of our own code.
function(orrery_compile target)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla
        -Wformat=2 -Wno-missing-field-initializers $<$<BOOL:${ORRERY_WERROR}>:-Werror>
        -ffp-contract=off -fno-math-errno -fno-trapping-math)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
endfunction()

# A room is a library made of every source below the current folder. It shows its `include` folder
# to the rooms that use it, and sees only those that it lists. `include/orrery` is installed.
function(orrery_room name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
    add_library(orrery_${name} STATIC ${sources})
    add_library(orrery::${name} ALIAS orrery_${name})
    orrery_compile(orrery_${name})
    # The same objects go into the programs and the shared libraries. Without interposition, code
    # that can go into a shared library is as fast as any other.
    set_target_properties(orrery_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(orrery_${name} PRIVATE -fno-semantic-interposition)
    target_include_directories(orrery_${name}
        PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> PRIVATE .)
    target_link_libraries(orrery_${name} PUBLIC ${ARGN})
    if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include/orrery)
        install(DIRECTORY include/orrery TYPE INCLUDE)
    endif()
    set_target_properties(orrery_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS orrery_${name} EXPORT orrery INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endfunction()

# A program made of every source in the current folder.
function(orrery_program name)
    file(GLOB sources CONFIGURE_DEPENDS *.c)
    add_executable(${name} ${sources})
    orrery_compile(${name})
    target_compile_definitions(${name} PRIVATE ORRERY_VERSION="${PROJECT_VERSION}")
    target_link_libraries(${name} PRIVATE ${ARGN})
    install(TARGETS ${name})
endfunction()

add_subdirectory(core)
if(ORRERY_SERVER)
    find_package(PkgConfig REQUIRED)
    add_subdirectory(protocol)
    add_subdirectory(server)
    add_subdirectory(clients)
else()
    add_subdirectory(server/game/bodies)
    add_subdirectory(server/game/sim)
    add_subdirectory(server/game/paths)
    add_subdirectory(server/threads)
    if(NOT PROJECT_IS_TOP_LEVEL AND NOT ORRERY_INSTALL)
        set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
    endif()
endif()
include(docker/packaging/package.cmake)
if(ORRERY_SERVER AND PROJECT_IS_TOP_LEVEL)
    include(docker/packaging/debian.cmake)
endif()

if(ORRERY_TESTS)
    enable_testing()
    add_subdirectory(tests)
elseif(ORRERY_FUZZ)
    add_subdirectory(tests/fuzz)
endif()
if(ORRERY_BENCH)
    add_subdirectory(tests/bench)
endif()
