include(${PROJECT_SOURCE_DIR}/docker/packaging/orrery-msgpack.cmake)
orrery_find_msgpack(REQUIRED IMPORTED_TARGET GLOBAL)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
find_package(OpenSSL REQUIRED)

orrery_room(protocol orrery::core PkgConfig::MSGPACK PkgConfig::XXHASH PkgConfig::JANSSON
            OpenSSL::Crypto)
include(transport/transport.cmake)
