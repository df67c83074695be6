file(GLOB sources CONFIGURE_DEPENDS *.c targets/*.c)
add_library(fuzz_targets STATIC ${sources} ../support/any_bytecode.c ../support/random_types.c)
orrery_compile(fuzz_targets)
target_include_directories(fuzz_targets PUBLIC .
                           PRIVATE ${PROJECT_SOURCE_DIR}/server/cli ${PROJECT_SOURCE_DIR}/server/game/lua
                                   ${PROJECT_SOURCE_DIR}/server/net)
target_compile_definitions(fuzz_targets PUBLIC FUZZ_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(fuzz_targets PUBLIC orrery::server orrery::client)

add_executable(make_seeds engine/make_seeds.c)
orrery_compile(make_seeds)
target_link_libraries(make_seeds PRIVATE fuzz_targets)

# Without libFuzzer this still gets our warnings and our linter.
add_library(fuzz_engine OBJECT engine/main.c engine/mutate.c)
orrery_compile(fuzz_engine)
target_link_libraries(fuzz_engine PUBLIC fuzz_targets)

if(ORRERY_FUZZ)
    add_executable(fuzz)
    target_link_libraries(fuzz PRIVATE fuzz_engine)
    target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
