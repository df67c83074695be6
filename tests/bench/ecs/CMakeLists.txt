enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)

# For every side: a short loop that straddles two cache lines is 40% slower, by the linker's chance.
add_compile_options(-falign-loops=64)

add_library(bench_typed OBJECT typed.cpp)
target_compile_options(bench_typed PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(bench_typed PRIVATE orrery::core)

add_executable(bench_ecs main.c trial.c orrery.c plain.c)
orrery_compile(bench_ecs)
target_link_libraries(bench_ecs PRIVATE bench_typed orrery::core)

find_package(EnTT CONFIG QUIET)
if(EnTT_FOUND)
    add_library(bench_entt OBJECT entt.cpp)
    target_compile_options(bench_entt PRIVATE -Wall -Wextra -ffp-contract=off)
    target_link_libraries(bench_entt PRIVATE EnTT::EnTT)
    target_link_libraries(bench_ecs PRIVATE bench_entt)
    target_compile_definitions(bench_ecs PRIVATE HAS_ENTT)
endif()
