# The library and orreryctl are both tested against the real server.
orrery_test(clients orrery::client Threads::Threads)
target_compile_definitions(test_clients PRIVATE ORRERY_PROGRAM="$<TARGET_FILE:orrery>"
                           DUEL_GAME="${CMAKE_CURRENT_SOURCE_DIR}/clients/games/duel.lua"
                           GROUND_GAME="${CMAKE_CURRENT_SOURCE_DIR}/clients/games/ground.lua")
target_include_directories(test_clients PRIVATE ${PROJECT_SOURCE_DIR}/clients/c)
add_dependencies(test_clients orrery)

# Python tests, with the end-to-end tests' fixtures. The arguments after the name are pytest's.
function(orrery_pytest name)
    add_test(NAME ${name} COMMAND ${ORRERY_PYTHON} -m pytest -c e2e/pytest.ini -p conftest ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set(path e2e clients releases ../clients/python/src)
    list(TRANSFORM path PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    list(JOIN path : path)
    set_tests_properties(${name} PROPERTIES TIMEOUT ${hang_seconds} ENVIRONMENT
                         "ORRERY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${path}")
endfunction()

orrery_pytest(client_tools clients)
set_tests_properties(client_tools PROPERTIES FIXTURES_REQUIRED node_modules) # for tsc
orrery_pytest(python python)
orrery_pytest(structure structure)

# Python can load a library that was built with AddressSanitizer only if that comes first.
orrery_pytest(local local)
set_property(TEST local APPEND PROPERTY ENVIRONMENT ORRERY_SIM_LIBRARY=$<TARGET_FILE:orrery_shared>)
if(ORRERY_SANITIZE MATCHES address)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
                    OUTPUT_VARIABLE sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
    set_property(TEST local APPEND PROPERTY ENVIRONMENT
                 LD_PRELOAD=${sanitizer} ASAN_OPTIONS=detect_leaks=0)
endif()

add_executable(scenario_driver scenarios/programs/driver.c)
orrery_compile(scenario_driver)
target_link_libraries(scenario_driver PRIVATE orrery::client)

foreach(client c javascript python)
    add_test(NAME scenarios/${client} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios/run ${client})
    set_tests_properties(scenarios/${client} PROPERTIES TIMEOUT ${hang_seconds}
                         ENVIRONMENT ORRERY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
set_tests_properties(scenarios/javascript PROPERTIES FIXTURES_REQUIRED node_modules)

foreach(part stored games names clients)
    orrery_pytest(releases/${part} -p archives releases/test_${part}.py)
endforeach()
set_tests_properties(releases/clients PROPERTIES FIXTURES_REQUIRED node_modules)

# The first C example of the manual is a program, which those tests run.
set(manual ${PROJECT_SOURCE_DIR}/docs/c-client.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```c\n([^`]*)```" example "${text}")
file(GENERATE OUTPUT client_example.c CONTENT "${CMAKE_MATCH_1}")
add_executable(client_example ${CMAKE_CURRENT_BINARY_DIR}/client_example.c)
orrery_compile(client_example)
target_link_libraries(client_example PRIVATE orrery::client)
