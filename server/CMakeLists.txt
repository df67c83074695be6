pkg_check_modules(LIBUV REQUIRED IMPORTED_TARGET GLOBAL libuv)

add_subdirectory(net)
