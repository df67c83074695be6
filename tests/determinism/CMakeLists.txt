# The pins, in this build. `run` checks them across compilers and machines.
add_test(NAME determinism COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:orrery>)
set(games FLOCK=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/flock.so ARENA=${PROJECT_SOURCE_DIR}/examples/arena)
set_tests_properties(determinism PROPERTIES TIMEOUT 300 ENVIRONMENT "${games}")

# `run` builds it for itself; here it gets our warnings and our linter.
add_library(determinism_linted OBJECT simulate.c)
orrery_compile(determinism_linted)
target_link_libraries(determinism_linted PRIVATE orrery::games orrery::threads)

# Parallel systems, on real threads.
add_executable(crowd crowd.c)
orrery_compile(crowd)
target_link_libraries(crowd PRIVATE orrery::threads)
add_test(NAME determinism/crowd COMMAND crowd)
set_tests_properties(determinism/crowd PROPERTIES TIMEOUT 300)
