pkg_check_modules(LIBURING REQUIRED liburing)

orrery_room(net orrery::protocol PkgConfig::LIBUV ${LIBURING_LINK_LIBRARIES})
target_include_directories(orrery_net SYSTEM PRIVATE ${LIBURING_INCLUDE_DIRS})
