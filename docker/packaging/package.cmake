# What `find_package(orrery)` finds, in an installed Orrery or in its build folder.
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/orrery-module.cmake)

# The headers without the libraries, since a module's calls go to the program that loads it.
add_library(orrery_module INTERFACE)
add_library(orrery::module ALIAS orrery_module)
set_target_properties(orrery_module PROPERTIES EXPORT_NAME module)
target_include_directories(orrery_module INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/server/game/paths/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/server/game/bodies/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/server/game/data/include>
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/server/game/sim/include>)
target_compile_options(orrery_module INTERFACE -ffp-contract=off -fno-fast-math -fno-math-errno
                       -fno-tree-slp-vectorize)
target_link_libraries(orrery_module INTERFACE m)
install(TARGETS orrery_module EXPORT orrery INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

if(ORRERY_SANITIZE)
    target_link_options(orrery_core INTERFACE -fsanitize=${ORRERY_SANITIZE})
endif()

set(package_files orrery-config.cmake orrery-module.cmake orrery-msgpack.cmake)
foreach(file ${package_files})
    configure_file(${CMAKE_CURRENT_LIST_DIR}/${file} ${file} COPYONLY)
endforeach()
write_basic_package_version_file(orrery-config-version.cmake COMPATIBILITY SameMinorVersion)
export(EXPORT orrery NAMESPACE orrery:: FILE orrery-targets.cmake)

set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/orrery)
list(APPEND package_files orrery-config-version.cmake)
list(TRANSFORM package_files PREPEND ${PROJECT_BINARY_DIR}/)
install(FILES ${package_files} DESTINATION ${destination})
install(EXPORT orrery NAMESPACE orrery:: FILE orrery-targets.cmake DESTINATION ${destination})

# NAME.pc. Its paths start from its own, so that an install can be moved.
function(orrery_pkg_config name description requires libs)
    file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    if(ORRERY_SANITIZE)
        string(APPEND libs " -fsanitize=${ORRERY_SANITIZE}")
    endif()
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library.pc.in ${name}.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

orrery_pkg_config(orrery "Orrery's ECS and game API" ""
                  "-lorrery_bodies -lorrery_paths -lorrery_sim -lorrery_threads -lorrery_core -lm -pthread")
if(ORRERY_SERVER)
    install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/orrery
            PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
    orrery_pkg_config(orrery-data "Orrery's reader of Tiled's maps"
                      "orrery jansson libxxhash expat zlib libzstd" "-lorrery_data -lcsv")
    set(libs "-lorrery_client -lorrery_protocol -lwslay")
    if(LLHTTP_LIBRARY)
        string(APPEND libs " -lllhttp")
    endif()
    orrery_pkg_config(orrery-client "Orrery's client"
                      "orrery ${MSGPACK_MODULE_NAME} jansson libxxhash openssl" "${libs}")
endif()
