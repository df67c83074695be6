pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)

add_subdirectory(net)
add_subdirectory(sim)
add_subdirectory(games)
add_subdirectory(lua)
add_subdirectory(loader)
add_subdirectory(history)
add_subdirectory(store)
add_subdirectory(host)
add_subdirectory(daemon)
add_subdirectory(cli)

orrery_program(orrery orrery::server)
