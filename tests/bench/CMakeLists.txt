add_subdirectory(ecs)
add_subdirectory(server)
add_subdirectory(lua)
