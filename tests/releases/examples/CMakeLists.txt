# The C examples of the release at RELEASE, against today's headers and libraries.
cmake_minimum_required(VERSION 3.21)
project(examples C)
find_package(orrery REQUIRED client)

orrery_add_module(flock ${RELEASE}/examples/flock/flock.c)
add_executable(wildfire ${RELEASE}/examples/headless/wildfire.c)
target_link_libraries(wildfire PRIVATE orrery::core)
add_executable(client ${RELEASE}/examples/client.c)
target_link_libraries(client PRIVATE orrery::client)
