add_executable(bench_history main.c)
orrery_compile(bench_history)
target_link_libraries(bench_history PRIVATE orrery::history orrery::store)
