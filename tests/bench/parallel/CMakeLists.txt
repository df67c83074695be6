add_executable(bench_parallel main.c ${PROJECT_SOURCE_DIR}/examples/flock/flock.c)
orrery_compile(bench_parallel)
target_link_libraries(bench_parallel PRIVATE orrery::sim orrery::threads)
