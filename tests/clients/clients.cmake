# The library and orreryctl are both tested against the real server.
orrery_test(clients orrery::client Threads::Threads)
target_compile_definitions(test_clients PRIVATE ORRERY_PROGRAM="$<TARGET_FILE:orrery>")
add_dependencies(test_clients orrery)

add_test(NAME orreryctl
         COMMAND ${ORRERY_PYTHON} -m pytest -c e2e/pytest.ini -p conftest clients
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(orreryctl PROPERTIES TIMEOUT 300 ENVIRONMENT
    "ORRERY_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/e2e")

# The first C example of the manual is a program, which those tests run.
set(manual ${PROJECT_SOURCE_DIR}/docs/clients.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```c\n([^`]*)```" example "${text}")
file(GENERATE OUTPUT client_example.c CONTENT "${CMAKE_MATCH_1}")
add_executable(client_example ${CMAKE_CURRENT_BINARY_DIR}/client_example.c)
orrery_compile(client_example)
target_link_libraries(client_example PRIVATE orrery::client)
