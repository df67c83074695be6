add_subdirectory(ecs)
add_subdirectory(server)
add_subdirectory(lua)
add_subdirectory(history)
