add_executable(bench_lua main.c bare.c)
orrery_compile(bench_lua)
target_link_libraries(bench_lua PRIVATE orrery::lua)
target_compile_definitions(bench_lua PRIVATE BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
