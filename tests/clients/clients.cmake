# The library and orreryctl are both tested against the real server.
orrery_test(clients orrery::client Threads::Threads)
target_compile_definitions(test_clients PRIVATE ORRERY_PROGRAM="$<TARGET_FILE:orrery>"
                           DUEL_GAME="${CMAKE_CURRENT_SOURCE_DIR}/clients/games/duel.lua")
target_include_directories(test_clients PRIVATE ${PROJECT_SOURCE_DIR}/clients/c)
add_dependencies(test_clients orrery)

# A folder of Python tests, with the end-to-end tests' fixtures.
function(orrery_pytest name folder)
    add_test(NAME ${name} COMMAND ${ORRERY_PYTHON} -m pytest -c e2e/pytest.ini -p conftest ${folder}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set(path ${CMAKE_CURRENT_SOURCE_DIR}/e2e:${PROJECT_SOURCE_DIR}/clients/python/src)
    set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT
                         "ORRERY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${path}")
endfunction()

orrery_pytest(client_tools clients)
set_tests_properties(client_tools PROPERTIES FIXTURES_REQUIRED node_modules) # for tsc
orrery_pytest(python python)

# The first C example of the manual is a program, which those tests run.
set(manual ${PROJECT_SOURCE_DIR}/docs/clients.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```c\n([^`]*)```" example "${text}")
file(GENERATE OUTPUT client_example.c CONTENT "${CMAKE_MATCH_1}")
add_executable(client_example ${CMAKE_CURRENT_BINARY_DIR}/client_example.c)
orrery_compile(client_example)
target_link_libraries(client_example PRIVATE orrery::client)
