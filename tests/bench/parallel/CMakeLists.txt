add_executable(bench_parallel main.c ${PROJECT_SOURCE_DIR}/examples/flock/flock.c)
orrery_compile(bench_parallel)
target_link_libraries(bench_parallel PRIVATE orrery::lua orrery::threads)
target_compile_definitions(bench_parallel PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
