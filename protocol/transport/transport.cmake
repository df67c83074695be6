# What the transports add to orrery_protocol: wslay, llhttp and libssl.
find_package(wslay CONFIG REQUIRED)
target_link_libraries(orrery_protocol PRIVATE wslay OpenSSL::SSL)

find_library(LLHTTP_LIBRARY llhttp)
find_path(LLHTTP_INCLUDE_DIR llhttp.h PATH_SUFFIXES share/include/llhttp REQUIRED)
target_include_directories(orrery_protocol SYSTEM PRIVATE ${LLHTTP_INCLUDE_DIR})
if(LLHTTP_LIBRARY)
    target_link_libraries(orrery_protocol PRIVATE ${LLHTTP_LIBRARY})
else()
    # Debian 12 has no libllhttp-dev, but its node-llhttp package holds the C sources.
    find_path(LLHTTP_SOURCE_DIR llhttp.c PATH_SUFFIXES share/llhttp REQUIRED)
    file(GLOB llhttp_sources ${LLHTTP_SOURCE_DIR}/*.c)
    set_source_files_properties(${llhttp_sources} PROPERTIES COMPILE_OPTIONS -w)
    target_sources(orrery_protocol PRIVATE ${llhttp_sources})
endif()
