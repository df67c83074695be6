pkg_search_module(MSGPACK REQUIRED IMPORTED_TARGET GLOBAL msgpack-c msgpack)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET GLOBAL libxxhash)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
find_package(OpenSSL REQUIRED)

orrery_room(protocol orrery::core PkgConfig::MSGPACK PkgConfig::XXHASH PkgConfig::JANSSON
            OpenSSL::Crypto)
include(transport/transport.cmake)
