# Makes PkgConfig::MSGPACK. The arguments are those of pkg_search_module.
macro(orrery_find_msgpack)
    pkg_search_module(MSGPACK ${ARGN} msgpack-c msgpack)
    if(TARGET PkgConfig::MSGPACK)
        # Debian 13's msgpack-c.pc gives the relative path "include", which CMake refuses.
        list(FILTER MSGPACK_INCLUDE_DIRS INCLUDE REGEX "^/")
        set_property(TARGET PkgConfig::MSGPACK
                     PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${MSGPACK_INCLUDE_DIRS})
    endif()
endmacro()
