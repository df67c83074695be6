pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# One Criterion program from every source in a folder, if it has any.
function(orrery_test folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    if(NOT sources)
        return()
    endif()
    string(REPLACE "/" "_" name test_${folder})
    add_executable(${name} ${sources})
    orrery_compile(${name})
    target_compile_options(${name} PRIVATE -Wno-missing-prototypes)
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name} PRIVATE PkgConfig::CRITERION ${ARGN})
    add_test(NAME ${folder} COMMAND ${name})
    # Without abort_on_error, Criterion counts a test that leaks as passed.
    set_tests_properties(${folder} PROPERTIES TIMEOUT 300
                         ENVIRONMENT ASAN_OPTIONS=abort_on_error=1)
endfunction()

add_library(test_support STATIC support/compare.c)
orrery_compile(test_support)
target_link_libraries(test_support PUBLIC orrery::protocol PkgConfig::CRITERION)

orrery_test(core orrery::core)
orrery_test(protocol test_support)
target_include_directories(test_protocol PRIVATE ../protocol)
orrery_test(sim test_support orrery::games)
orrery_test(history test_support orrery::history orrery::games)
orrery_test(host test_support orrery::host orrery::games)
orrery_test(transport orrery::protocol)
orrery_test(net orrery::net)
add_subdirectory(e2e)
include(clients/clients.cmake)
