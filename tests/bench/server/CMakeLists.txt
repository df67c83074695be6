add_executable(bench_floor floor.c websocket.c)
add_executable(bench_reader reader.c client.c websocket.c)

foreach(program bench_floor bench_reader)
    orrery_compile(${program})
    target_link_libraries(${program} PRIVATE orrery::protocol m)
endforeach()

add_executable(bench_encode encode.c entropy.c)
orrery_compile(bench_encode)
target_link_libraries(bench_encode PRIVATE orrery::host orrery::games m)

add_executable(bench_snapshot snapshot.c)
orrery_compile(bench_snapshot)
target_link_libraries(bench_snapshot PRIVATE orrery::host orrery::games orrery::store)
